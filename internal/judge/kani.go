package judge

import (
	"io"
	"slices"
	"strings"
)

// ReadKani reads Kani's regular text output, or either of its JSON exports.
func ReadKani(r io.Reader) (ProofRun, error) {
	text := decode(r)
	if opensWith(text, `{"`, "{}") {
		return readKaniJSON(text)
	}
	var k kaniText
	err := scan(text, k.line)
	k.finish()
	return k.run, err
}

type kaniText struct {
	run     ProofRun
	harness *Harness // the one being reported
	check   *Check   // the one being reported
	// multiline is set inside a description, which Kani does not escape.
	multiline  bool
	summarised bool // the harness's " ** F of N failed" line was seen
	unclosed   int  // harnesses since the last "Complete" line
}

var (
	kaniHarness  = pattern(`^(Thread \d+: )?Checking harness (.+)\.\.\.$`)
	kaniCheck    = pattern(`^Check \d+: (.+)$`)
	kaniChecks   = pattern(`^\*\* (\d+) of (\d+) failed`)
	kaniCovers   = pattern(`^\*\* (\d+) of (\d+) cover properties satisfied`)
	kaniComplete = pattern(`^Complete - (\d+) successfully verified harnesses, (\d+) failures, (\d+) total\.$`)
)

func (k *kaniText) line(raw string) {
	text := strings.TrimSpace(raw)
	if k.check != nil && k.field(raw, text) {
		return
	}
	k.endCheck()
	switch {
	case strings.Contains(text, "Checking harness "):
		k.begin(text)
	case strings.HasPrefix(text, "Complete - "):
		k.complete(text)
	case strings.HasPrefix(text, "error: Failed to match the following harness"):
		k.run.fail("Kani found no harness of that name; give its full path, such as proofs::name")
	case strings.HasPrefix(text, "error: ") || strings.HasPrefix(text, "error["):
		k.run.fail("Kani stopped with %s", text)
	case strings.HasPrefix(text, "No proof harnesses"):
		k.run.fail("no harness ran: Kani found none")
	case k.harness != nil:
		k.report(k.harness, text)
	case ignoredQuantifier(text):
		k.run.fail(quantifierProblem)
	}
}

func (k *kaniText) begin(text string) {
	m := kaniHarness().FindStringSubmatch(text)
	if m == nil {
		return
	}
	k.endHarness()
	if m[1] != "" {
		k.run.fail("harnesses ran in parallel, so their reports are mixed; run Kani without --jobs")
	}
	k.harness, k.summarised = &Harness{Name: clip(m[2])}, false
	k.unclosed++
}

// field reads a line of the open check, and reports whether it was one.
func (k *kaniText) field(raw, text string) bool {
	c := k.check
	key, value, _ := strings.Cut(text, ": ")
	switch {
	case key == "- Location":
		c.Location, c.Function, _ = strings.Cut(value, " in function ")
		k.multiline = false
	case k.multiline:
		k.multiline = !strings.HasSuffix(text, `"`)
		c.Description = extend(c.Description, strings.TrimSuffix(strings.TrimRight(raw, " \t"), `"`))
	case key == "- Status" && c.Status == "":
		c.Status = value
	case key == "- Description":
		value = strings.TrimPrefix(value, `"`)
		k.multiline = !strings.HasSuffix(value, `"`)
		c.Description = strings.TrimSuffix(value, `"`)
	default:
		return text == ""
	}
	return true
}

