package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge"
)

const (
	ztestGood = `*** Booting Zephyr OS ***
Running TESTSUITE servo
START - test_centre
 PASS - test_centre in 0.002 seconds
START - test_limit
pulse too wide PASS - test_limit in 0.010 seconds
START - test_board
 SKIP - test_board in 0.000 seconds
TESTSUITE servo succeeded
SUITE PASS - 100.00% [servo]: pass = 2, fail = 0, skip = 1, total = 3
 - PASS - [servo.test_centre] duration = 0.002 seconds
PROJECT EXECUTION SUCCESSFUL
`
	unityGood = `boot
servo.c:9:test_centre:PASS
servo.c:4:test_limit:INFO: see other.c:1:test_x:FAIL
servo.c:10:test_limit(1, "a:b"):PASS (3 ms)
servo.c:11:test_board:IGNORE: no board
-----------------------
3 Tests 0 Failures 1 Ignored 
`
	ktapGood = `[    0.100000] ok
[    0.200000] KTAP version 1
[    0.200001] 1..2
[    0.200002]     KTAP version 1
[    0.200003]     # Subtest: servo
[    0.200004]     1..2
[    0.200005]     ok 1 centre
[    0.200006] random: crng init done
[    0.200007]     ok 2 board # SKIP no board
[    0.200008] ok 1 servo
[    0.200009][    T1] ok 2 limit
`
)

func TestSuitesEndAtTheirLastLine(t *testing.T) {
	for _, tt := range []struct {
		format, text string
		names        []string
	}{
		{"ztest", ztestGood, []string{"servo.test_centre", "servo.test_limit", "servo.test_board"}},
		{"unity", unityGood, []string{"test_centre", `test_limit(1, "a:b")`, "test_board"}},
		{"tap", ktapGood, []string{"servo/centre", "servo/board", "limit"}},
	} {
		t.Run(tt.format, func(t *testing.T) {
			suite, err := judge.NewSuite(tt.format)
			if err != nil {
				t.Fatal(err)
			}
			lines := strings.Split(strings.TrimSuffix(tt.text, "\n"), "\n")
			for i, line := range lines {
				last := i == len(lines)-1
				if done, v := suite.Line(line), suite.Verdict(); done != last || v.Passed != last {
					t.Errorf("after %q: done=%v, passed=%v (%s)", line, done, v.Passed, v.Reason)
				}
			}
			var names []string
			for _, c := range suite.Verdict().Cases {
				names = append(names, c.Name)
			}
			if !slices.Equal(names, tt.names) {
				t.Errorf("cases are %q, want %q", names, tt.names)
			}
		})
	}
	if _, err := judge.NewSuite("junit"); err == nil {
		t.Error("junit is accepted as a console format")
	}
}

func TestZtest(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(ztestGood, old, replacement, 1) }
	checkAll(t, "ztest", []example{
		{"good", ztestGood, passes("2/0/1")},
		{"empty", "", fails("0/0/0", "no ztest suite started")},
		{"banner alone", "PROJECT EXECUTION SUCCESSFUL\n", fails("0/0/0", "no tests ran")},
		{"only skips", strings.ReplaceAll(ztestGood, "PASS - test", "SKIP - test"), fails("0/0/3", "all 3 were skipped")},
		{"assertion", edit(" PASS - test_centre", "    Assertion failed at servo.c:7: x is false\noff centre\n FAIL - test_centre"),
			fails("1/1/1", "servo.test_centre (Assertion failed at servo.c:7: x is false off centre)")},
		{"flaky", edit(" PASS - test_centre", " FLAKY - test_centre"), fails("1/1/1", "test_centre")},
		{"lost result", edit(" PASS - test_centre in 0.002 seconds\n", ""), fails("1/1/1", "never finished")},
		{"another test's result", edit("PASS - test_centre", "PASS - test_centre2"), fails("1/1/1", "never finished")},
		{"hang", "Running TESTSUITE s\nSTART - test_a\n", fails("0/1/0", "cut short")},
		{"failed suite", edit("servo succeeded", "servo failed."), fails("2/0/1", "suite servo failed")},
		{"failed summary", edit(" - PASS - [", " - FAIL - ["), fails("2/0/1", "summary reports")},
		{"failed project", edit("SUCCESSFUL", "FAILED"), fails("2/0/1", "PROJECT EXECUTION FAILED")},
		{"second run cut short", ztestGood + "Running TESTSUITE more\n", fails("2/0/1", "cut short")},
	})
}

func TestUnity(t *testing.T) {
	checkAll(t, "unity", []example{
		{"good", unityGood, passes("2/0/1")},
		{"two binaries", unityGood + "OK\n" + unityGood, passes("4/0/2")},
		{"second cut short", unityGood + "b.c:1:test_b:PASS\n", fails("3/0/1", "footer is missing")},
		{"colour", "a.c:1:test_a:\x1b[42mPASS\x1b[00m\n1 Tests 0 Failures 0 Ignored\n", passes("1/0/0")},
		{"failure", "a.c:7:test_a:FAIL: Expected 1 Was 2\n1 Tests 1 Failures 0 Ignored\n", fails("0/1/0", "test_a (line 7: Expected 1 Was 2)")},
		{"footer disagrees", strings.Replace(unityGood, "3 Tests", "4 Tests", 1), fails("2/0/1", "disagrees")},
		{"footer alone", "3 Tests 0 Failures 0 Ignored\nOK\n", fails("0/0/0", "disagrees")},
		{"only ignored", "a.c:1:test_a:IGNORE\n1 Tests 0 Failures 1 Ignored\n", fails("0/0/1", "skipped")},
		{"fixture dots", "Unity test run 1 of 1\n..!\n3 Tests 0 Failures 1 Ignored\n", passes("2/0/1")},
		{"fixture dots failure", "Unity test run 1 of 1\n..a.c:4:TEST(Servo, Limit):FAIL: no\n2 Tests 1 Failures 0 Ignored\n", fails("1/1/0", "Servo.Limit")},
		{"fixture verbose", "Unity test run 1 of 1\nTEST(S, A)chatter\n PASS\n1 Tests 0 Failures 0 Ignored\n", passes("1/0/0")},
		{"fixture hang", "Unity test run 1 of 1\nTEST(S, A)", fails("0/1/0", "S.A")},
		{"fixture repeat missing", "Unity test run 1 of 2\n.\n1 Tests 0 Failures 0 Ignored\n", fails("1/0/0", "cut short")},
	})
}

