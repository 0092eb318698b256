package covered_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
	"github.com/voln-vp/voln-vp/internal/verify"
	"github.com/voln-vp/voln-vp/internal/verify/verifytest"
)

const (
	head = `version = 1
[areas.core]
packages = ["core"]
[areas.tools]
packages = ["tools", "notes"]
[gates.coverage]
kind = "coverage"
`
	copying = `command = ["cp", "made.info", "${VOLN_VP_OUT}/a.info"]
reports = ["${VOLN_VP_OUT}/*.info"]
`
	strict = "areas.core.require = { lines = 100, branches = 100 }\n"

	pid        = "SF:core/pid.c\nDA:1,1\nDA:2,1\nBRDA:1,0,0,1\nBRDA:1,0,1,1\nend_of_record\n"
	mix        = "SF:core/mix.c\nDA:1,1\nDA:2,1\nend_of_record\n"
	mixMissing = "SF:core/mix.c\nDA:1,1\nDA:2,0\nend_of_record\n"
	tool       = "SF:tools/dump.c\nDA:1,0\nend_of_record\n"
)

func project(t *testing.T, manifest, report string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"core/pid.c", "core/mix.c", "core/pid.h", "core/tests/t.c", "tools/dump.c", "notes/a.md"} {
		testenv.Write(t, dir, name, "one();\ntwo();\n")
	}
	testenv.Write(t, dir, "made.info", report)
	testenv.Write(t, dir, "verification.toml", manifest)
	return dir
}

// told returns all that a gate's record says in words.
func told(g result.Gate) string {
	text := g.Summary + "\n" + g.Reason
	for _, note := range g.Notes {
		text += "\n" + note.Topic + " " + note.Location + ": " + note.Text
	}
	return text
}

func TestPolicy(t *testing.T) {
	for _, c := range []struct {
		name, keys, report string
		outcome            result.Outcome
		want               string
	}{
		{"another area only informs", copying + strict, pid + mix + tool, result.Pass, "core: lines 4/4 (100.0%), branches 2/2 (100.0%); tools: lines 0/1"},
		{"a package with no code", copying + strict, pid + mix + tool, result.Pass, "unavailable notes"},
		{"an area with no code", copying + strict, pid + mix, result.Pass, "tools: lines unavailable"},
		{"a miss", copying + strict, pid + mixMissing, result.Fail, "core/mix.c:2: line never ran: two();"},
		{"a lower threshold", copying + "areas.core.require.lines = 75.0\n", pid + mixMissing, result.Pass, "3/4"},
		{"tests do not lift the figure", copying + "areas.core.require.lines = \"76%\"\n", pid + mixMissing + "SF:core/tests/t.c\nDA:1,1\nend_of_record\n", result.Fail, "3/4"},
		{"no branches", copying + strict, strings.ReplaceAll(pid, "BRDA", "#") + mix, result.Fail, "cannot support"},
		{"an empty strict area", copying + "areas.tools.require.lines = 0\nabsent = [{path = \"tools\", reason = \"r\"}]\n", pid + mix, result.Fail, "none were measured"},
		{"an empty report", copying, "", result.Fail, "nothing was measured"},
		{"a damaged report", copying, "SF:core/pid.c\nDA:1,1\n", result.Fail, "cut short"},
		{"another project's report", copying, "SF:/elsewhere/a.c\nDA:1,1\nend_of_record\n", result.Fail, "no line of the project's files"},
		{"a file in no report", copying + strict, pid, result.Fail, "core/mix.c is in no report"},
		{"a file with no lines", copying + strict, pid + "SF:core/mix.c\nend_of_record\n", result.Fail, "core/mix.c is in no report"},
		{"absent, with a reason", copying + strict + "absent = [{path = \"core/mix.c\", reason = \"Only tables.\"}]\n", pid, result.Pass, "absent core/mix.c: Only tables."},
		{"absent, but measured", copying + strict + "absent = [{path = \"core/mix.c\", reason = \"r\"}]\n", pid + mixMissing, result.Fail, "mix.c:2"},
		{"absent, and mistyped", copying + "absent = [{path = \"core/max.c\", reason = \"r\"}]\n", pid, result.Fail, "matches no file"},
		{"an excluded file", copying + strict + "exclude = [{path = \"**/mix.c\", reason = \"Vendored.\"}]\n", pid + mixMissing, result.Pass, "Vendored. (lines 1/2"},
		{"an excluded line", copying + strict + "exclude = [{path = \"core/mix.c\", lines = 2, reason = \"Defensive.\"}]\n", pid + mixMissing, result.Pass, "excluded core/mix.c:2: Defensive."},
		{"a stale exclusion", copying + strict + "exclude = [{path = \"core/mix.c\", lines = \"1-2\", reason = \"r\"}]\n", pid + mix, result.Fail, "holds no miss"},
		{"all excluded", copying + strict + "exclude = [{path = \"core\", reason = \"r\"}]\n", pid + mix + tool, result.Fail, "none were measured"},
		{"the whole gate", copying + "require.lines = 50\n", pid + mix, result.Fail, "total: tools/dump.c is in no report"},
		{"chosen sources", copying + "require.lines = 100\nsources = [\"core/p*.c\"]\n", pid + mixMissing, result.Pass, "total: lines 2/2"},
		{"mistyped sources", copying + "require.lines = 100\nsources = [\"core/p*.c\", \"src\"]\n", pid, result.Fail, "src matches no file"},
		{"a failed command", strings.Replace(copying, `"cp", "made.info", "${VOLN_VP_OUT}/a.info"`, `"sh", "-c", 'cp made.info "$VOLN_VP_OUT"; exit 7'`, 1), pid, result.Fail, "7"},
		{"a failed export", copying + "export = [[\"false\"]]\n", pid, result.Fail, "false"},
		{"no test ran", copying + "format = \"tap\"\n", pid, result.Fail, "0 passed"},
		{"no report", "command = [\"true\"]\nreports = [\"none.info\"]\n", pid, result.Fail, "none.info is missing"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			g := verifytest.Run(t, project(t, head+c.keys, c.report)).Gates[0]
			if g.Outcome != c.outcome || !strings.Contains(told(g), c.want) {
				t.Errorf("got %s, want %s and %q in:\n%s", g.Outcome, c.outcome, c.want, told(g))
			}
		})
	}
}

