package proof_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge/judgetest"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

type files = verifytest.Files

var (
	holds = judgetest.Check{Class: "assertion", Status: "SUCCESS", Description: "assertion failed: x < 10", Line: 8}
	nan   = judgetest.Check{Class: "NaN", Status: "FAILURE", Description: "NaN on addition", Line: 4}
)

// standInCargo answers as `cargo kani` with the project's files HARNESS.log,
// HARNESS.json and list.json. The real Kani is not run.
const standInCargo = `#!/bin/sh
while [ $# -gt 0 ]; do
	case $1 in
	--version) echo 'cargo-kani 0.68.0'; exit "${MISSING:-0}" ;;
	--manifest-path) crate=$(dirname "$2") ;;
	list) exec cp "$crate/list.json" kani-list.json ;;
	--harness) harness=$2 ;;
	--export-json) cp "$harness.json" "$2" ;;
	esac
	shift
done
[ "$harness" != slow ] || exec sleep 60
cat "$harness.log"
! grep -q 'VERIFICATION:- FAILED' "$harness.log" && exit "${EXIT:-0}"
`

func standInKani(t *testing.T, keys, env string, more files) *result.Gate {
	t.Helper()
	bin := filepath.Dir(testenv.Write(t, t.TempDir(), "cargo", standInCargo))
	project := files{"p.log": judgetest.KaniLog("p", holds), "p.json": judgetest.KaniExport("p", holds)}
	maps.Copy(project, more)
	if !strings.Contains(keys, "harnesses") {
		keys += "\nharnesses = [{ name = 'p' }]"
	}
	keys = fmt.Sprintf("kind = 'kani'\n%s\n[gates.g.env]\nPATH = %q\n%s", keys, bin+":"+os.Getenv("PATH"), env)
	return verifytest.Gate(t, keys, project)
}

func TestKani(t *testing.T) {
	const list = `{"file-version":"0.1","standard-harnesses":{"src/lib.rs":["p"%s]}}`
	flags := func(table, text string) files { return files{"Cargo.toml": "[" + table + "]\n" + text} }
	for _, tt := range []struct {
		name, keys, env string
		files           files
		cause           string
	}{
		{name: "good", keys: "args = ['-p', 'core', '--features=a', '-Zfunction-contracts']"},
		{name: "failure", files: files{"p.log": judgetest.KaniLog("p", holds, nan)}, cause: `p: check failed: "NaN on addition"`},
		{name: "silent success", files: files{"p.log": ""}, cause: "p: it has no result"},
		{name: "another harness ran", files: files{"p.log": judgetest.KaniLog("q", holds)}, cause: "not a declared harness"},
		{name: "exit code", env: "EXIT = '7'", cause: "7"},
		{name: "missing", env: "MISSING = '101'", cause: "cargo install"},
		{name: "required cover", keys: "harnesses = [{ name = 'p', covers = ['armed'] }]", cause: `"armed" is missing`},

		{name: "export", keys: "export = 'unstable-options'"},
		{name: "export disagrees", keys: "export = 'unstable-options'", files: files{"p.json": judgetest.KaniExport("p", nan)}, cause: "Kani's export: it has p (raw verdict Failure"},
		{name: "all declared", keys: "exhaustive = true", files: files{"list.json": fmt.Sprintf(list, "")}},
		{name: "one undeclared", keys: "exhaustive = true", files: files{"list.json": fmt.Sprintf(list, `,"q"`)}, cause: "does not declare: q"},

		{name: "weakened by args", keys: "args = ['--no-unwinding-checks']", cause: "--no-unwinding-checks, from args"},
		{name: "weakened by the command", keys: "command = ['cargo', 'kani', '--quiet']", cause: "--quiet, from command"},
		{name: "the gate's own option", keys: "args = ['--unwind=3']", cause: "use its keys"},
		{name: "stubbing", keys: "args = ['-Z', 'stubbing']", cause: "-Z stubbing"},
		{name: "an option as a value", keys: "args = ['--features', '--no-default-checks']", cause: "needs a value"},
		{name: "weakened by the environment", env: "KANIFLAGS = '--cbmc-args --depth 1'", cause: "--cbmc-args, from KANIFLAGS"},
		{name: "weakened through rustc", env: "RUSTFLAGS = '-C overflow-checks=off'", cause: "from RUSTFLAGS"},
		{name: "weakened by the package", files: flags("package.metadata.kani.flags", "default-checks = false"), cause: "--no-default-checks, from Cargo.toml"},
		{name: "weakened by the workspace", keys: "dir = 'a'", files: files{"a/x": "", "Cargo.toml": "workspace.metadata.kani.unstable = { stubbing = true }"}, cause: "-Z stubbing, from Cargo.toml"},
		{name: "weakened by a member", files: files{"m/Cargo.toml": "[kani.flags]\noutput-format = 'old'"}, cause: "from m/Cargo.toml"},
		{name: "harmless flags", files: flags("package.metadata.kani.flags", "default-unwind = '4'")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			verifytest.Want(t, standInKani(t, tt.keys, tt.env, tt.files), tt.cause)
		})
	}
}

