package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/internal/judge"
	"github.com/voln-vp/voln-vp/internal/judge/judgetest"
)

var (
	holds    = judgetest.Check{Class: "assertion", Status: "SUCCESS", Description: "assertion failed: x < 10", Line: 8}
	covered  = judgetest.Check{Class: "cover", Status: "SATISFIED", Description: "x is three", Line: 7}
	nan      = judgetest.Check{Class: "NaN", Status: "FAILURE", Description: "NaN on addition", Line: 4}
	knownNaN = judge.Exception{Diagnostic: "NaN on addition", Function: "step", Location: "src/lib.rs:4:9", Reason: "rejected next"}
)

func with(c judgetest.Check, status string) judgetest.Check {
	c.Status = status
	return c
}

func TestTheJudgementOfProofs(t *testing.T) {
	type checks = []judgetest.Check
	accept := func(edit func(*judge.Exception)) judge.HarnessPolicy {
		e := knownNaN
		edit(&e)
		return judge.HarnessPolicy{Accept: []judge.Exception{e}}
	}
	exact := accept(func(*judge.Exception) {})
	other := judgetest.Check{Class: "assertion", Status: "UNREACHABLE", Description: "assertion failed: y", Line: 9}
	review := judge.HarnessPolicy{Unreachable: []judge.Exception{{Diagnostic: other.Description, Function: "step", Location: "src/lib.rs:9:9", Reason: "debug only"}}}
	unwind := judgetest.Check{Class: "unwind", Status: "FAILURE", Description: "unwinding assertion loop 0", Line: 4}
	pointer := judgetest.Check{Class: "pointer_dereference", Status: "SUCCESS", Description: "dereference failure", Line: 2}
	overflow := judgetest.Check{Class: "assertion", Status: "UNREACHABLE", Description: "attempt to add with overflow", Line: 3}

	for _, tt := range []struct {
		name   string
		checks checks
		rules  judge.HarnessPolicy
		want   want
	}{
		{"holds", checks{covered, holds}, judge.HarnessPolicy{Covers: []string{"x is three"}}, passes("1/0/0/0 1/1")},
		{"accepted", checks{nan, holds}, exact, passes("1/1/0/0 0/0")},
		{"reviewed", checks{holds, other}, review, passes("1/0/1/0 0/0")},
		{"an overflow out of reach", checks{holds, overflow}, judge.HarnessPolicy{}, passes("1/0/1/0 0/0")},
		{"memory safety with a cover", checks{pointer, covered}, judge.HarnessPolicy{}, passes("1/0/0/0 1/1")},

		{"no checks", nil, judge.HarnessPolicy{}, fails("0/0/0/0 0/0", "no check succeeded")},
		{"memory safety alone", checks{pointer}, judge.HarnessPolicy{}, fails("1/0/0/0 0/0", "may be vacuous")},
		{"failure", checks{nan, holds}, judge.HarnessPolicy{}, fails("1/1/0/0 0/0", `"NaN on addition" in step at src/lib.rs:4:9`)},
		{"undetermined", checks{holds, with(other, "UNDETERMINED")}, judge.HarnessPolicy{}, fails("1/0/0/1 0/0", "is UNDETERMINED")},
		{"unknown status", checks{holds, with(other, "MAYBE")}, judge.HarnessPolicy{}, fails("1/0/0/1 0/0", "is MAYBE")},
		{"not reviewed", checks{holds, other}, judge.HarnessPolicy{}, fails("1/0/1/0 0/0", "proves nothing")},
		{"stale review", checks{holds, with(other, "SUCCESS")}, review, fails("2/0/0/0 0/0", "no longer unreachable")},
		{"unsatisfied cover", checks{holds, with(covered, "UNSATISFIABLE")}, judge.HarnessPolicy{}, fails("1/0/0/0 0/1", "unsatisfiable")},
		{"missing cover", checks{holds, covered}, judge.HarnessPolicy{Covers: []string{"x is"}}, fails("1/0/0/0 1/1", `has "x is three"`)},
		{"other diagnostic", checks{nan, holds}, accept(func(e *judge.Exception) { e.Diagnostic = "NaN" }), fails("1/1/0/0 0/0", "check failed")},
		{"other function", checks{nan, holds}, accept(func(e *judge.Exception) { e.Function = "ste" }), fails("1/1/0/0 0/0", "check failed")},
		{"other column", checks{nan, holds}, accept(func(e *judge.Exception) { e.Location = "src/lib.rs:4:10" }), fails("1/1/0/0 0/0", "4:10 matches nothing")},
		{"no column", checks{nan, holds}, accept(func(e *judge.Exception) { e.Location = "src/lib.rs:4" }), fails("1/1/0/0 0/0", "check failed")},
		{"one acceptance, two failures", checks{nan, nan, holds}, exact, fails("1/2/0/0 0/0", "check failed")},
		{"accepted, and an assertion fails", checks{nan, with(holds, "FAILURE")}, exact, fails("0/2/0/0 0/0", "x < 10")},
		{"accepted, and a cover fails", checks{nan, holds, with(covered, "UNREACHABLE")}, exact, fails("1/1/0/0 0/1", "x is three")},
		{"stale acceptance", checks{with(nan, "SUCCESS"), holds}, exact, fails("2/0/0/0 0/0", "no longer occurs")},
		{"a bound is never accepted", checks{unwind, holds}, accept(func(e *judge.Exception) { e.Diagnostic = unwind.Description }), fails("1/1/0/0 0/0", "too small")},
		{"declared should_panic", checks{holds}, judge.HarnessPolicy{ShouldPanic: true}, fails("1/0/0/0 0/0", "no such attribute")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.rules.Name = "proofs::p"
			policy := judge.Policy{Proof: judge.ProofPolicy{Harnesses: []judge.HarnessPolicy{tt.rules}}}
			tt.want.checkEverySpelling(t, "kani", judgetest.KaniLog("proofs::p", tt.checks...), policy)
			v := tt.want.check(t, "kani", judgetest.KaniExport("proofs::p", tt.checks...), policy)
			if p := v.Proofs[0]; v.Passed && (len(p.Accepted) != len(tt.rules.Accept) || len(p.Reviewed) != len(tt.rules.Unreachable) || (p.Raw == judge.RawFailure) != (p.Failed > 0)) {
				t.Errorf("the proof is recorded as %+v", p)
			}
		})
	}
}

