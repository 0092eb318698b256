package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/kind/command"
)

var testKinds = map[string]gate.Kind{"command": new(command.Gate)}

func parse(text string) (*Manifest, error) {
	return Parse("/project", textfile.TOML{Name: FileName, Text: []byte(text)}, testKinds)
}

func table(name string, more ...string) string {
	return fmt.Sprintf("[gates.%s]\nkind = \"command\"\ncommand = [\"%s\"]\n%s\n", name, name, strings.Join(more, "\n"))
}

// start fills lines 1 to 4.
const start = "version = 1\n[gates.a]\nkind = \"command\"\ncommand = [\"a\"]\n"

func TestFaultsNameTheirLine(t *testing.T) {
	const claim = "[[areas.x.claims]]\nid = \"c\"\ntext = \"t\"\n"
	for text, want := range map[string]string{
		"":                         ":1: the file must start with `version = 1`",
		"version = 2\nnew = 1":     ":1: version 2 is not one",
		"version = 1":              ":1: there is no gate",
		"version = 1\n[gates.a]":   ":2: gate a needs a kind",
		"version = 1\ngates = 3":   ":2: ",
		"version = 1\n[[gates.a]]": ":2: ",
		"version = 1\n[gates.a]\nkind = \"comand\"":                        `:3: unknown kind "comand"; did you mean "command"?`,
		"version = 1\n[gates.a]\nkind = \"command\"":                       ":2: gates.a.command must list a program",
		"version = 1\n[gates.a]\nkind = \"command\"\ncommand = \"make\"":   ":4: this key does not take a value of type string; write a list",
		"version = 1\n[gates.a]\nkind = \"command\"\ncommand = [\"a b\"]":  ":4: gates.a.command is not split by a shell",
		start + "artefacts = []":                                           `:5: unknown key "gates.a.artefacts"; did you mean "artifacts"?`,
		start + "format = \"tap\"":                                         `:5: unknown key "gates.a.format"`,
		start + "[run]\nwraper = []":                                       `:6: unknown key "run.wraper"; did you mean "wrapper"?`,
		start + "[run]\njobs = -1":                                         ":6: run.jobs must be at least 1",
		start + "[run]\nsetup = [[]]":                                      ":6: run.setup must list a program",
		start + "[profile]\nx = []":                                        `:5: unknown key "profile"; did you mean "profiles"?`,
		start + "timeout = \"soon\"":                                       `:5: "soon" is not a duration`,
		start + "needs = [\"b\"]":                                          `:5: gates.a.needs names the unknown gate "b"`,
		start + "tools = [\"cc\"]":                                         `:5: gates.a.tools names the unknown tool "cc"`,
		start + "artifacts = [\"[\"]":                                      `:5: gates.a.artifacts has "["`,
		start + "env = { \"A=B\" = \"c\" }":                                `:5: gates.a.env has "A=B"`,
		start + "needs = [\"b\"]\n" + table("b", `needs = ["a"]`):          ":5: gates need each other in a cycle: a -> b -> a",
		start + table("all"):                                               `:5: "all" is the name of a profile`,
		start + table("A"):                                                 `:5: the names "a" and "A" differ only in letter case`,
		start + "[gates.\"../x\"]\nkind = \"command\"":                     `:5: the name "../x" must start with`,
		start + "[tools.cc]\nversion = \"1\"":                              ":5: tools.cc.command must list a program",
		start + "[profiles]\nquick = []":                                   ":6: the profile quick is empty",
		start + "[profiles]\nquick = [\"quick\"]":                          ":6: the profile quick leads to no gate",
		start + "[profiles]\nquick = [\"b\"]":                              `:6: the profile quick names the unknown gate "b"`,
		start + "[profiles]\na = [\"a\"]":                                  `:6: "a" is both a profile and a gate`,
		start + claim:                                                      ":5: areas.x.claims.0.evidence of claim c must list",
		start + claim + "evidence = [\"b:x\"]":                             `:8: areas.x.claims.0.evidence of claim c names the unknown gate "b"`,
		start + claim + "evidence = [\"a\"]\n" + claim + "evidence = []\n": `:10: areas.x.claims.1.id "c" is already`,
	} {
		_, err := parse(text)
		if err == nil || !strings.HasPrefix(err.Error(), FileName+want) || result.ExitCode(err) != 2 {
			t.Errorf("%s\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestSavedOnWindows(t *testing.T) {
	dir := t.TempDir()
	testenv.Write(t, dir, FileName, "\uFEFF"+strings.ReplaceAll(start+"timeout = 90\n", "\n", "\r\n"))
	m, err := Load(dir, testKinds)
	if err != nil || m.Gates["a"].Keys().Timeout.Duration != 90*time.Second || !m.Unchanged() {
		t.Fatal(m, err)
	}
}

func TestSelect(t *testing.T) {
	gates := "version = 1\n" + table("z", `needs = ["m"]`) + table("m") + table("b") + table("a")
	for _, c := range []struct{ profiles, names, want string }{
		{"", "", "m z b a"},
		{"", "a z", "m z a"},
		{`default = ["b"]`, "", "b"},
		{`default = ["b"]`, "all", "m z b a"},
		{"default = [\"b\"]\nmore = [\"default\", \"z\"]", "more", "m z b"},
	} {
		m, err := parse(gates + "[profiles]\n" + c.profiles)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := m.Select(strings.Fields(c.names)); err != nil || strings.Join(got.Gates, " ") != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
		if _, err := m.Select([]string{"al"}); result.ExitCode(err) != 2 {
			t.Errorf("an unknown name gave %v", err)
		}
	}
}

func TestUsersOfTools(t *testing.T) {
	m, err := parse(`version = 1
tools.cargo.command = ["cargo", "--version"]
tools.kani.command = ["cargo", "kani", "--version"]
tools.go.command = ["go", "version"]
tools.cc.command = ["cc", "--version"]
tools.rustc.command = ["rustc", "--version"]
tools.node.command = ["node", "--version"]
tools.old-go.command = ["go", "version"]
[gates]
old = { kind = "command", command = ["go", "vet"], tools = ["old-go"] }
host = { kind = "command", command = ["cargo", "test"] }
proof = { kind = "command", command = ["cargo", "kani"] }
vet = { kind = "command", command = ["/usr/bin/go", "vet"] }
image = { kind = "command", command = ["cargo", "build"], tools = ["cc"] }`)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	for _, name := range m.ToolNames() {
		got[name] = strings.Join(m.Users(name), " ")
	}
	if diff := cmp.Diff(map[string]string{
		"cargo": "host proof image", "rustc": "host proof image", "kani": "proof", "go": "vet", "old-go": "old", "cc": "image", "node": "",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestShardsHoldEachGateOnceWithItsNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "version = 1\n"
		for i := range rapid.IntRange(1, 12).Draw(t, "gates") {
			needs := ""
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 24), 0, 2).Draw(t, "needs") {
				if n < i {
					needs += fmt.Sprintf(`"g%d",`, n)
				}
			}
			text += table(fmt.Sprint("g", i), "needs = ["+needs+"]")
		}
		m, err := parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var all []string
		for index, count := 1, rapid.IntRange(1, 3).Draw(t, "shards"); index <= count; index++ {
			shard, err := m.Shard(m.Order, index, count)
			if err != nil && count > 1 {
				return
			}
			if len(shard) == 0 || !slices.Equal(shard, m.expand(shard...)) {
				t.Fatalf("shard %d of %d is %v", index, count, shard)
			}
			all = append(all, shard...)
		}
		if !slices.Equal(slices.Sorted(slices.Values(all)), slices.Sorted(slices.Values(m.Order))) {
			t.Fatalf("the shards have %v", all)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(start + "needs = [\"b\"]\n" + table("b") + "[profiles]\nq = [\"a\"]\n[tools.x]\ncommand = [\"x\"]\n[[areas.x.claims]]\nid = \"c\"\ntext = \"t\"\nevidence = [\"a:b\"]")
	f.Add("version = 1\ngates = { a = { kind = \"command\", command = [\"a\"], timeout = 1.5 } }")
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), FileName+":") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		if selection, err := m.Select(nil); err != nil || len(selection.Gates) == 0 {
			t.Fatalf("a valid manifest selects %v, %v", selection, err)
		}
	})
}