func TestReportOfAnEarlierRun(t *testing.T) {
	dir, past := project(t, head+"command = [\"true\"]\nreports = [\"made.info\"]\n", pid+mix), time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(dir, "made.info"), past, past); err != nil {
		t.Fatal(err)
	}
	if g := verifytest.Run(t, dir).Gates[0]; g.Outcome != result.Fail || !strings.Contains(g.Reason, "older than this run") {
		t.Errorf("got %s: %s", g.Outcome, g.Reason)
	}
}

func TestCountersOfAnEarlierRun(t *testing.T) {
	for _, c := range []struct{ old, script, want string }{
		{"build/run-tests-pid.gcda", "echo >>build/run-tests-pid.gcda", "build/run-tests-pid.gcda is from an earlier run"},
		{"build/mix.c.gcda", "true", "mix.c.gcda is from an earlier run"},
		{"build/pid.gcda", "rm build/pid.gcda; echo >build/pid.gcda", ""},
		{"build/rapid.gcda", "true", ""},
	} {
		dir := project(t, head+copying+`export = [["sh", "-c", "`+c.script+`"]]`, pid+mix)
		testenv.Write(t, dir, ".gitignore", "/build\n")
		testenv.Write(t, dir, c.old, "")
		testenv.Run(t, dir, "git", "init", "--quiet")
		verifytest.Want(t, &verifytest.Run(t, dir).Gates[0], c.want)
	}
}

func TestReceiptHasTheFigures(t *testing.T) {
	receipt, kept := verifytest.RunKept(t, project(t, head+copying+strict, pid+mixMissing+tool))
	g := receipt.Gates[0]
	if core := g.Coverage[1]; core.Area != "core" || core.Lines != (result.CoverageCount{Hit: 3, Total: 4, Required: "100%"}) || len(core.Misses) != 1 {
		t.Errorf("got %+v", core)
	}
	if len(g.Cases) != 1 || g.Cases[0].Name != "core" || g.Cases[0].Outcome != result.Fail || strings.Contains(g.Reason, "dump.c") {
		t.Errorf("got cases %+v, and the reason %s", g.Cases, g.Reason)
	}
	for _, name := range []string{"united.json", "united.info", "united.xml", "united.html", "misses.txt"} {
		if !strings.Contains(testenv.Read(t, filepath.Join(kept, "gates/coverage", name)), "tools/dump.c") {
			t.Errorf("%s lacks a file", name)
		}
	}
}

func TestBadManifests(t *testing.T) {
	for keys, want := range map[string]string{
		"":                                      "reports",
		`reports = ["a.info"]`:                  "must be made in this run",
		copying + "require = {}":                ":10: ",
		copying + "require.line=1":              `did you mean "lines"`,
		copying + "require.lines = 101":         ":10:",
		copying + "incremental = true":          "only what ran in this run",
		copying + "areas.cor.require.lines = 1": `did you mean "core"`,
		copying + `exclude = [{path = "core"}]`: "must say why",
		copying + `exclude = [{path = "/core", reason = "r"}]`:          "below the project root",
		copying + `exclude = [{path = "a", lines = "3-1", reason="r"}]`: "range of lines",
		copying + "cargo = {}":                       "cannot go with command",
		`cargo.args = ["--no-clean"]`:                "earlier runs",
		`cargo.args = ["--ignore-filename-regex=x"]`: "takes a reason",
	} {
		if _, err := verify.Load(project(t, head+keys, "")); result.ExitCode(err) != 2 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", keys, err, want)
		}
	}
}