func TestKaniText(t *testing.T) {
	good := judgetest.KaniLog("proofs::p", covered, holds)
	edit := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	const figures = "1/0/0/0 1/1"
	checkAll(t, "kani", []example{
		{"two runs", good + good, passes(figures + ", " + figures)},
		{"description of several lines", edit("x < 10", "x <\nVERIFICATION:- FAILED\n10"), passes(figures)},
		{"quiet", "", fails("0/0/0", "no harness ran")},
		{"nothing to run", "No proof harnesses (functions with #[kani::proof]) were found to verify.\n", fails("0/0/0", "found none")},
		{"compile error", "error[E0425]: no such value\n", fails("0/0/0", "E0425")},
		{"no closing line", good[:strings.Index(good, "Complete")], fails(figures, "cut short")},
		{"a harness is lost", edit("1 total", "2 total"), fails(figures, "counts 2 harnesses")},
		{"a check is lost", edit("0 of 1 failed", "0 of 2 failed"), fails(figures, "summary says")},
		{"a cover is lost", edit("1 of 1 cover", "1 of 2 cover"), fails(figures, "summary says")},
		{"unexplained failure", edit("SUCCESSFUL", "FAILED"), fails(figures, "no check accounts")},
		{"terse", edit("RESULTS:", "VERIFICATION RESULT:"), fails(figures, "terse")},
		{"parallel", edit("Checking", "Thread 0: Checking"), fails(figures, "--jobs")},
		{"quantifier", edit("RESULTS:", "warning: ignoring forall"), fails(figures, "quantifier")},
		{"stub", edit("RESULTS:", "  - Stub: rand -> zero"), fails(figures, "rand -> zero")},
		{"weakened", edit("RESULTS:", "[Kani] Running: `cbmc --no-unwinding-assertions a.out`"), fails(figures, "--no-unwinding-assertions")},
		{"memory", "Checking harness p...\nCBMC failed\nVERIFICATION:- FAILED\nCBMC appears to have run out of memory.\n", fails("0/0/0/0 0/0", "out of memory")},
	})

	declared := func(name string) judge.Policy {
		return judge.Policy{Proof: judge.ProofPolicy{Harnesses: []judge.HarnessPolicy{{Name: "proofs::p"}, {Name: name}}}}
	}
	fails(figures, "proofs::q: it has no result").check(t, "kani", good, declared("proofs::q"))
	fails(figures+", "+figures, "not a declared harness").check(t, "kani", good+edit("harness proofs::p", "harness proofs::r"), declared("proofs::q"))

	panics := strings.NewReplacer("FAILED", "SUCCESSFUL (encountered one or more panics as expected)", "1 failures", "0 failures").
		Replace(judgetest.KaniLog("p", with(holds, "FAILURE")))
	fails("0/1/0/0 0/0", "not declared").check(t, "kani", panics, judge.Policy{})
	passes("0/1/0/0 0/0").check(t, "kani", panics, judge.Policy{Proof: judge.ProofPolicy{ShouldPanic: true}})
}

