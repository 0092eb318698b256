package source

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

const commit = `git add . && git -c user.name=test -c user.email=test@example.com commit -qm test`

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	return testenv.Run(t, dir, "sh", "-ec", script)
}

// record records root, checks the result as `receipt check` would, and returns it with its directory.
func record(t *testing.T, root string, ignore ...string) (*Record, string) {
	t.Helper()
	tree, err := List(t.Context(), Scope{Root: root, Ignore: ignore})
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	r, err := tree.Record(t.Context(), dir, evidence.NewMasker([]string{"API_TOKEN=hunter2-hunter2"}, tree.Secrets...))
	if err != nil {
		t.Fatal(err)
	}
	index, sum, err := ReadIndex(dir)
	if err != nil || sum.String() != r.Summary.Digest || !slices.Equal(index, r.Index) {
		t.Fatalf("the index reads back as %v, %v", index, err)
	}
	if err := CheckArchive(dir, index, r.Summary.Withheld); err != nil {
		t.Fatal(err)
	}
	return r, dir
}

func wantPaths(t *testing.T, r *Record, want string) {
	t.Helper()
	if got := strings.Join(r.Paths(), " "); got != want {
		t.Errorf("recorded %s\nwant     %s", got, want)
	}
}

func TestTrackedAndUntrackedFiles(t *testing.T) {
	root := t.TempDir()
	shell(t, root, `git init -q -b trunk; echo 1 >kept.o; echo 1 >edited; echo 1 >deleted; `+commit+`
		echo '*.o' >.gitignore; echo 2 >edited; rm deleted; touch new ignored.o app.elf
		mkdir -p cache/deep; touch cache/deep/x; echo 'Signature: 8a477f597d28d172789f06886806bc55' >cache/CACHEDIR.TAG`)
	r, _ := record(t, root, IgnorePattern("*.elf"), IgnorePattern("edited"))
	wantPaths(t, r, ".gitignore edited kept.o new")
	git := r.Summary.Git
	if git.Commit != strings.TrimSpace(shell(t, root, "git rev-parse HEAD")) || git.Branch != "trunk" || !git.Dirty || git.Modified != 2 || git.Untracked != 2 {
		t.Errorf("the Git state is %+v", git)
	}
}

func TestEvidenceIsNoSourceAndHidesNone(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"old/receipt.json", "old/source.tar", "old/gates/a.log", "tests/receipt.json", "tests/a.c"} {
		testenv.Write(t, root, name, `{"schema_version": 1, "run_id": "x"}`)
	}
	r, _ := record(t, root)
	wantPaths(t, r, "tests/a.c tests/receipt.json")
}

func TestProjectBelowARepositoryOrOutsideAny(t *testing.T) {
	top := t.TempDir()
	shell(t, top, `mkdir in out; touch in/a out/a out/a.o other; echo '*.o' >out/.gitignore`)
	r, _ := record(t, filepath.Join(top, "out"))
	wantPaths(t, r, ".gitignore a")

	shell(t, top, `git init -q; echo /out >.gitignore; `+commit+`; echo 1 >other`)
	ignored, _ := record(t, filepath.Join(top, "out"))
	if r.Summary.Git != nil || ignored.Summary.Git != nil || ignored.Summary.Digest != r.Summary.Digest {
		t.Errorf("outside Git: %+v\nignored by Git: %+v", r.Summary, ignored.Summary)
	}
	r, _ = record(t, filepath.Join(top, "in"))
	if wantPaths(t, r, "a"); r.Summary.Git.Dirty {
		t.Error("a change outside the project made it dirty")
	}
}

