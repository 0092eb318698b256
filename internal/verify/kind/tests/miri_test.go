package tests_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

const miriPasses = `echo 'running 1 test'; echo 'test a ... ok'
echo 'test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out'
`

// standInMiri runs the gate with a cargo whose `miri test` is script. The real Miri is not run.
func standInMiri(t *testing.T, keys, env, script string, more files) *result.Gate {
	t.Helper()
	project := files{"bin/cargo": "#!/bin/sh\ncase $* in *--version) echo \"${VERSION:-miri 0.1.0}\"; exit;; esac\n" + script}
	maps.Copy(project, more)
	keys = fmt.Sprintf("kind = 'miri'\n%s\n[gates.g.env]\nPATH = %q\nCARGO_HOME = 'none'\n%s", keys, "bin:"+os.Getenv("PATH"), env)
	return verifytest.Gate(t, keys, project)
}

func TestMiri(t *testing.T) {
	const nothing = "echo 'running 0 tests'; echo 'test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 1 filtered out'"
	for _, tt := range []struct {
		name, keys, env, script string
		files                   files
		cause                   string
	}{
		{name: "good", script: miriPasses},
		{name: "undefined behaviour", script: "echo 'running 1 test'; echo 'error: Undefined Behavior: dangling' >&2; exit 1", cause: "Undefined Behavior: dangling"},
		{name: "unsupported", script: "echo 'error: unsupported operation: open' >&2; exit 1", cause: "unsupported operation"},
		{name: "leak, even with exit 0", script: miriPasses + "echo 'error: memory leaked: alloc1' >&2", cause: "memory leaked"},
		{name: "exit code", script: miriPasses + "exit 9", cause: "9"},
		{name: "nothing run", script: nothing, cause: "no tests ran"},
		{name: "one package has nothing", keys: "packages = ['p', 'q']", script: "case $* in *q) " + nothing + ";; *) " + miriPasses + ";; esac", cause: "q: no tests ran"},
		{name: "selected test is absent", keys: "tests = ['a', 'b']", script: miriPasses, cause: `"b" did not run`},
		{name: "not Miri", env: "VERSION = 'cargo 1.95.0'", script: miriPasses, cause: "rustup"},

		{name: "flag in the manifest", keys: "flags = ['-Zmiri-ignore-leaks']", cause: "-Zmiri-ignore-leaks, from flags"},
		{name: "flag in the environment", env: "MIRIFLAGS = '-Zmiri-seed=1 -Zmiri-preemption-rate=0.0'", cause: "-Zmiri-preemption-rate=0.0, from MIRIFLAGS"},
		{name: "unknown flag", env: "MIRIFLAGS = '-Zmir-opt-level=4'", cause: "-Zmir-opt-level=4"},
		{name: "flag for rustc", env: "RUSTFLAGS = '-Z miri-disable-validation'", cause: "from RUSTFLAGS"},
		{name: "flag in the wrapper", keys: "wrapper = ['env', 'MIRIFLAGS=-Zmiri-disable-isolation']", cause: "-Zmiri-disable-isolation"},
		{name: "flag in Cargo's configuration", files: files{".cargo/config.toml": "[env]\nMIRIFLAGS = \"-Zmiri-disable-stacked-borrows\""}, cause: "from .cargo/config.toml"},
		{name: "flag in a comment", files: files{".cargo/config.toml": "# never -Zmiri-ignore-leaks"}, script: miriPasses},
	} {
		t.Run(tt.name, func(t *testing.T) {
			verifytest.Want(t, standInMiri(t, tt.keys, tt.env, tt.script, tt.files), tt.cause)
		})
	}
}

func TestMiriIsToldWhatToRun(t *testing.T) {
	g := standInMiri(t, "toolchain = 'nightly'\npackages = ['p']\ntests = ['a']\nargs = ['--lib']\nflags = ['-Zmiri-tree-borrows']", "MIRIFLAGS = '-Zmiri-seed=3'", miriPasses, nil)
	verifytest.Want(t, g, "")
	c := g.Commands[0]
	if got := c.Env["MIRIFLAGS"] + " " + strings.Join(c.Args, " "); got != "-Zmiri-seed=3 -Zmiri-tree-borrows cargo +nightly miri test --package p --lib -- --exact a" {
		t.Errorf("the command is %s", got)
	}
	if !slices.Contains(g.Notes, result.Note{Topic: "Miri flag", Text: "-Zmiri-tree-borrows, from flags"}) {
		t.Errorf("the notes are %+v", g.Notes)
	}
}
