package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// ProofPolicy is what a project declares about its proofs.
type ProofPolicy struct {
	// Harnesses must each have a result. If there are any, no other may have one.
	Harnesses []HarnessPolicy
	// Covers must each be satisfied in some harness.
	Covers []string
	// ShouldPanic is for harnesses that are not declared.
	ShouldPanic bool
}

// HarnessPolicy is what a project declares about one harness.
type HarnessPolicy struct {
	Name string `toml:"name"`
	// Covers are the descriptions of covers that must exist and be satisfied.
	Covers      []string `toml:"covers"`
	ShouldPanic bool     `toml:"should_panic"`
	// Accept lists known failures. Each must match one failed check.
	Accept []Exception `toml:"accept"`
	// Unreachable lists reviewed checks. Each must match one that is never reached.
	Unreachable []Exception `toml:"unreachable"`
}

// Exception picks out one check, and says why its status is tolerated.
type Exception struct {
	Diagnostic string `toml:"diagnostic" json:"diagnostic"`
	Function   string `toml:"function"   json:"function"`
	Location   string `toml:"location"   json:"location"`
	Reason     string `toml:"reason"     json:"reason"`
}

func (e Exception) String() string {
	return Check{Description: e.Diagnostic, Function: e.Function, Location: e.Location}.String()
}

func (e Exception) matches(c Check) bool {
	// One of Kani's exports has no columns, and so cannot disagree about one.
	column, onLine := strings.CutPrefix(e.Location, c.Location+":")
	columnless := onLine && !endsInColumn().MatchString(c.Location) && strings.Trim(column, "0123456789") == ""
	return e.Diagnostic == c.Description && e.Function == c.Function && (e.Location == c.Location || columnless)
}

var endsInColumn = pattern(`:\d+:\d+$|^$`)

// Proof is the judgement of one harness.
type Proof struct {
	Harness string `json:"harness"`
	// Raw stays Failure for a proof that passes with an accepted diagnostic.
	Raw         RawVerdict `json:"raw_verdict"`
	Succeeded   int        `json:"succeeded"`
	Failed      int        `json:"failed"`
	Unreachable int        `json:"unreachable"`
	// Undecided counts the checks with any other status.
	Undecided       int `json:"undecided"`
	Covers          int `json:"covers"`
	CoversSatisfied int `json:"covers_satisfied"`
	// Accepted are the known failures that qualify the pass.
	Accepted []Exception `json:"accepted,omitempty"`
	// Reviewed are the unreachable checks that the project has explained.
	Reviewed []Exception `json:"reviewed_unreachable,omitempty"`
	// ReachUnknown is set when the output cannot show that any check was reached.
	ReachUnknown bool `json:"reach_unknown,omitempty"`
}

// Judge applies the one judgement that Kani and CBMC share.
func (r *ProofRun) Judge(policy ProofPolicy) Verdict {
	var v Verdict
	var covers []Check
	for i := range r.Harnesses {
		h := &r.Harnesses[i]
		rules, declared := policy.of(h.Name)
		proof, problem := h.judge(rules)
		if !declared {
			problem = "it is not a declared harness"
		}
		c := result.Case{Name: proof.Harness, Outcome: result.Pass}
		if problem != "" {
			c.Outcome, c.Message, proof.Accepted = result.Fail, clip(problem), nil
		}
		v.Cases, v.Proofs, covers = append(v.Cases, c), append(v.Proofs, proof), append(covers, h.Covers...)
	}
	for _, declared := range policy.Harnesses {
		if !slices.ContainsFunc(r.Harnesses, func(h Harness) bool { return h.Name == declared.Name }) {
			v.Cases = append(v.Cases, result.Case{Name: declared.Name, Outcome: result.Fail, Message: "it has no result"})
		}
	}
	v.Counts = count(v.Cases)

	var reasons []string
	if i := slices.IndexFunc(v.Cases, func(c result.Case) bool { return c.Outcome == result.Fail }); i >= 0 {
		reasons = append(reasons, v.Cases[i].Name+": "+v.Cases[i].Message)
	}
	if r.Problem != "" {
		reasons = append(reasons, r.Problem)
	}
	v.Reason = strings.Join(reasons, "; ")
	if len(v.Cases) == 0 {
		v.Reason = cmp.Or(v.Reason, "no harness ran")
	}
	if v.Reason = cmp.Or(v.Reason, missingCover(covers, policy.Covers)); v.Reason == "" {
		v.Passed, v.Reason = true, SummariseProofs(v.Proofs)
	}
	return v
}

