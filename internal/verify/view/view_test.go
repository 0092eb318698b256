package view

import (
	"io"
	"testing"

	"github.com/voln-vp/voln-vp/internal/markup/markuptest"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/testenv"
)

func qualified() *result.Receipt {
	return &result.Receipt{
		Outcome: result.Pass, Qualified: true, Selection: result.Selection{Names: []string{"default"}},
		Profiles: map[string][]string{"all": {"proof", "image", "kani"}},
		Gates: []result.Gate{
			{Name: "proof", Outcome: result.Pass, Qualifications: []result.Qualification{{Diagnostic: "overflow", Reason: "it is rejected next"}}},
			{
				Name: "image", Outcome: result.Pass, Budgets: []result.Budget{{Name: "flash", Used: 1024, Limit: 4096}},
				Coverage: []result.CoverageFigures{{Lines: result.CoverageCount{Hit: 2071, Total: 2072, Required: "99%"}, Misses: []string{"pid.c:41"}}, {Area: "boot"}},
				Commands: []result.GateCommand{{Args: []string{"make"}, Stdout: "out.log", Stderr: "err.log"}},
			},
		},
		Areas: []result.Area{{
			Name: "core", Assumptions: []string{"Gains are finite."}, Gaps: []string{"It never flew."},
			Claims: []result.Claim{
				{Text: "It fits.", Evidence: []string{"image:budget:flash"}, State: result.ClaimEstablished},
				{Text: "It is bounded.", Evidence: []string{"proof"}, State: result.ClaimQualified},
				{Text: "It is proved.", Evidence: []string{"kani"}, State: result.ClaimNotRun},
			},
		}},
	}
}

func pageOf(t *testing.T, r *result.Receipt, dir string) string {
	t.Helper()
	return markuptest.Page(t, func(w io.Writer) error { return WriteHTML(w, r, dir) })
}

func TestAQualifiedPassSaysWhatItLacks(t *testing.T) {
	r := qualified()
	markuptest.WantInOrder(t, pageOf(t, r, t.TempDir()),
		`verdict warning`, "<h1>Passed with a qualification", "overflow: it is rejected next", "Not part of this run: kani.", "<b>1 of 3</b>claims established",
		"It fits.", `<a href="#gate2"><code>image:budget:flash`, "It is bounded.", "qualified", "It is proved.", "not run", "Gains are finite.", "It never flew.",
		"2,071 of 2,072", "99.9%, needs 99%<", "pid.c:41", "<b>boot</b>", "unavailable", "1,024 of 4,096 bytes", "3,072 free", "width:25.00%", "no certification")
	markuptest.WantInOrder(t, Markdown(r),
		"## ⚠️ Passed with a qualification: verify default", "overflow: it is rejected next", "Not part of this run: kani.",
		"2071 of 2072 lines", "1024 of 4096 bytes, 3,072 free", "| ➖ not run | It is proved.", "**Assumption:** Gains", "**Gap:** It never flew.", "no certification")
}

func TestEachKindOfFailureComesFirst(t *testing.T) {
	for reason, spoil := range map[string]func(*result.Receipt){
		"source drift":      func(r *result.Receipt) { r.Problems = []string{"source drift"} },
		"claim fits failed": func(r *result.Receipt) { r.Reason = "claim fits failed" },
		"flash is too full": func(r *result.Receipt) { r.Gates[1].Outcome, r.Gates[1].Reason = result.Fail, "flash is too full" },
	} {
		r := qualified()
		r.Outcome = result.Fail
		spoil(r)
		markuptest.WantInOrder(t, pageOf(t, r, t.TempDir()), "<h1>Failed", reason, "<nav")
		markuptest.WantInOrder(t, Markdown(r), "## ❌ Failed", reason, "| Outcome")
	}
}

func TestAFailedGateShowsItsLogAndItsExcess(t *testing.T) {
	r, dir := qualified(), t.TempDir()
	r.Gates[1].Outcome, r.Gates[1].Budgets[0].Used = result.Fail, 5000
	testenv.Write(t, dir, "err.log", "\x1b[31merror\x1b[0m: region overflowed\n")
	markuptest.WantInOrder(t, pageOf(t, r, dir), "904 over", `meter bad"><span style="width:100.00%`, `href="./err.log"`, "error: region overflowed")
}

func TestEveryTextOfAReceiptStaysText(t *testing.T) {
	r := qualified()
	r.Gates[1].Outcome = result.Fail
	markuptest.Spoil(r)
	markuptest.WantText(t, pageOf(t, r, t.TempDir()))
}
