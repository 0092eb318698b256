package report

import (
	"fmt"
	"io"
	"time"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
)

// The sizes of a page past which further scenarios get less room, so that any page opens at once.
const (
	excerptsUpTo = 1500 << 10 // past it, no console and no plots
	stepsUpTo    = 3 << 20    // past it, only the verdict and a link
)

// WriteHTML writes a self-contained page for the run whose evidence is in dir.
func WriteHTML(w io.Writer, run *result.Run, dir string) error {
	tone, verdict, about := markup.ToneOf(run.Outcome), verdictOf(run), subjectOf(run)
	p := markup.NewPage(w, verdict+": "+about+" · voln-vp", tone)
	p.Verdict(tone, verdict, about, factsOf(run)...)
	if len(run.Scenarios) > 1 {
		putShares(p, run)
	}
	if reason := ownReason(run); reason != "" {
		p.Put(`<div class="notice {}"><p class="lead">{}</p></div>`, tone, reason)
	}
	for _, note := range run.Notes {
		p.Put(`<div class="notice neutral"><p>{}</p></div>`, note)
	}
	if run.Coverage != nil {
		putCoverage(p, run.Coverage)
	}

	const fewScenarios = 8
	if len(run.Scenarios) > fewScenarios {
		p.Put(`<div class="filter" role="search" hidden><input type="search" aria-label="Filter scenarios" placeholder="Filter by name, board, tag, outcome or reason"><output></output>` +
			`<span><kbd>/</kbd> filter &nbsp; <kbd>j</kbd> <kbd>k</kbd> move &nbsp; <kbd>Enter</kbd> open</span></div>`)
	}
	p.Put(`<section class="card" aria-label="Scenarios">`)
	// Of several failures none is unfolded, so that the first screen has the reason for each.
	unfoldFirst := len(run.Scenarios) == 1 || run.Count(result.Fail) == 1
	for place, i := range worstFirst(run) {
		view := scenarioView{Page: p, Scenario: &run.Scenarios[i], id: fmt.Sprint("s", i+1), runDir: dir}
		view.put(unfoldFirst && place == 0)
	}
	p.Put(`</section><footer>Run {} · voln-vp {} · <a href="{}">{}</a></footer>`, run.RunID, run.Version, markup.Link(result.RunFile), result.RunFile)
	return p.Close()
}

// byUrgency is the order in which views show outcomes.
var byUrgency = [...]result.Outcome{result.Fail, result.NotRun, result.Pass}

// worstFirst returns the indexes of a run's scenarios by urgency, and then as listed.
func worstFirst(run *result.Run) []int {
	order := make([]int, 0, len(run.Scenarios))
	for _, outcome := range byUrgency {
		for i := range run.Scenarios {
			if run.Scenarios[i].Outcome == outcome {
				order = append(order, i)
			}
		}
	}
	return order
}

func verdictOf(run *result.Run) string {
	switch run.Outcome {
	case result.Pass:
		return "Passed"
	case result.NotRun:
		return "Not checked"
	default:
		return "Failed"
	}
}

// subjectOf names a run's one scenario, or counts its many.
func subjectOf(run *result.Run) string {
	all, failed, notRun := markup.Count(len(run.Scenarios), "scenario"), run.Count(result.Fail), run.Count(result.NotRun)
	switch {
	case len(run.Scenarios) == 1:
		return run.Scenarios[0].Name
	case failed+notRun == 0:
		return all
	case notRun == 0:
		return markup.Number(failed) + " of " + all
	case failed == 0:
		return markup.Number(notRun) + " of " + all + " did not run"
	default:
		return markup.Number(failed) + " of " + all + ", and " + markup.Number(notRun) + " did not run"
	}
}

func factsOf(run *result.Run) []string {
	facts := []string{"voln-vp " + run.Verb, Date(run.Started), Duration(run.HostTime)}
	if run.Shard != nil {
		facts = append(facts, fmt.Sprintf("shard %d of %d", run.Shard.Index, run.Shard.Count))
	}
	return facts
}

// Date spells the moment at which a run began.
func Date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// ownReason returns a run's reason unless it is that of a scenario, as an interruption's is not.
func ownReason(run *result.Run) string {
	for i := range run.Scenarios {
		if s := &run.Scenarios[i]; s.Outcome != result.Pass && (run.Reason == s.Reason || run.Reason == s.Name+": "+s.Reason) {
			return ""
		}
	}
	return run.Reason
}

func putShares(p *markup.Page, run *result.Run) {
	p.Put(`<div class="shares">`)
	for _, outcome := range byUrgency {
		if n := run.Count(outcome); n > 0 {
			p.Put(`<span class="{}" style="flex:{}" title="{} {}"></span>`, markup.ToneOf(outcome), n, n, markup.Word(outcome))
		}
	}
	p.Put(`</div>`)
}

// measure is a figure of a run's coverage.
type measure struct {
	name string
	result.Tally
}

func measuresOf(c *result.RunCoverage) []measure {
	return []measure{{"lines", c.Lines}, {"functions", c.Functions}, {"object branches", c.ObjectBranches}}
}

func putCoverage(p *markup.Page, c *result.RunCoverage) {
	p.Put(`<div class="tiles">`)
	for _, m := range measuresOf(c) {
		p.Put(`<a href="{}"><b>{} of {}</b>{} covered</a>`, markup.Link(result.CoveragePage), markup.Number(m.Hit), markup.Number(m.Total), m.name)
	}
	p.Put(`</div>`)
	for _, note := range c.Notes {
		p.Put(`<p class="quiet">{}</p>`, note)
	}
}