func TestOddFilesComeBackThroughTar(t *testing.T) {
	root, unpacked := t.TempDir(), t.TempDir()
	for _, name := range []string{"new\nline", `"quoted"`, `back\slash`, " space ", "-rf", "caf\xe9", "größe", "*", strings.Repeat("long/", 60) + "x"} {
		testenv.Write(t, root, name, name)
	}
	testenv.Write(t, root, "empty", "")
	testenv.Write(t, root, "script", "#!/bin/sh\n")
	testenv.Write(t, root, "large", strings.Repeat("0123456789", largestHeld/4))
	outside := testenv.Write(t, t.TempDir(), "header.h", "1")
	shell(t, root, `ln -s script link; ln -s nowhere dangling; ln -s . loop; ln -s `+outside+` outside`)

	r, dir := record(t, root)
	testenv.Run(t, unpacked, "tar", "-xf", filepath.Join(dir, ArchiveFile))
	again, _ := record(t, unpacked)
	if len(r.Index) != 16 || again.Summary.Digest != r.Summary.Digest {
		t.Errorf("%d files; unpacked, they differ in %v", len(r.Index), Compare(r.Index, again.Index))
	}
	if at, _ := r.Index.find("large"); !strings.HasPrefix(shell(t, root, "sha256sum large"), r.Index[at].Sum.String()) {
		t.Error("sha256sum disagrees")
	}
	if !slices.Equal(r.Summary.OutsideLinks, []string{"outside"}) {
		t.Errorf("outside links: %v", r.Summary.OutsideLinks)
	}
}

func TestSubmodules(t *testing.T) {
	top := t.TempDir()
	shell(t, top, `git init -q lib; (cd lib; touch lib.c; `+commit+`)
		git init -q app; cd app; touch z.c lib.h
		for name in lib unused; do git -c protocol.file.allow=always submodule -q add ../lib $name; done; `+commit+`
		git submodule -q deinit unused; git init -q nested; touch nested/n.c lib/new.c`)
	root := filepath.Join(top, "app")
	t.Setenv("GIT_DIR", filepath.Join(root, ".git")) // As in a hook.
	r, _ := record(t, root)
	wantPaths(t, r, ".gitmodules lib.h lib/lib.c lib/new.c nested/n.c z.c")
	if modules := r.Summary.Git.Submodules; len(modules) != 3 || len(modules[0].Commit) != 40 || modules[2].Commit != "" {
		t.Errorf("submodules: %v", modules)
	}
	wantDrift(t, r, root, "true", "")
	wantDrift(t, r, root, "echo >lib/lib.c; touch lib/more.c", "lib/lib.c (modified), lib/more.c (added)")
}

func TestCredentialsAreHashedButNotCopied(t *testing.T) {
	root := t.TempDir()
	shell(t, root, `git init -q; echo tracked >.env.example; `+commit+`
		git remote add origin https://ci:s3cr3t%2Bpw@example.com/app.git
		echo DB=dotenv-value >.env; echo '-----BEGIN OPENSSH PRIVATE KEY-----' >deploy; echo s3cr3t+pw >notes; echo fine >key.c`)
	testenv.Write(t, root, "large", strings.Repeat("x", largestHeld-5)+"hunter2-hunter2")
	r, dir := record(t, root)
	wantPaths(t, r, ".env .env.example deploy key.c large notes")
	if got := testenv.Run(t, dir, "tar", "-tf", ArchiveFile); got != ".env.example\nkey.c\n" {
		t.Errorf("the archive has %q", got)
	}
	if !maps.Equal(r.Summary.Git.Remotes, map[string]string{"origin": "https://example.com/app.git"}) {
		t.Errorf("remotes: %v", r.Summary.Git.Remotes)
	}
	if err := CheckArchive(dir, r.Index, nil); err == nil || !strings.Contains(err.Error(), "lacks .env") {
		t.Errorf("a file that is absent without being withheld gave %v", err)
	}
	r.Index[1].Sum[0]++
	if err := CheckArchive(dir, r.Index, r.Summary.Withheld); err == nil || !strings.Contains(err.Error(), ".env.example is not as") {
		t.Errorf("a file with other contents gave %v", err)
	}
}

func TestWithoutCredentials(t *testing.T) {
	for address, want := range map[string][]string{
		"git@example.com:team/app.git":                 {"git@example.com:team/app.git"},
		"ssh://git@example.com/app":                    {"ssh://example.com/app"},
		"https://example.com/@scope/app":               {"https://example.com/@scope/app"},
		"https://example.com:8443/@scope/app":          {"https://example.com:8443/@scope/app"},
		"https://alice@example.com/app":                {"https://example.com/app", "alice@"},
		"https://0123456789abcdef@example.com/app":     {"https://example.com/app", "0123456789abcdef", "0123456789abcdef@"},
		"https://ci:p@ss@example.com/app":              {"https://example.com/app", "p@ss", "p@ss", "ci:p@ss@"},
		"https://ci:a/b@example.com/app":               {"https://example.com/app", "a/b", "a/b", "ci:a/b@"},
		"https://example.com/app?key=0123456789abcdef": {"https://example.com/app", "0123456789abcdef"},
	} {
		clean, secrets := withoutCredentials(address)
		if diff := cmp.Diff(want, append([]string{clean}, secrets...)); diff != "" {
			t.Errorf("%s:\n%s", address, diff)
		}
	}
}