func (p ProofPolicy) of(name string) (rules HarnessPolicy, declared bool) {
	if i := slices.IndexFunc(p.Harnesses, func(h HarnessPolicy) bool { return h.Name == name }); i >= 0 {
		return p.Harnesses[i], true
	}
	return HarnessPolicy{ShouldPanic: p.ShouldPanic}, len(p.Harnesses) == 0
}

// SummariseProofs says in a few words what the proofs checked.
func SummariseProofs(proofs []Proof) string {
	var succeeded, covers, satisfied, accepted int
	for _, p := range proofs {
		succeeded, accepted = succeeded+p.Succeeded, accepted+len(p.Accepted)
		covers, satisfied = covers+p.Covers, satisfied+p.CoversSatisfied
	}
	text := fmt.Sprintf("harnesses: %d, checks that hold: %d, covers satisfied: %d of %d", len(proofs), succeeded, satisfied, covers)
	if accepted > 0 {
		text += fmt.Sprintf(", accepted failures: %d", accepted)
	}
	return text
}

// judge returns the harness's figures, and why it fails if it does. Causes come
// in the order in which they are best fixed.
func (h *Harness) judge(rules HarnessPolicy) (Proof, string) {
	p := Proof{
		Harness: cmp.Or(h.Name, "proof"), Raw: h.Raw, ReachUnknown: h.ReachUnknown,
		Succeeded:   countStatus(h.Checks, statusSuccess) + h.Unlisted,
		Failed:      countStatus(h.Checks, statusFailure),
		Unreachable: countStatus(h.Checks, statusUnreachable),
		Covers:      len(h.Covers), CoversSatisfied: countStatus(h.Covers, statusSatisfied),
	}
	p.Undecided = len(h.Checks) + h.Unlisted - p.Succeeded - p.Failed - p.Unreachable

	accept, review := &exceptions{unused: slices.Clone(rules.Accept)}, &exceptions{unused: slices.Clone(rules.Unreachable)}
	failure, unreached := h.failure(accept), h.unreached(review)
	p.Accepted, p.Reviewed = accept.used, review.used
	if failure != "" {
		failure += accept.stale("; the accepted failure %v matches nothing")
	}
	return p, cmp.Or(
		h.Problem,
		h.inconclusive(),
		h.panicMismatch(rules.ShouldPanic, p.Failed),
		failure,
		h.undecided(),
		h.rawMismatch(p.Failed),
		unreached,
		missingCover(h.Covers, rules.Covers),
		h.vacuous(p),
		accept.stale("the accepted failure %v no longer occurs; remove it or correct it"),
		review.stale("%v is no longer unreachable; remove it or correct it"),
	)
}

// exceptions hands out each exception once, so that one never hides two checks.
type exceptions struct{ unused, used []Exception }

func (e *exceptions) take(c Check) bool {
	i := slices.IndexFunc(e.unused, func(x Exception) bool { return x.matches(c) })
	if i >= 0 {
		e.used = append(e.used, e.unused[i])
		e.unused = slices.Delete(e.unused, i, i+1)
	}
	return i >= 0
}

func (e *exceptions) stale(format string) string {
	if len(e.unused) == 0 {
		return ""
	}
	return fmt.Sprintf(format, e.unused[0])
}

func (h *Harness) inconclusive() string {
	for _, c := range h.Checks {
		if c.Status == statusFailure && c.inconclusive() != "" {
			return fmt.Sprintf("%s: %v", c.inconclusive(), c)
		}
	}
	return ""
}

