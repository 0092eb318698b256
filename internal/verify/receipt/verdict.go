package receipt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// ExitCode is the exit code of verify for a failure whose own would be code.
// Only a missing tool and an interruption stand out; the highest code of a run counts.
func ExitCode(cause result.Cause, code int) int {
	switch cause {
	case result.MissingTool:
		return result.ExitCode(&result.Error{Cause: cause})
	case result.Interrupted:
		return max(code, 1)
	default:
		return 1
	}
}

// Conclude gives a receipt's claims their states and the receipt its verdict.
// It passes only if it has a gate, every gate passed, and there is no problem and no failed claim.
func Conclude(r *result.Receipt) {
	JudgeClaims(r.Areas, r)
	reasons := slices.Clone(r.Problems)
	var skipped, qualified []string
	for i := range r.Gates {
		switch g := &r.Gates[i]; {
		case g.Outcome == result.Fail:
			reason, _, _ := strings.Cut(g.Reason, "\n")
			reasons, r.ExitCode = append(reasons, fmt.Sprintf("gate %s failed: %s", g.Name, reason)), max(r.ExitCode, ExitCode(g.Cause, 1))
		case g.Outcome != result.Pass:
			skipped = append(skipped, g.Name)
		case g.Qualified():
			qualified = append(qualified, g.Name)
		}
	}
	if len(skipped) > 0 {
		reasons = append(reasons, "not run: "+strings.Join(skipped, ", "))
	}
	if len(reasons) == 0 { // Otherwise claims fail for a reason that is given already.
		reasons = FailedClaims(r.Areas)
	}
	if len(r.Gates) == 0 {
		reasons = append(reasons, "no gate was run")
	}
	r.Completed, r.Qualified = true, len(qualified) > 0
	switch {
	case len(reasons) > 0:
		r.Outcome, r.ExitCode, r.Reason = result.Fail, max(r.ExitCode, 1), strings.Join(reasons, "; ")
	case r.Qualified:
		r.Outcome, r.ExitCode, r.Reason = result.Pass, 0, "passed with a qualification in "+strings.Join(qualified, ", ")
	default:
		r.Outcome, r.ExitCode, r.Reason = result.Pass, 0, ""
	}
}

// JudgeClaims gives each claim the state of its weakest evidence in r.
func JudgeClaims(areas []result.Area, r *result.Receipt) {
	weakestFirst := []result.ClaimState{result.ClaimFailed, result.ClaimNotRun, result.ClaimQualified, result.ClaimEstablished}
	for _, area := range areas {
		for i := range area.Claims {
			claim := &area.Claims[i]
			claim.State, claim.Reason = result.ClaimNotRun, "it has no evidence"
			for n, evidence := range claim.Evidence {
				if state, reason := judgeEvidence(evidence, r); n == 0 || slices.Index(weakestFirst, state) < slices.Index(weakestFirst, claim.State) {
					claim.State, claim.Reason = state, reason
				}
			}
		}
	}
}

func judgeEvidence(evidence string, r *result.Receipt) (result.ClaimState, string) {
	name, wanted, hasCase := strings.Cut(evidence, ":")
	g := r.Gate(name)
	switch {
	case g == nil || g.Outcome == result.NotRun:
		return result.ClaimNotRun, "gate " + name + " was not run"
	case g.Outcome != result.Pass:
		return result.ClaimFailed, "gate " + name + " failed"
	case len(r.Source.Drift) > 0:
		return result.ClaimFailed, "the source changed during the run"
	}
	var all, matched []string
	for _, c := range g.Cases {
		if all = append(all, c.Name); !hasCase || wanted != c.Name && wanted != c.Suite+"."+c.Name {
			continue
		}
		if c.Outcome != result.Pass {
			return result.ClaimFailed, fmt.Sprintf("%s did not pass: its outcome is %s", evidence, c.Outcome)
		}
		matched = append(matched, c.Name)
	}
	if hasCase && len(matched) == 0 {
		return result.ClaimFailed, fmt.Sprintf("gate %s has no case %q%s", name, wanted, textfile.Suggest(wanted, all))
	}
	for _, q := range g.Qualifications {
		if !hasCase || q.Case == "" || slices.Contains(matched, q.Case) {
			return result.ClaimQualified, fmt.Sprintf("%s passed with a qualification: %s", evidence, q.Reason)
		}
	}
	return result.ClaimEstablished, ""
}

// FailedClaims describes each claim whose state is failed.
func FailedClaims(areas []result.Area) []string {
	var failed []string
	for _, area := range areas {
		for _, claim := range area.Claims {
			if claim.State == result.ClaimFailed {
				failed = append(failed, fmt.Sprintf("claim %s failed: %s", claim.ID, claim.Reason))
			}
		}
	}
	return failed
}