func wantDrift(t *testing.T, r *Record, root, script, want string) {
	t.Helper()
	r.Settle(time.Now())
	shell(t, root, script)
	drift, err := r.Drift(t.Context())
	if got := Describe(drift); err != nil || got != want {
		t.Errorf("%s\ngot  %s, %v\nwant %s", script, got, err, want)
	}
}

func TestDrift(t *testing.T) {
	const same = " (written or moved, and the same again)"
	for script, want := range map[string]string{
		"cat src/a >src/a.o; mkdir build; touch build/x; rm -r build": "",
		"echo 2 >src/a":                        "src/a (modified)",
		"chmod +x src/a":                       "src/a (modified)",
		"rm src/a":                             "src/a (removed)",
		"touch src/b":                          "src/b (added)",
		"echo 1 >gone":                         "gone (added)",
		"ln -sf gone link":                     "link (modified)",
		"echo 2 >../shared; echo 1 >../shared": "link (modified)",
		"cp -p src/a x.o; echo 2 >src/a; cp -p x.o src/a":                  "src/a" + same,
		"mv src/a x.o; echo 2 >src/a; mv x.o src/a":                        "src/a" + same,
		"mv src x.o; mkdir src; echo 2 >src/a; rm -r src; mv x.o src":      "src/" + same,
		"echo 2 >src/a; git -c user.name=t -c user.email=t@t commit -qamx": "src/a (modified)",
	} {
		root := filepath.Join(t.TempDir(), "project")
		testenv.Write(t, root, "src/a", "1\n")
		shell(t, root, `git init -q; echo '*.o' >.gitignore; echo 1 >gone; echo 1 >../shared; ln -s ../shared link; `+commit+`; rm gone`)
		r, _ := record(t, root)
		wantDrift(t, r, root, script, want)
	}
}

func TestAnUnreadableNameFailsTheRecord(t *testing.T) {
	root := t.TempDir()
	shell(t, root, `git init -q; touch pipe; `+commit+`; rm pipe; mkfifo pipe`)
	tree, err := List(t.Context(), Scope{Root: root})
	if err == nil {
		_, err = tree.Record(t.Context(), t.TempDir(), &evidence.Masker{})
	}
	if err == nil || !strings.Contains(err.Error(), "pipe: neither a file nor a link") {
		t.Error(err)
	}
}

func TestManyFilesStayInOrder(t *testing.T) {
	root := t.TempDir()
	for i := range 10*batchSize + 1 {
		name := digest.Of([]byte{byte(i), byte(i >> 8)}).String()
		if err := os.WriteFile(filepath.Join(root, name), []byte(name), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	r, _ := record(t, root)
	if len(r.Index) != 10*batchSize+1 || slices.ContainsFunc(r.Index, func(f File) bool { return f.Sum != digest.Of([]byte(f.Path)) }) {
		t.Errorf("%d files, or one with another's hash", len(r.Index))
	}
}

func TestAnyNameSurvivesTheIndex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := string(rapid.SliceOfN(rapid.SampledFrom([]byte("a \"\\\r\n\xc3\xa9\xff\x7f")), 1, 8).Draw(t, "name"))
		index := Index{{Path: name, Sum: digest.Of([]byte(name)), Mode: Mode(rapid.IntRange(0, 2).Draw(t, "mode"))}}
		var text bytes.Buffer
		_, _ = index.write(&text)
		if got, err := parseIndex(&text); err != nil || !slices.Equal(got, index) {
			t.Fatal(got, err)
		}
	})
}

func FuzzIndex(f *testing.F) {
	f.Add(strings.Repeat("0", 64) + " file a\n" + strings.Repeat("f", 64) + " link \"b\\n\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		index, err := parseIndex(strings.NewReader(text))
		if err != nil || len(text) > 4096 {
			return
		}
		var written bytes.Buffer
		_, _ = index.write(&written)
		if again, err := parseIndex(&written); err != nil || !slices.Equal(again, index) {
			t.Fatal(again, err)
		}
	})
}