func TestKaniKeepsTheRawVerdictOfAnAcceptedFailure(t *testing.T) {
	unreachable := judgetest.Check{Class: "assertion", Status: "UNREACHABLE", Description: "debug", Line: 2}
	g := standInKani(t, `unwind = 3
[[gates.g.harnesses]]
name = "p"
accept = [{ diagnostic = "NaN on addition", function = "step", location = "src/lib.rs:4:9", reason = "rejected next" }]
unreachable = [{ diagnostic = "debug", function = "step", location = "src/lib.rs:2:9", reason = "off here" }]`,
		"", files{"p.log": judgetest.KaniLog("p", holds, nan, unreachable)})
	verifytest.Want(t, g, "")
	if len(g.Qualifications) != 1 || g.Qualifications[0].Reason != "rejected next" || g.Cases[0].RawVerdict != "Failure" {
		t.Errorf("qualifications %+v, cases %+v", g.Qualifications, g.Cases)
	}
	if last := g.Notes[len(g.Notes)-1]; last.Topic != "reviewed unreachable" || last.Location != "src/lib.rs:2:9" {
		t.Errorf("the last note is %+v", last)
	}
	if got := strings.Join(g.Commands[0].Args, " "); got != "cargo kani --harness p --exact --default-unwind 3" {
		t.Errorf("the command is %s", got)
	}
}

func TestAHarnessThatTimesOutDoesNotStopTheNext(t *testing.T) {
	g := standInKani(t, "harness_timeout = '300ms'\nharnesses = [{ name = 'slow' }, { name = 'p' }]", "", nil)
	verifytest.Want(t, g, "slow: cargo timed out")
	if len(g.Commands) != 2 || len(g.Cases) != 2 {
		t.Errorf("commands %+v, cases %+v", g.Commands, g.Cases)
	}
}

func TestBadKeys(t *testing.T) {
	const one = "\nharnesses = [{ name = 'p' }]"
	for keys, cause := range map[string]string{
		"kind = 'kani'": "at least one harness",
		"kind = 'kani'\nharnesses = [{ name = 'p' }, { name = 'p' }]":                                                  "repeats",
		"kind = 'kani'\nharnesses = [{ name = 'p', cover = ['a'] }]":                                                   `verification.toml:4: unknown key`,
		"kind = 'kani'\nharnesses = [{ name = 'p', accept = [{ diagnostic = 'd', function = 'f', location = 'l' }] }]": "reason must be given",
		"kind = 'kani'\nexport = 'yes'" + one:                                                                          "export must be",
		"kind = 'cbmc'" + one:                                                                                          "sources must list",
		"kind = 'cbmc'\nsources = ['a.goto']" + one:                                                                    "not a C or C++ file",
	} {
		verifytest.WantInvalid(t, keys, cause)
	}
}
