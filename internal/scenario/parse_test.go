package scenario_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func load(t testing.TB, dir, text string) (*scenario.Scenario, error) {
	return (&scenario.Loader{LookupEnv: variables}).Load(testenv.Write(t, dir, "a.scenario", text))
}

func TestMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nkernal x":                        `:2: unknown statement "kernal"; did you mean "kernel"?`,
		`expect "a" whithin 1s`:             `:1: unexpected "whithin"; did you mean "within"?`,
		`expect "a" within`:                 "needs a duration",
		`expect "a" within fast`:            `"fast" is not a duration`,
		`expect "a`:                         "not closed",
		`expect /a`:                         "not closed",
		`expect /a/i`:                       "/(?i)text/",
		"# \xe4\nforbid \"\xe4\"":           ":2: the line is not UTF-8",
		`expect “a”`:                        "plain double quotes",
		`expect "\d"`:                       "unknown escape",
		`expect ""`:                         "empty",
		`expect "${EMPTY}"`:                 "empty",
		`forbid /.*/`:                       "empty string",
		`expect /(/`:                        "missing closing )",
		`expect "${UNSET}"`:                 "${UNSET} is neither set",
		`send "${"`:                         "not closed",
		`send hello`:                        "double quotes",
		`expect exit 256`:                   "from 0 to 255",
		`expect suite zest`:                 `did you mean "ztest"?`,
		"wait 1s\nboard virt":               ":2: board is a setting",
		"board a\nboard b":                  ":2: board is already set on line 1",
		"strict yes":                        "on",
		"config el":                         "NAME=VALUE",
		"timeout 0":                         "more than 0",
		"check 1 = 1":                       "one of: ==, !=",
		"check instruktions > 1":            `did you mean "instructions"?`,
		"check 1==1":                        "not a number",
		"check ${n} > 1\nexpect /(?P<n>x)/": ":1: ${n} is neither",
		"expect /(?P<n>x)/\nwait ${n}":      ":2: a capture cannot stand here",
		"from a.scenario":                   "cycle",
		"from absent.scenario":              "absent.scenario: no such file",
		"wait ${API_TOKEN}":                 `"***" is not a duration`,
		"\x7fELF\x00":                       "an image goes after --kernel",
		strings.Repeat("#", 5<<20):          "limit of 4 MiB",
	} {
		if _, err := load(t, t.TempDir(), text); result.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestFromIsLimitedInDepth(t *testing.T) {
	dir := t.TempDir()
	for i := range 40 {
		testenv.Write(t, dir, fmt.Sprint(i), fmt.Sprint("from ", i+1))
	}
	if _, err := load(t, dir, "from 0"); err == nil || !strings.Contains(err.Error(), "limit of 32") {
		t.Error(err)
	}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const clean = "from base/b.scenario\ntag x, y\ninitrd ${DIR}/a b.cpio # why\nappend a=\"b c\" d#e\nconfig el=1\n\nexpect /a\\/b # c/\n"
	utf16LE := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(clean)) {
		utf16LE += string([]byte{byte(unit), byte(unit >> 8)})
	}
	dir := t.TempDir()
	testenv.Write(t, dir, "base/b.scenario", "kernel \"k.elf\"\ntag z\ntimeout 1.5m\nconfig el=2 other=3\nwait 1s")
	for name, text := range map[string]string{
		"clean": clean, "UTF-16": utf16LE, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"capitals and tabs": strings.NewReplacer("tag ", "\tTAG\t", "from ", "From\u00a0").Replace(clean),
	} {
		sc, err := load(t, dir, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		s := sc.Settings
		if s.Inputs[machine.Kernel] != filepath.Join(dir, "base/k.elf") || s.Inputs[machine.Initrd] != filepath.Join(dir, "my dir/a b.cpio") ||
			s.Append != `a="b c" d#e` || !slices.Equal(s.Tags, []string{"x", "y", "z"}) || s.Timeout != 90*time.Second ||
			s.Config["el"] != "1" || s.Config["other"] != "3" || len(sc.Steps) != 2 || sc.Steps[1].Line != 7 || sc.Steps[1].Text != `expect /a\/b # c/` {
			t.Errorf("%s: %+v\n%+v", name, s, sc.Steps)
		}
	}
}

// loadsOrExplains is what holds of any text.
func loadsOrExplains(t *testing.T, dir, text string) {
	if _, err := load(t, dir, text); err != nil && (result.ExitCode(err) != 2 || !strings.Contains(err.Error(), "a.scenario")) {
		t.Errorf("%q: %v", text, err)
	}
}

func TestAnyWordsLoadOrExplain(t *testing.T) {
	words := strings.Fields(`expect send forbid check wait reset inject attach config tag allow exit suite within for at "a" "" /a/ /(?P<n>.)/ ${n} ${ mem32[ ] == 1 1s gpio17 " / # \`)
	lines := rapid.SliceOfN(rapid.SampledFrom(append(words, "\n", "\n")), 1, 8)
	dir := t.TempDir()
	for seed := range 2000 {
		loadsOrExplains(t, dir, strings.Join(lines.Example(seed), " "))
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("board virt\nexpect /(?P<n>\\d+)/ within 2s\ncheck ${n} >= mem32[x+4]\nsend \"$${a}\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		if lower := strings.ToLower(text); strings.Contains(lower, "from") || strings.Contains(lower, "replay") {
			t.Skip("it would open files of this host")
		}
		loadsOrExplains(t, t.TempDir(), text)
	})
}