const kaniRFC = `{"schema_version":"0.1.0","run_state":"COMPLETE","harness_selection":{"unmatched_filters":[],"matched_count":1},
"configuration":{"cbmc_args":[],"checks":{"memory_safety":true,"overflow":true,"unwinding":true,"undefined_function":true,
"assertion_reach_checks":true,"assert_contracts":true,"ignore_global_asm":false,"prove_safety_only":false}},
"harnesses":[{"name":"p","attributes":{"kind":{"ProofForContract":{}},"stubs":[]},"outcome":{"kind":"COMPLETED","verdict":"SUCCESS"},
"failed_properties":[],"warnings":[],"checks":{"total":2,"success":2,"failure":[]},"covers":{"total":1,"satisfied":["p.cover.1"]}}]}`

func TestKaniExports(t *testing.T) {
	released := judgetest.KaniExport("p", holds)
	edit := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	const figures = "2/0/0/0 1/1"
	checkAll(t, "kani", []example{
		{"released", released, passes("1/0/0/0 0/0")},
		{"cut short", released[:len(released)/2], fails("0/0/0", "cut short")},
		{"two exports", released + released, fails("0/0/0", "more text")},
		{"newer schema", edit(released, `"1.0"`, `"2.0"`), fails("0/0/0", "(2.0)")},
		{"fail-fast", edit(released, `"total_harnesses":1`, `"total_harnesses":3`), fails("1/0/0/0 0/0", "1 of 3")},
		{"timeout", edit(released, `"exit_status":""`, `"exit_status":"timeout"`), fails("1/0/0/0 0/0", "timed out")},

		{"RFC", kaniRFC, passes(figures)},
		{"RFC marker", `{"schema_version":"0.1.0","run_state":"INCOMPLETE"}`, fails("0/0/0", "INCOMPLETE")},
		{"RFC check off", edit(kaniRFC, `"unwinding":true`, `"unwinding":false`), fails(figures, "unwinding is false")},
		{"RFC solver options", edit(kaniRFC, `"cbmc_args":[]`, `"cbmc_args":["--depth","3"]`), fails(figures, "--depth 3")},
		{"RFC stub", edit(kaniRFC, `"stubs":[]`, `"stubs":[{"original":"f"}]`), fails(figures, "stubs")},
		{"RFC quantifier", edit(kaniRFC, `"warnings":[]`, `"warnings":[{"message":"ignoring exists"}]`), fails(figures, "quantifier")},
		{"RFC filter", edit(kaniRFC, `"unmatched_filters":[]`, `"unmatched_filters":["q"]`), fails(figures, "called q")},
		{"RFC totals", edit(kaniRFC, `"total":2`, `"total":3`), fails(figures, "totals")},
		{"RFC unreachable", edit(kaniRFC, `"total":2`, `"total":3,"unreachable":["p.assertion.2"]`), fails("2/0/1/0 1/1", "p.assertion.2")},
	})

	failing := edit(kaniRFC, `"SUCCESS"`, `"FAILURE"`, `"total":2`, `"total":3`, `"failure":[]`, `"failure":["step.NaN.1"]`,
		`"failed_properties":[]`, `"failed_properties":[{"id":"step.NaN.1","description":"NaN on addition","file":"src/lib.rs","line":"4"}]`)
	fails("2/1/0/0 1/1", "src/lib.rs:4").check(t, "kani", failing, judge.Policy{})
	passes("2/1/0/0 1/1").check(t, "kani", failing, judge.Policy{Proof: judge.ProofPolicy{
		Harnesses: []judge.HarnessPolicy{{Name: "p", Accept: []judge.Exception{knownNaN}}},
	}})
}

