package judge

import (
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// unity reads the Unity framework for C, with or without its fixture extension,
// whose cases are called GROUP.NAME.
type unity struct {
	ledger
	first    int    // index of the first case since the last footer
	running  string // a verbose fixture's test that has no result yet
	dots     bool   // a fixture that is not verbose names only its failures
	moreRuns bool   // the fixture has announced another repetition
	started  bool
	closed   bool
}

var (
	// INFO is listed so that the text of a message is never read as a result.
	unityResult  = pattern(`:(\d+):(\w*(?:\(.*?\))?):(PASS|FAIL|IGNORE|INFO)(?::(.*)| \(\d+ ms\)|$)`)
	unityFixture = pattern(`^(IGNORE_)?TEST\((\w+), (\w+)\)`)
	unityPass    = pattern(` ?PASS(?: \(\d+ ms\))?$`)
	unityRun     = pattern(`^Unity test run (\d+) of (\d+)$`)
	unityFooter  = pattern(`^(\d+) Tests (\d+) Failures (\d+) Ignored$`)
)

func (u *unity) Line(text string) bool {
	text = strings.TrimSpace(trimTimestamp(text))
	if m := unityFooter().FindStringSubmatch(text); m != nil {
		u.footer(number(m[1]), number(m[2]), number(m[3]))
	} else if m := unityRun().FindStringSubmatch(text); m != nil {
		if u.running != "" || len(u.cases) > u.first || u.dots {
			u.fail("a run was cut short: another began before its footer")
		}
		u.started, u.closed = true, false
		u.dots, u.moreRuns = true, number(m[1]) < number(m[2])
	} else {
		u.test(text)
	}
	return u.closed || u.full()
}

// Begun is always true, since Unity prints nothing before its first test.
func (*unity) Begun() bool { return true }

func (u *unity) test(text string) {
	if m := unityFixture().FindStringSubmatch(text); m != nil {
		u.abandon()
		u.started, u.closed, u.dots = true, false, false
		u.running = clip(m[2] + "." + m[3])
		if m[1] != "" {
			u.record("", result.Skip, "")
			return
		}
	}
	var m []string
	if strings.Contains(text, ":PASS") || strings.Contains(text, ":FAIL") || strings.Contains(text, ":IGNORE") {
		m = unityResult().FindStringSubmatch(text)
	}
	switch {
	case m == nil:
		if u.running != "" && unityPass().MatchString(text) {
			u.record("", result.Pass, "")
		}
	case m[3] == "PASS":
		u.record(m[2], result.Pass, "")
	case m[3] == "IGNORE":
		u.record(m[2], result.Skip, strings.TrimSpace(m[4]))
	case m[3] == "FAIL":
		u.record(m[2], result.Fail, strings.TrimSuffix("line "+m[1]+":"+m[4], ":"))
	}
}

func (u *unity) record(name string, outcome result.Outcome, message string) {
	if u.running != "" {
		name = u.running
	} else if m := unityFixture().FindStringSubmatch(name); m != nil {
		name = m[2] + "." + m[3]
	}
	u.add(name, outcome, message)
	u.running, u.started, u.closed = "", true, false
}

func (u *unity) abandon() {
	if u.running != "" {
		u.record("", result.Fail, neverFinished)
	}
}

// footer reconciles Unity's totals with the results printed since the last one.
func (u *unity) footer(tests, failures, ignored int) {
	u.abandon()
	said := Counts{Passed: tests - failures - ignored, Failed: failures, Skipped: ignored}
	seen := count(u.cases[u.first:])
	switch {
	case said == seen:
	case u.dots && said.Failed == seen.Failed && said.Passed >= seen.Passed && said.Skipped >= seen.Skipped:
		u.unnamed = u.unnamed.plus(Counts{Passed: said.Passed - seen.Passed, Skipped: said.Skipped - seen.Skipped})
	default:
		u.fail("Unity's footer (%v) disagrees with the results above it (%v)", said, seen)
	}
	u.first, u.dots = len(u.cases), false
	u.started, u.closed = true, !u.moreRuns
}

func (u *unity) Verdict() Verdict {
	const cutShort = `the run was cut short: Unity's "N Tests N Failures N Ignored" footer is missing`
	switch {
	case u.closed:
		return u.verdict("")
	case !u.started:
		return u.verdict("no tests ran: there is no Unity output")
	case u.running != "":
		return u.verdict(cutShort, u.running)
	}
	return u.verdict(cutShort)
}