func (k *kaniText) report(h *Harness, text string) {
	switch {
	case strings.HasPrefix(text, "Check "):
		if m := kaniCheck().FindStringSubmatch(text); m != nil {
			_, class := splitPropertyID(m[1])
			k.check = &Check{ID: m[1], Class: class}
		}
	case strings.HasPrefix(text, "** "):
		k.totals(h, text)
	case strings.HasPrefix(text, "VERIFICATION:- "):
		verdict := strings.TrimPrefix(text, "VERIFICATION:- ")
		if h.Raw != "" {
			h.fail("the report has two verdicts")
		}
		h.Raw, h.ShouldPanic = RawFailure, strings.Contains(verdict, "(encountered ")
		if strings.HasPrefix(verdict, "SUCCESSFUL") {
			h.Raw = RawSuccess
		}
	case text == "VERIFICATION RESULT:":
		h.fail("terse output lists no checks; run Kani with --output-format regular")
	case strings.HasPrefix(text, "- Stub: "):
		h.fail("the proof was weakened: it replaces a function with a stub (%s)", strings.TrimPrefix(text, "- Stub: "))
	case strings.HasPrefix(text, "CBMC failed"):
		h.fail("%s", text)
	case strings.HasPrefix(text, "CBMC timed out"):
		h.Problem = "the solver timed out" // more exact than the "CBMC failed" before it
	case strings.HasPrefix(text, "CBMC appears to have run out of memory"):
		h.Problem = "the solver ran out of memory"
	case strings.HasPrefix(text, "[Kani] Running: `cbmc "):
		if flag := weakenedCBMC(text); flag != "" {
			h.fail("the proof was weakened: CBMC ran with %s", flag)
		}
	case ignoredQuantifier(text):
		h.fail(quantifierProblem)
	}
}

// weakenedCBMC finds an option in a --verbose log that Kani passes only when
// told to drop checks.
func weakenedCBMC(command string) string {
	words := strings.Fields(command)
	for _, flag := range []string{"--no-unwinding-assertions", "--no-bounds-check", "--no-pointer-check", "--no-div-by-zero-check", "--partial-loops", "--depth", "--no-assertions"} {
		if slices.Contains(words, flag) {
			return flag
		}
	}
	return ""
}

// totals reconciles Kani's counts with the checks that it listed.
func (k *kaniText) totals(h *Harness, text string) {
	if m := kaniChecks().FindStringSubmatch(text); m != nil {
		k.summarised = true
		if failed := countStatus(h.Checks, statusFailure); number(m[1]) != failed || number(m[2]) != len(h.Checks) {
			h.fail("the summary says %s of %s checks failed, and the report lists %d of %d", m[1], m[2], failed, len(h.Checks))
		}
	} else if m := kaniCovers().FindStringSubmatch(text); m != nil {
		if satisfied := countStatus(h.Covers, statusSatisfied); number(m[1]) != satisfied || number(m[2]) != len(h.Covers) {
			h.fail("the summary says %s of %s covers are satisfied, and the report lists %d of %d", m[1], m[2], satisfied, len(h.Covers))
		}
	}
}

func (k *kaniText) complete(text string) {
	m := kaniComplete().FindStringSubmatch(text)
	if m == nil {
		return
	}
	k.endHarness()
	failures := 0
	for _, h := range k.run.Harnesses[max(0, len(k.run.Harnesses)-k.unclosed):] {
		if h.Raw != RawSuccess {
			failures++
		}
	}
	if number(m[2]) != failures || number(m[3]) != k.unclosed {
		k.run.fail("Kani counts %s harnesses with %s failures, and the output reports %d with %d", m[3], m[2], k.unclosed, failures)
	}
	k.unclosed = 0
}

func (k *kaniText) endCheck() {
	if k.check != nil {
		k.run.recordKani(k.harness, *k.check)
	}
	k.check, k.multiline = nil, false
}

// recordKani adds a check. Kani tests only assertions for reachability.
func (r *ProofRun) recordKani(h *Harness, c Check) {
	c.mayBeVacuous = c.Class != classAssertion
	if c.Class != "code_coverage" {
		r.record(h, c)
	}
}

func (k *kaniText) endHarness() {
	if h := k.harness; h != nil && k.run.charge(len(h.Name)+len(h.Problem)) {
		if !k.summarised {
			h.fail("the report was cut short: it has no summary of its checks")
		}
		k.run.Harnesses = append(k.run.Harnesses, *h)
	}
	k.harness = nil
}

func (k *kaniText) finish() {
	k.endCheck()
	k.endHarness()
	if k.unclosed > 0 {
		k.run.fail(`the run was cut short: Kani's closing "Complete" line is missing`)
	}
}
