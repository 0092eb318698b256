package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/judge/judgetest"
)

const (
	pass = iota
	fail
	skip
)

// render writes a complete run whose tests have the given outcomes.
func render(format string, outcomes []int) string {
	var n [3]int
	var body string
	for i, outcome := range outcomes {
		n[outcome]++
		word := func(words ...string) string { return words[outcome] }
		body += map[string]string{
			"libtest": fmt.Sprintf("test t%d ... %s\n", i, word("ok", "FAILED", "ignored")),
			"go-test": goEvents(fmt.Sprint("run Test", i), fmt.Sprint(word("pass", "fail", "skip"), " Test", i)),
			"tap":     fmt.Sprintf("%s %d - t%s\n", word("ok", "not ok", "ok"), i+1, word("", "", " # SKIP")),
			"unity":   fmt.Sprintf("a.c:1:t%d:%s\n", i, word("PASS", "FAIL: no", "IGNORE")),
			"ztest":   fmt.Sprintf("START - t%d\n %s - t%[1]d in 0.1 seconds\n", i, word("PASS", "FAIL", "SKIP")),
			"junit":   fmt.Sprintf("<testcase name=\"t%d\">%s</testcase>\n", i, word("", "<failure/>", "<skipped/>")),
		}[format]
	}
	end := func(good, bad string) string { return []string{good, bad}[min(n[fail], 1)] }
	return map[string]string{
		"libtest": fmt.Sprintf("running %d tests\n%s", len(outcomes), body) + libtestResult(end("ok", "FAILED"), n[pass], n[fail], n[skip]),
		"go-test": goEvents("start") + body + goEvents(end("pass", "fail")),
		"tap":     fmt.Sprintf("1..%d\n%s", len(outcomes), body),
		"unity":   body + fmt.Sprintf("%d Tests %d Failures %d Ignored\n", len(outcomes), n[fail], n[skip]),
		"ztest":   "Running TESTSUITE s\n" + body + "PROJECT EXECUTION " + end("SUCCESSFUL", "FAILED") + "\n",
		"junit":   "<testsuite>\n" + body + "</testsuite>\n",
	}[format]
}

func TestAnyRunIsCountedAndOnlyAWholeOnePasses(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		format := rapid.SampledFrom(judge.TestFormats()).Draw(rt, "format")
		outcomes := rapid.SliceOfN(rapid.SampledFrom([]int{pass, pass, pass, skip, fail}), 0, 8).Draw(rt, "outcomes")
		var n [3]int
		for _, outcome := range outcomes {
			n[outcome]++
		}
		lines := slices.Collect(strings.Lines(render(format, outcomes)))
		chatter := rapid.SampledFrom([]string{"\n", "usb 1-1: new device\n", "okay\n", "[    1.0] booting\n", "µ\n"})
		for range 3 {
			lines = slices.Insert(lines, rapid.IntRange(0, len(lines)-1).Draw(rt, "at"), chatter.Draw(rt, "chatter"))
		}

		v := read(t, format, strings.Join(lines, ""), judge.Policy{})
		if want := (judge.Counts{Passed: n[pass], Failed: n[fail], Skipped: n[skip]}); v.Counts != want || v.Passed != (n[pass] > 0 && n[fail] == 0) {
			rt.Fatalf("passed=%v with %v (%s), want %v", v.Passed, v.Counts, v.Reason, want)
		}
		for end := range lines {
			if read(t, format, strings.Join(lines[:end], ""), judge.Policy{}).Passed {
				rt.Fatalf("the first %d lines pass", end)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		ztestGood, unityGood, ktapGood, libtestGood, goGood, junitGood, cbmcGood, cbmcJSON, kaniRFC,
		judgetest.KaniLog("p", holds, covered), judgetest.KaniExport("p", holds, nan),
		"not ok 1 - a\n  ---\n  error: |-\n    x\n  ...\n1..1\n", "a.c:1:1: error: x\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, format := range judge.Formats() {
			v := read(t, format, text, judge.Policy{})
			if v.Reason == "" || v.Passed && (v.Counts.Passed <= 0 || v.Counts.Failed != 0) {
				t.Errorf("%s: passed=%v with %v: %q", format, v.Passed, v.Counts, v.Reason)
			}
		}
		if _, err := (judge.Rejection{Diagnostics: []string{"x"}}).Judge(strings.NewReader(text)); err != nil {
			t.Error(err)
		}
	})
}
