package report

import (
	"strings"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Markdown sums a run up for a CI job's page, well within the 1 MiB that GitHub takes.
func Markdown(run *result.Run) string {
	var m markup.Markdown
	m.Put("## {} {}: {}\n\n", markup.ToneOf(run.Outcome).Symbol(), verdictOf(run), subjectOf(run))
	m.Put("_{}_\n\n", strings.Join(factsOf(run), " · "))
	if reason := ownReason(run); reason != "" {
		m.Block([]string{reason})
	}
	for _, note := range run.Notes {
		m.Put("Note: {}\n\n", note)
	}
	order := worstFirst(run)
	const mostFailures = 10
	explained, _ := markup.First(order, mostFailures)
	for _, i := range explained {
		if s := &run.Scenarios[i]; s.Cause != "" {
			m.Put("### {} {}\n\n", markup.ToneOf(s.Outcome).Symbol(), markup.Code(s.Name))
			m.Block(append([]string{s.Reason}, Details(s, true)...))
		}
	}
	putScenarioTable(&m, run, order)
	if run.Coverage != nil {
		m.Put("| Coverage | Hit | Of |\n|---|--:|--:|\n")
		for _, measure := range measuresOf(run.Coverage) {
			m.Put("| {} | {} | {} |\n", measure.name, measure.Hit, measure.Total)
		}
		m.Put("\n")
	}
	return m.String()
}

func putScenarioTable(m *markup.Markdown, run *result.Run, order []int) {
	const mostRows, mostUnfolded = 100, 15
	folded := len(order) > mostUnfolded
	if folded {
		m.Put("<details><summary>{}</summary>\n\n", markup.Count(len(order), "scenario"))
	}
	m.Put("| Outcome | Scenario | Board | Time | |\n|---|---|---|--:|---|\n")
	order, left := markup.First(order, mostRows)
	for _, i := range order {
		s := &run.Scenarios[i]
		m.Put("| {} {} | {} | {} | {} | {} |\n", markup.ToneOf(s.Outcome).Symbol(), markup.Word(s.Outcome),
			markup.Code(s.Name), targetOf(s), Duration(s.HostTime), markup.Code(remarkOn(s)))
	}
	m.Put("\n")
	if left > 0 {
		m.Put("And {} more, in {}.\n\n", markup.Number(left), markup.Code(HTMLFile))
	}
	if folded {
		m.Put("</details>\n\n")
	}
}

// remarkOn returns what a reader of a scenario's outcome must also know.
func remarkOn(s *result.Scenario) string {
	switch n := unallowed(s); {
	case s.Reason != "":
		reason, _, _ := strings.Cut(s.Reason, "\n")
		return markup.Shorten(reason, 160)
	case s.ByAdapter:
		return "the adapter's own verdict"
	case n > 0:
		return "warning: " + markup.Count(n, "unmodelled place")
	default:
		return ""
	}
}

// MarkdownRefusal is the summary of a command that ended before it had a result.
func MarkdownRefusal(command string, err error) string {
	var m markup.Markdown
	m.Put("## {} Failed: {} gave no result\n\n", markup.Bad.Symbol(), markup.Code(command))
	m.Block([]string{err.Error()})
	return m.String()
}