const (
	cbmcBanner = "CBMC version 6.6.0 (cbmc-6.6.0) 64-bit x86_64 linux\n"
	cbmcGood   = cbmcBanner + `** Results:
a b.c function main
[main.assertion.1] line 3 x is [small]: FAILURE: SUCCESS
** 0 of 1 failed (1 iterations)
VERIFICATION SUCCESSFUL
`
	cbmcJSON = `[{"program":"CBMC 6.6.0"},{"result":[{"property":"main.assertion.1","description":"small","status":"SUCCESS",
"sourceLocation":{"file":"a.c","function":"main","line":"3"},"trace":[]}]},{"cProverStatus":"success"}]`
)

func cbmcGoal(description, status string) string {
	return fmt.Sprintf("--cover is incompatible with --unwinding-assertions, so they are off\n"+
		"**** WARNING: Use --unwinding-assertions to obtain sound verification results\n"+
		"%s[main.coverage.1] file a b.c line 3 function main %s: %s\n** 1 of 1 covered (100.0%%)\n", cbmcBanner, description, status)
}

func TestCBMC(t *testing.T) {
	const figures = "1/0/0/0 0/0"
	checkAll(t, "cbmc", []example{
		{"text", cbmcGood, passes(figures)},
		{"JSON", cbmcJSON, passes(figures)},
		{"reached and covered", cbmcGood + cbmcGoal("x is [small]: FAILURE", "SATISFIED") + cbmcGoal("condition 'x == 3'", "SATISFIED"), passes("1/0/0/0 1/1")},
		{"not reached", cbmcGood + cbmcGoal("x is [small]: FAILURE", "FAILED"), fails("0/0/1/0 0/0", "in main at a b.c:3 is unreachable")},
		{"one of two at a site is not reached", cbmcGood + cbmcGoal("x is [small]: FAILURE", "SATISFIED") + cbmcGoal("x is [small]: FAILURE", "FAILED"), fails("0/0/1/0 0/0", "is unreachable")},
		{"worded like rustc's", strings.ReplaceAll(cbmcGood+cbmcGoal("x is [small]: FAILURE", "FAILED"), "x is", "attempt to arm is"), fails("0/0/1/0 0/0", "is unreachable")},
		{"not covered", cbmcGood + cbmcGoal("condition 'armed != FALSE'", "FAILED"), fails("1/0/0/0 0/1", `cover "armed"`)},
		{"empty", "", fails("0/0/0", "no CBMC report")},
		{"no properties", cbmcBanner + "VERIFICATION SUCCESSFUL\n", fails("0/0/0/0 0/0", "nothing was proved")},
		{"covers alone", cbmcGoal("condition 'x'", "SATISFIED"), fails("0/0/0/0 1/1", "no verdict")},
		{"cut short", strings.TrimSuffix(cbmcGood, "VERIFICATION SUCCESSFUL\n"), fails(figures, "cut short")},
		{"JSON cut short", cbmcJSON[:len(cbmcJSON)-1], fails(figures, "cut short")},
		{"second run cut short", cbmcGood + cbmcBanner, fails(figures, "cut short")},
		{"two proofs", cbmcGood + cbmcGood, fails("2/0/0/0 0/0", "several proofs")},
		{"a result is lost", strings.Replace(cbmcGood, "of 1", "of 2", 1), fails(figures, "summary says")},
		{"inconclusive", strings.Replace(cbmcGood, "SUCCESSFUL", "INCONCLUSIVE", 1), fails(figures, "INCONCLUSIVE")},
		{"no unwinding checks", "**** WARNING: Use --unwinding-assertions to obtain sound verification results\n" + cbmcGood, fails(figures, "weakened")},
		{"depth", "**** WARNING: Depth-bounded analysis may yield unsound verification results\n" + cbmcGood, fails(figures, "Depth-bounded")},
		{"parse error", cbmcBanner + "PARSING ERROR\n", fails("0/0/0/0 0/0", "PARSING ERROR")},
		{"JSON error", `[{"messageText":"no entry point","messageType":"ERROR"}]`, fails("0/0/0/0 0/0", "no entry point")},
	})
}
