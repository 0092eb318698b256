// Package report holds the views of a result: terminal, JUnit, HTML and Markdown.
// Each is made from the one result, so they cannot disagree.
package report

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Terminal prints a run as it goes: a plain line for each verdict and, where
// Width is set, one progress line that is redrawn below them.
type Terminal struct {
	Out   io.Writer
	Width int // of a terminal that someone watches, or 0
	// ConsoleIsShown is set where the guest's output comes between our lines.
	ConsoleIsShown bool

	dir, lastDir          string
	total, done, failures int
	drawn                 bool
}

// Begin announces a run. dir is empty if it keeps no evidence of ours.
func (t *Terminal) Begin(run *result.Run, dir string) {
	t.dir, t.lastDir, t.total, t.done, t.failures = dir, "", len(run.Scenarios), 0, 0
	for _, note := range run.Notes {
		t.Note("Note: " + note)
	}
	if dir != "" {
		t.Note("Artifacts: " + dir)
	}
	shown := map[string]bool{"": true}
	for i := range run.Scenarios {
		if s := &run.Scenarios[i]; !shown[s.Handoff] && len(shown) <= mostHandoffs {
			shown[s.Handoff] = true
			t.Note(fmt.Sprintf("Hand-off on %s: %s", s.Board, s.Handoff))
		}
	}
}

const mostHandoffs = 4

// Note prints text above the progress line.
func (t *Terminal) Note(text string) {
	if t.drawn {
		fmt.Fprint(t.Out, "\r\x1b[K")
		t.drawn = false
	}
	fmt.Fprintln(t.Out, text)
}

// Start shows that a scenario has begun.
func (t *Terminal) Start(s *result.Scenario) { t.draw(s.Name) }

func (t *Terminal) draw(doing string) {
	if t.Width == 0 || t.ConsoleIsShown || t.done == t.total {
		return
	}
	line := []rune(fmt.Sprintf("[%d/%d, %d failed] %s", t.done, t.total, t.failures, console.Printable([]byte(doing))))
	fmt.Fprint(t.Out, "\r\x1b[K", string(line[:min(len(line), t.Width-1)]))
	t.drawn = true
}

// Finish prints a scenario's verdict.
func (t *Terminal) Finish(s *result.Scenario) {
	if t.done++; s.Outcome == result.Fail {
		t.failures++
	}
	if t.ConsoleIsShown {
		fmt.Fprintln(t.Out)
	}
	lines := []string{Label(s.Outcome) + ": " + Headline(s)}
	if s.Reason != "" {
		lines = append(lines, indent("  ", strings.Split(s.Reason, "\n"))...)
	}
	// The dependants of a failed prefix all carry its evidence, which is shown once.
	if s.Outcome != result.NotRun || s.Dir != t.lastDir {
		lines = append(lines, indent("  ", Details(s, !t.ConsoleIsShown))...)
		if s.Cause != "" && s.Dir != "" && s.Dir != "." {
			lines = append(lines, "  logs: "+filepath.Join(t.dir, s.Dir))
		}
	}
	t.lastDir = s.Dir
	for i, line := range lines {
		lines[i] = console.Printable([]byte(line))
	}
	t.Note(strings.Join(lines, "\n"))
	t.draw("")
}

// End prints the totals of a run that had several scenarios.
func (t *Terminal) End(run *result.Run) {
	if len(run.Scenarios) > 1 {
		t.Note(fmt.Sprintf("%s in %s", Totals(run), Duration(run.HostTime)))
	}
}

// Label is an outcome as it starts a line.
func Label(outcome result.Outcome) string {
	return strings.ToUpper(strings.ReplaceAll(string(outcome), "-", " "))
}

// Headline names a scenario and what it ran on.
func Headline(s *result.Scenario) string {
	facts := []string{s.Board + " on " + s.Backend}
	if s.ByAdapter {
		facts = append(facts, "the adapter's own verdict")
	}
	if s.Restored != nil {
		facts = append(facts, "restored from "+restoredFrom(s.Restored))
	}
	if s.HostTime > 0 {
		facts = append(facts, Duration(s.HostTime))
	}
	return s.Name + " (" + strings.Join(facts, ", ") + ")"
}

// Details are the lines that explain a verdict beyond its reason.
func Details(s *result.Scenario, withConsole bool) []string {
	const mostCases = 10
	var lines, failed []string
	counts := map[result.Outcome]int{}
	for _, step := range s.Steps {
		for _, c := range step.Cases {
			if counts[c.Outcome]++; c.Outcome == result.Fail && len(failed) < mostCases {
				failed = append(failed, strings.TrimSuffix("failed case "+c.Name+": "+c.Message, ": "))
			}
		}
	}
	if len(counts) > 0 {
		lines = append(failed, fmt.Sprintf("cases: %d passed, %d failed, %d skipped", counts[result.Pass], counts[result.Fail], counts[result.Skip]))
	}
	lines = append(lines, warnings(s)...)
	if s.Cause == "" {
		return lines
	}
	lines = append(lines, fmt.Sprintf("at fault: the %s (%s)", s.Party, s.Cause))
	for _, frame := range s.Frames {
		lines = append(lines, frame.Address+" is in "+frame.Function)
	}
	switch {
	case !withConsole:
	case len(s.ConsoleTail) > 0:
		lines = append(append(lines, "the console ends:"), indent("| ", s.ConsoleTail)...)
	case s.Party == result.Guest && !s.ByAdapter:
		lines = append(lines, "the console is empty; is the image built for "+s.Architecture+", and for this board's console?")
	}
	return lines
}

// warnings tells of the unmodelled accesses that nothing allows.
func warnings(s *result.Scenario) []string {
	const most = 8
	var lines []string
	for _, access := range s.Unmodelled {
		if access.AllowedBy == "" && s.Cause != result.UnmodelledAccess {
			lines = append(lines, "warning: unmodelled "+access.String())
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("warning: and %d more unmodelled places; see %s", len(lines)-most, result.RunFile))
	}
	return lines
}

// Totals counts a run's scenarios by outcome.
func Totals(run *result.Run) string {
	totals := fmt.Sprintf("%d passed, %d failed", run.Count(result.Pass), run.Count(result.Fail))
	if n := run.Count(result.NotRun); n > 0 {
		totals += fmt.Sprintf(", %d not run", n)
	}
	return totals
}

// Duration rounds a time to about three digits.
func Duration(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit).String()
}

func indent(prefix string, lines []string) []string {
	indented := make([]string, len(lines))
	for i, line := range lines {
		indented[i] = prefix + line
	}
	return indented
}
