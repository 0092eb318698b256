// Package judge turns the output of test runners, Miri and provers into strict
// verdicts. Output passes only if it is complete, agrees with its own totals,
// and shows that something was checked. The package starts no process.
package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// Verdict is the judgement of one tool's output.
type Verdict struct {
	Passed bool `json:"passed"`
	// Reason names the first cause of a failure, or sums up a pass.
	Reason string `json:"reason"`
	// Counts includes cases that terse output counts but does not name.
	Counts Counts        `json:"counts"`
	Cases  []result.Case `json:"cases"`
	// Proofs has a prover's figures for each harness that it reported.
	Proofs []Proof `json:"proofs,omitempty"`
}

// Counts is the number of cases with each outcome.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
}

func (c Counts) total() int { return c.Passed + c.Failed + c.Skipped }

func (c Counts) plus(d Counts) Counts {
	return Counts{c.Passed + d.Passed, c.Failed + d.Failed, c.Skipped + d.Skipped}
}

func count(cases []result.Case) (c Counts) {
	for _, one := range cases {
		switch one.Outcome {
		case result.Pass:
			c.Passed++
		case result.Skip:
			c.Skipped++
		default:
			c.Failed++
		}
	}
	return c
}

// Find returns the cases called name. If none has exactly that name, it returns
// those that have it after a package, class or suite: "TestNext" and
// "ring.TestNext" both find "example.com/ring.TestNext".
func Find(cases []result.Case, name string) []result.Case {
	var exact, qualified []result.Case
	for _, c := range cases {
		switch prefix, ok := strings.CutSuffix(c.Name, name); {
		case !ok:
		case prefix == "":
			exact = append(exact, c)
		case strings.HasSuffix(prefix, "."), strings.HasSuffix(prefix, "/"):
			qualified = append(qualified, c)
		}
	}
	if exact != nil {
		return exact
	}
	return qualified
}

// Require fails a passing verdict unless each named case ran and passed.
func (v Verdict) Require(names ...string) Verdict {
	for _, name := range names {
		found := Find(v.Cases, name)
		switch {
		case len(found) == 0 && v.Counts.total() > len(v.Cases):
			return v.Failing("required case %q was not seen: the output counts cases without naming them; turn off its quiet mode, and let it capture output", name)
		case len(found) == 0:
			return v.Failing("required case %q did not run", name)
		case count(found).Passed < len(found):
			return v.Failing("required case %q was skipped", name)
		}
	}
	return v
}

// Failing returns v as a failure. One that has failed already keeps its reason.
func (v Verdict) Failing(format string, args ...any) Verdict {
	if v.Passed {
		v.Passed, v.Reason = false, fmt.Sprintf(format, args...)
	}
	return v
}

const (
	// maxText bounds one name or message.
	maxText = 1 << 10
	// maxLedger bounds the memory that the cases of one output take.
	maxLedger = 64 << 20
	// caseOverhead is what a case costs beyond its text.
	caseOverhead = 64
)

// ledger collects what a reader has seen, and gives the verdict that all test
// formats share.
type ledger struct {
	cases   []result.Case
	unnamed Counts
	problem string // the first fault that belongs to no case
	size    int
}

// add records a case and returns its index, or -1 once the ledger is full.
func (l *ledger) add(name string, outcome result.Outcome, message string) int {
	name, message = clip(name), clip(message)
	if !l.charge(len(name) + len(message) + caseOverhead) {
		return -1
	}
	l.cases = append(l.cases, result.Case{Name: name, Outcome: outcome, Message: message})
	return len(l.cases) - 1
}

// addIn is add for a case of a package, class or suite, which may be unnamed.
func (l *ledger) addIn(suite, name string, outcome result.Outcome, message string) int {
	i := l.add(qualify(suite, name), outcome, message)
	if i >= 0 && strings.HasPrefix(l.cases[i].Name, suite+".") {
		l.cases[i].Suite = l.cases[i].Name[:len(suite)]
	}
	return i
}

func qualify(suite, name string) string {
	if suite == "" {
		return name
	}
	return suite + "." + name
}

// explain appends text to the message of the case at index i, if there is one.
func (l *ledger) explain(i int, text string) {
	if text = strings.TrimSpace(text); i < 0 || text == "" {
		return
	}
	if c := &l.cases[i]; len(c.Message) < maxText && l.charge(min(len(text), maxText)) {
		c.Message = extend(c.Message, text)
	}
}

// charge accounts for n more bytes and reports whether they fit.
func (l *ledger) charge(n int) bool {
	if l.size += n; l.full() {
		l.fail("the output has too many cases: their names and messages pass the limit of %d MiB; split the run", maxLedger>>20)
	}
	return !l.full()
}

func (l *ledger) full() bool { return l.size > maxLedger }

func (l *ledger) fail(format string, args ...any) {
	if l.problem == "" {
		l.problem = clip(fmt.Sprintf(format, args...))
	}
}

// verdict judges what was seen so far. unfinished says why the output is not
// complete, if it is not, and running holds the cases that have no result yet.
func (l *ledger) verdict(unfinished string, running ...string) Verdict {
	cases := slices.Clone(l.cases)
	for _, name := range running {
		cases = append(cases, result.Case{Name: name, Outcome: result.Fail, Message: neverFinished})
	}
	v := Verdict{Cases: cases, Counts: count(cases).plus(l.unnamed)}

	var reasons []string
	if v.Counts.Failed > 0 {
		reasons = append(reasons, describeFailures(cases, v.Counts))
	}
	if l.problem != "" {
		reasons = append(reasons, l.problem)
	} else if unfinished != "" {
		reasons = append(reasons, unfinished)
	}
	switch {
	case reasons != nil:
		v.Reason = strings.Join(reasons, "; ")
	case v.Counts.total() == 0:
		v.Reason = "no tests ran"
	case v.Counts.Passed == 0:
		v.Reason = fmt.Sprintf("no test passed: all %d were skipped", v.Counts.Skipped)
	default:
		v.Passed, v.Reason = true, v.Counts.String()
	}
	return v
}

const neverFinished = "started and never finished"

func describeFailures(cases []result.Case, counts Counts) string {
	text := fmt.Sprintf("%d of %d tests failed", counts.Failed, counts.total())
	for _, c := range cases {
		if c.Outcome != result.Fail {
			continue
		}
		if counts.Failed > 1 {
			text += ", first"
		}
		text += ": " + c.Name
		if c.Message != "" {
			text += " (" + clipTo(strings.Join(strings.Fields(c.Message), " "), 240) + ")"
		}
		break
	}
	return text
}

// extend adds a line to a message, up to maxText.
func extend(message, line string) string {
	switch {
	case message == "":
		return clip(line)
	case len(message) >= maxText:
		return message
	}
	return clip(message + "\n" + line)
}

// clip bounds text, and copies it so that it does not keep its line alive.
func clip(text string) string { return clipTo(text, maxText) }

func clipTo(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.Clone(strings.ToValidUTF8(text, "?"))
}

// Join returns the verdict on several outputs, all of which must pass.
func Join(verdicts ...Verdict) Verdict {
	all := Verdict{Passed: true}
	if len(verdicts) == 0 {
		return all.Failing("no tests ran")
	}
	for _, v := range verdicts {
		all.Counts, all.Cases = all.Counts.plus(v.Counts), append(all.Cases, v.Cases...)
		if !v.Passed {
			all = all.Failing("%s", v.Reason)
		}
	}
	if all.Passed {
		all.Reason = all.Counts.String()
	}
	return all
}