func TestTAP(t *testing.T) {
	checkAll(t, "tap", []example{
		{"ktap", ktapGood, passes("2/0/1")},
		{"trailing plan", "ok 1 - a\nok - b\n1..2\n", passes("2/0/0")},
		{"any order", "1..3\nok 3\nok 1\nok 2\n", passes("3/0/0")},
		{"two documents", "1..1\nok 1\nTAP version 14\n1..1\nok 1\n", passes("2/0/0")},
		{"deep first subtest", "        ok 1 - c\n        1..1\n    ok 1 - b\n    1..1\nok 1 - a\n1..1\n", passes("1/0/0")},
		{"yaml imitates results", "1..1\nok 1\n  ---\n  text: |\n    not ok 2\n    Bail out!\n  ...\n", passes("1/0/0")},
		{"todo", "1..2\nok 1\nnot ok 2 # todo soon\n", passes("1/0/1")},
		{"todo parent", "1..2\nok 1\n    not ok 1\n    1..1\nnot ok 2 # TODO\n", passes("1/0/1")},
		{"empty", "", fails("0/0/0", "no TAP output")},
		{"chatter is no result", "ok\n1..1\n", fails("0/0/0", "0 of 1")},
		{"no plan", "ok 1\n", fails("1/0/0", "no plan")},
		{"cut short", "1..3\nok 1\n", fails("1/0/0", "1 of 3")},
		{"beyond the plan", "1..1\nok 1\nok 2\n", fails("2/0/0", "2 tests reported where 1")},
		{"repeated", "1..2\nok 1\nok 1\n", fails("2/0/0", "twice")},
		{"gap", "1..2\nok 1\nok 3\n", fails("2/0/0", "result 2 is missing")},
		{"restart", "TAP version 14\n1..2\nok 1\nTAP version 14\n1..1\nok 1\n", fails("2/0/0", "1 of 2")},
		{"all todo", "1..1\nok 1 # TODO\n", fails("0/0/1", "skipped")},
		{"skip all", "1..0 # SKIP no board\n", fails("0/0/0", "no tests ran")},
		{"escaped directive", `1..1` + "\n" + `not ok 1 - a \# SKIP b`, fails("0/1/0", "a # SKIP b")},
		{"timeout", "1..1\nok 1 a # TIMEOUT 45 seconds\n", fails("0/1/0", "TIMEOUT")},
		{"child fails under ok", "1..1\n    1..1\n    not ok 1 - b\nok 1 - a\n", fails("0/1/0", "a/b")},
		{"parent fails alone", "1..1\n    1..1\n    ok 1 - b\nnot ok 1 - a\n", fails("1/1/0", ": a")},
		{"subtest cut short", "1..1\n    1..2\n    ok 1\nok 1 - a\n", fails("1/0/0", "in a, the run was cut short")},
		{"child fails under SKIP", "1..2\nok 1\n    not ok 1 - b\nok 2 - a # SKIP\n", fails("1/1/0", "a/b")},
		{"empty subtest", "1..1\n    1..0\nok 1 - a\n", fails("0/0/1", "skipped")},
		{"empty node suite", "ok 1 - a\n  ---\n  type: 'suite'\n  ...\n1..1\n", fails("0/0/1", "skipped")},
		{"node error", "not ok 1 - a\n  ---\n  error: |-\n    1 !== 2\n  code: 'X'\n  ...\n1..1\n", fails("0/1/0", "a (1 !== 2)")},
		{"kunit message", "1..1\n# a: EXPECTATION FAILED at a.c:3\nnot ok 1 a\n", fails("0/1/0", "FAILED at a.c:3")},
		{"bail out after the plan", "1..1\nok 1\nBail out! power\n", fails("1/0/0", "power")},
	})
}

func TestLimitsEndASuite(t *testing.T) {
	for name, line := range map[string]func(i int) string{
		"too many cases": func(int) string { return "ok - " + strings.Repeat("x", 1000) },
		"nest deeper":    func(i int) string { return strings.Repeat(" ", i+1) + "1..1" },
	} {
		suite, _ := judge.NewSuite("tap")
		suite.Line("TAP version 14")
		for i := 0; !suite.Line(line(i)); i++ {
			if i > 100_000 {
				t.Fatalf("%s: the suite does not end", name)
			}
		}
		if v := suite.Verdict(); v.Passed || !strings.Contains(v.Reason, name) {
			t.Errorf("%s: passed=%v, %s", name, v.Passed, v.Reason)
		}
	}
}

func TestNodeFileWithNoTests(t *testing.T) {
	run := func(name string) string {
		return "TAP version 13\nok 1 - " + name + "\n  ---\n  duration_ms: 5.1\n  ...\n1..1\n"
	}
	checkAll(t, "tap", []example{
		{"absolute", run("/my project/a.test.js"), fails("0/0/1", "skipped")},
		{"relative", run("test/a.mjs"), fails("0/0/1", "skipped")},
		{"a test about a file", run("test loads index.js"), passes("1/0/0")},
	})
}
