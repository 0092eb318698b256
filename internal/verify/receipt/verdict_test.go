package receipt

import (
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

func sampleGates() []result.Gate {
	return []result.Gate{
		{Name: "host", Outcome: result.Pass, Cases: []result.GateCase{
			{Name: "pid::nan", Outcome: result.Pass},
			{Name: "ignored", Outcome: result.Skip},
			{Name: "TestX", Suite: "a", Outcome: result.Pass},
			{Name: "TestX", Suite: "b", Outcome: result.Skip},
		}},
		{
			Name: "proof", Outcome: result.Pass,
			Cases:          []result.GateCase{{Name: "clean", Outcome: result.Pass}, {Name: "nan", Outcome: result.Pass}},
			Qualifications: []result.Qualification{{Case: "nan", Diagnostic: "NaN on addition", Reason: "it is rejected"}},
		},
		{Name: "broken", Outcome: result.Fail, Cases: []result.GateCase{{Name: "fine", Outcome: result.Pass}}},
		{Name: "blocked", Outcome: result.NotRun},
	}
}

func TestClaimStates(t *testing.T) {
	for evidence, want := range map[string]result.ClaimState{
		"host":                         result.ClaimEstablished,
		"host:pid::nan proof:clean":    result.ClaimEstablished,
		"host:a.TestX":                 result.ClaimEstablished,
		"proof":                        result.ClaimQualified,
		"host proof:nan":               result.ClaimQualified,
		"proof blocked:any":            result.ClaimNotRun,
		"unselected":                   result.ClaimNotRun,
		"":                             result.ClaimNotRun,
		"host:nan":                     result.ClaimFailed,
		"host:ignored":                 result.ClaimFailed,
		"host:TestX":                   result.ClaimFailed,
		"broken:fine":                  result.ClaimFailed,
		"unselected host:missing host": result.ClaimFailed,
	} {
		areas := []result.Area{{Claims: []result.Claim{{Evidence: strings.Fields(evidence)}}}}
		JudgeClaims(areas, &result.Receipt{Gates: sampleGates()})
		if got := areas[0].Claims[0]; got.State != want {
			t.Errorf("%q is %s (%s), want %s", evidence, got.State, got.Reason, want)
		}
	}
}

func TestConclude(t *testing.T) {
	gates := sampleGates()
	for name, r := range map[string]*result.Receipt{
		"no gate":          {},
		"a failed gate":    {Gates: gates[:3]},
		"a gate not run":   {Gates: gates[3:]},
		"a problem":        {Gates: gates[:1], Problems: []string{"drift"}},
		"an empty outcome": {Gates: []result.Gate{{Name: "a"}}},
	} {
		if Conclude(r); r.Outcome != result.Fail || r.ExitCode != 1 || r.Reason == "" {
			t.Errorf("%s: %s, exit %d", name, r.Outcome, r.ExitCode)
		}
	}
	r := &result.Receipt{Gates: gates[:2]}
	Conclude(r)
	if text := summary.Whole(r); r.Outcome != result.Pass || !r.Qualified || strings.Count(text, "passed with a qualification") != 2 || !strings.Contains(text, "NaN on addition") {
		t.Errorf("a qualified pass reads:\n%s", text)
	}
}
