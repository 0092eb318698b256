package tests_test

import (
	"slices"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

type files = verifytest.Files

func TestOutputAndExitCodeMustBothPass(t *testing.T) {
	const good = "echo 1..2; echo ok 1 - a; echo 'ok 2 - b # SKIP'\n"
	for _, tt := range []struct{ name, keys, script, cause string }{
		{"good", `require = ["a"]`, good, ""},
		{"silent", "", "true", "no TAP output"},
		{"exit code", "", good + "exit 3", "3"},
		{"build error", "", "echo 'a.c:1: no such type' >&2; exit 2", "no such type"},
		{"failure with exit 0", "", "echo 1..1; echo not ok 1 - a", "1 of 1 tests failed: a"},
		{"required case is skipped", `require = ["b"]`, good, `"b" was skipped`},
		{"too few", "at_least = 2", good, "at_least is 2"},
		{"hang", `timeout = "300ms"`, "exec sleep 60", "timed out"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			keys := "kind = 'tests'\nformat = 'TAP'\ncommand = ['sh', 'run.sh']\n" + tt.keys
			verifytest.Want(t, verifytest.Gate(t, keys, files{"run.sh": tt.script}), tt.cause)
		})
	}
}

func TestReportsComeFromThisCommand(t *testing.T) {
	const (
		keys  = "kind = 'tests'\nformat = 'junit'\ncommand = ['sh', 'run.sh']\nreport = 'out/*.xml'\nincremental = true\n[source]\nignore = ['out']"
		good  = `<testsuite><testcase name="a"/></testsuite>`
		write = "mkdir -p out; cp good out/a.xml; "
	)
	for cause, project := range map[string]files{
		"":                             {"run.sh": write + "cp good out/b.xml", "out/a.xml": "old"},
		"out/*.xml is missing":         {"run.sh": "true"},
		"out/old.xml is left over":     {"run.sh": write, "out/old.xml": good},
		"out/b.xml: the XML is damage": {"run.sh": write + "head -c 20 good > out/b.xml"},
	} {
		project["good"] = good
		verifytest.Want(t, verifytest.Gate(t, keys, project), cause)
	}
}

func TestGoTestIsNeverCached(t *testing.T) {
	t.Parallel()
	project := files{
		"go.mod":    "module example.com/ring\n\ngo 1.21\n",
		"a_test.go": "package ring\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Run(\"x\", func(*testing.T) {}) }\n",
	}
	const keys = "kind = 'tests'\nformat = 'go-test'\nenv = { GOFLAGS = '-vet=off' }\n"
	g := verifytest.Gate(t, keys+"command = ['go', 'test', '-json', './...']", project)
	verifytest.Want(t, g, "")
	if want := (result.GateCase{Name: "TestA/x", Suite: "example.com/ring", Outcome: result.Pass}); !slices.Contains(g.Cases, want) || !slices.Contains(g.Commands[0].Args, "-count=1") {
		t.Errorf("cases %+v from %q", g.Cases, g.Commands[0].Args)
	}
	verifytest.Want(t, verifytest.Gate(t, keys+"command = ['sh', '-c', 'go test -json . >/dev/null; go test -json .']", project), "cache")
}

func TestNodesRunner(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "node")
	const keys = "kind = 'tests'\nformat = 'tap'\ncommand = ['node', '--test-reporter=tap', 'a.mjs']"
	for cause, body := range map[string]string{
		"":                   "it('a', () => {}); it.skip('b', () => {})",
		"servo/a (too wide)": "it('a', () => { throw new Error('too wide') })",
		"skipped":            "it.todo('a', () => {})",
	} {
		source := "import { describe, it } from 'node:test'; describe('servo', () => {" + body + "})"
		verifytest.Want(t, verifytest.Gate(t, keys, files{"a.mjs": source}), cause)
	}
}

func TestPytest(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "pytest-3")
	const keys = `kind = "tests"
format = "junit"
command = ["pytest-3", "-p", "no:cacheprovider", "--junitxml=${VOLN_VP_OUT}/junit.xml"]
report = "${VOLN_VP_OUT}/junit.xml"
env = { PYTHONDONTWRITEBYTECODE = "1" }
require = ["test_a"]`
	for cause, body := range map[string]string{"": "pass", "test_rig.test_a (assert 1 == 2)": "assert 1 == 2", "skipped": "pytest.skip()"} {
		verifytest.Want(t, verifytest.Gate(t, keys, files{"test_rig.py": "import pytest\ndef test_a(): " + body}), cause)
	}
}

func TestBadKeys(t *testing.T) {
	for keys, cause := range map[string]string{
		"kind = 'tests'\ncommand = ['a']":                                 "format must be one of",
		"kind = 'tests'\nformat = 'libtets'\ncommand = ['a']":             `did you mean "libtest"`,
		"kind = 'tests'\nformat = 'tap'":                                  "command must list",
		"kind = 'tests'\nformat = 'tap'\ncommand = ['a']\nrequire = ['']": "verification.toml:6",
		"kind = 'miri'\nargs = ['--', '--skip', 'a']":                     "may not hold --",
		"kind = 'miri'\ntests = ['--list']":                               "names only",
	} {
		verifytest.WantInvalid(t, keys, cause)
	}
}