func (h *Harness) panicMismatch(declared bool, failed int) string {
	switch {
	case h.ShouldPanic && !declared:
		return "it is a should_panic harness, which any panic satisfies, and is not declared as one"
	case declared && !h.ShouldPanic:
		return "it is declared should_panic, and the harness has no such attribute"
	case h.ShouldPanic && failed == 0:
		return "it should panic and does not"
	}
	return ""
}

func (h *Harness) failure(accept *exceptions) string {
	var failed []Check
	for _, c := range h.Checks {
		expectedPanic := h.ShouldPanic && c.Class == classAssertion
		if c.Status == statusFailure && !expectedPanic && !accept.take(c) {
			failed = append(failed, c)
		}
	}
	switch len(failed) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("check failed: %v", failed[0])
	}
	return fmt.Sprintf("%d checks failed: %v, then %v", len(failed), failed[0], failed[1])
}

func (h *Harness) undecided() string {
	for _, c := range h.Checks {
		if c.Status != statusSuccess && c.Status != statusFailure && c.Status != statusUnreachable {
			return fmt.Sprintf("check %v is %s", c, cmp.Or(c.Status, "without a status"))
		}
	}
	return ""
}

// rawMismatch catches a verdict that the listed checks do not account for.
func (h *Harness) rawMismatch(failed int) string {
	switch {
	case h.Raw == "":
		return "the report was cut short: it has no verdict"
	case h.Raw == RawFailure && (failed == 0 || h.ShouldPanic && !h.failedBeyondPanics()):
		return "the prover reports a failure that no check accounts for"
	case h.Raw == RawSuccess && failed > 0 && !h.ShouldPanic:
		return "the prover reports success although a check failed"
	}
	return ""
}

func (h *Harness) failedBeyondPanics() bool {
	return slices.ContainsFunc(h.Checks, func(c Check) bool { return c.Status == statusFailure && c.Class != classAssertion })
}

// unreached names the first assertion or cover that is out of reach and not reviewed.
func (h *Harness) unreached(review *exceptions) (problem string) {
	for _, c := range h.Checks {
		if c.Status == statusUnreachable && !review.take(c) && c.handWritten() && problem == "" {
			problem = fmt.Sprintf("assertion %v is unreachable, so it proves nothing", c)
		}
	}
	for _, c := range h.Covers {
		impossible := c.Status == statusUnreachable || c.Status == statusUnsatisfiable
		if c.Status != statusSatisfied && (!impossible || !review.take(c)) && problem == "" {
			problem = fmt.Sprintf("cover %v is %s", c, strings.ToLower(c.Status))
		}
	}
	return problem
}

// vacuous demands evidence that the harness's assumptions leave something to check.
func (h *Harness) vacuous(p Proof) string {
	reached := h.Unlisted > 0 || slices.ContainsFunc(h.Checks, func(c Check) bool {
		return c.Status == statusSuccess && (!c.mayBeVacuous || p.CoversSatisfied > 0)
	})
	switch {
	case reached || h.ShouldPanic:
		return ""
	case p.Succeeded == 0:
		return "no check succeeded, so nothing was proved"
	}
	return "no assertion succeeded and no cover is satisfied, so the proof may be vacuous; add one of them"
}

// missingCover names the first required cover that is not among those satisfied.
func missingCover(covers []Check, required []string) string {
	for _, name := range required {
		named := slices.DeleteFunc(slices.Clone(covers), func(c Check) bool { return c.Description != name && c.ID != name })
		switch {
		case len(named) == 0:
			var known []string
			for _, c := range covers[:min(len(covers), 8)] {
				known = append(known, fmt.Sprintf("%q", cmp.Or(c.Description, c.ID)))
			}
			return fmt.Sprintf("required cover %q is missing; the report has %s", name, cmp.Or(strings.Join(known, ", "), "no covers"))
		case countStatus(named, statusSatisfied) == 0:
			return fmt.Sprintf("required cover %q is %s", name, strings.ToLower(named[0].Status))
		}
	}
	return ""
}
