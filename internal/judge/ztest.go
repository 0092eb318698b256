package judge

import (
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// ztest reads Zephyr's test framework. Cases are called SUITE.TEST.
type ztest struct {
	ledger
	suite   string
	running string // the test that has started and has no result yet
	failure string // the running test's failed assertion
	started bool
	closed  bool
}

// None of these is anchored at the left: a test's own output may share the line.
var (
	ztestSuite  = pattern(`Running (?:TESTSUITE|test suite) (\S+)`)
	ztestStart  = pattern(`START - (\S+)`)
	ztestResult = pattern(`(PASS|FAIL|SKIP|FLAKY) - (\S+)( in \d+[.,]\d+ seconds)?`)
	ztestFailed = pattern(`(?:TESTSUITE|Test suite) (\S+) failed`)
)

func (z *ztest) Line(text string) bool {
	switch text = strings.TrimSpace(trimTimestamp(text)); {
	case strings.Contains(text, "PROJECT EXECUTION SUCCESSFUL"):
		z.close()
	case strings.Contains(text, "PROJECT EXECUTION FAILED"):
		z.close()
		z.fail("ztest reported PROJECT EXECUTION FAILED")
	case strings.Contains(text, "Running ") && z.beginSuite(text):
	case strings.Contains(text, "START - ") && z.beginTest(text):
	case strings.Contains(text, " - ") && z.endTest(text):
	case z.running != "" && (z.failure != "" || strings.Contains(text, "Assertion failed at")):
		z.failure = extend(z.failure, text)
	case strings.Contains(text, " failed") && (strings.Contains(text, "TESTSUITE ") || strings.Contains(text, "Test suite ")):
		if m := ztestFailed().FindStringSubmatch(text); m != nil {
			z.fail("suite %s failed", m[1])
		}
	}
	return z.closed || z.full()
}

func (z *ztest) Begun() bool { return z.started }

func (z *ztest) beginSuite(text string) bool {
	m := ztestSuite().FindStringSubmatch(text)
	if m != nil {
		z.abandon()
		z.suite, z.started, z.closed = clip(m[1]), true, false
	}
	return m != nil
}

func (z *ztest) beginTest(text string) bool {
	m := ztestStart().FindStringSubmatch(text)
	if m != nil {
		z.abandon()
		z.running, z.started, z.closed = clip(m[1]), true, false
	}
	return m != nil
}

func (z *ztest) endTest(text string) bool {
	var m []string
	if slices.ContainsFunc([]string{"PASS - ", "FAIL - ", "SKIP - ", "FLAKY - "}, func(mark string) bool { return strings.Contains(text, mark) }) {
		m = ztestResult().FindStringSubmatch(text) // too slow for every line of a chatty test
	}
	if m == nil {
		return false
	}
	status, name, timed := m[1], m[2], m[3] != ""
	bad := status == "FAIL" || status == "FLAKY"
	switch {
	case name == z.running:
		outcome, message := result.Pass, ""
		if bad {
			outcome, message = result.Fail, z.failure
		} else if status == "SKIP" {
			outcome = result.Skip
		}
		z.addIn(z.suite, name, outcome, message)
		z.running, z.failure = "", ""
	case timed && bad:
		z.addIn(z.suite, name, result.Fail, "")
	case bad && (strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "SUITE ")):
		// The summary repeats results, so it adds no case; but it may not disagree.
		z.fail("ztest's summary reports: %s", text)
	default:
		return false
	}
	return true
}

// abandon fails a test that something else has followed before its result.
func (z *ztest) abandon() {
	if z.running != "" {
		z.explain(z.addIn(z.suite, z.running, result.Fail, neverFinished), z.failure)
	}
	z.running, z.failure = "", ""
}

func (z *ztest) close() {
	z.abandon()
	z.closed = true
}

func (z *ztest) Verdict() Verdict {
	const cutShort = "the run was cut short: no PROJECT EXECUTION line closes it"
	switch {
	case z.closed:
		return z.verdict("")
	case !z.started:
		return z.verdict("no tests ran: no ztest suite started")
	case z.running != "":
		return z.verdict(cutShort, qualify(z.suite, z.running))
	}
	return z.verdict(cutShort)
}
