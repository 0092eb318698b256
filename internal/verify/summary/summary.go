// Package summary puts a receipt, and a run that is under way, into words for a terminal.
package summary

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Limit is said wherever claims are, since a list of them invites more belief than it earns.
const Limit = "A receipt records what these checks observed. It is no certification."

// Printable removes the control characters by which a tool's output could drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi().ReplaceAllString(text, ""))
}

// Verdict is a receipt's outcome in words.
func Verdict(r *result.Receipt) string {
	switch {
	case r.Outcome != result.Pass:
		return "failed"
	case r.Qualified:
		return "passed with a qualification"
	default:
		return "passed"
	}
}

// Qualification words an accepted failure.
func Qualification(q result.Qualification) string {
	text := q.Diagnostic
	if q.Function != "" {
		text += " in " + q.Function
	}
	if q.Location != "" {
		text += " at " + q.Location
	}
	return text + ": " + q.Reason
}

// Coverage words an area's figures, as counts, which no rounding flatters.
func Coverage(c result.CoverageFigures) string {
	if c.Lines.Total == 0 {
		return "unavailable"
	}
	text := fmt.Sprintf("%d of %d lines", c.Lines.Hit, c.Lines.Total)
	if c.Branches.Total > 0 {
		text += fmt.Sprintf(", %d of %d branches", c.Branches.Hit, c.Branches.Total)
	}
	if c.ObjectBranches.Total > 0 {
		text += fmt.Sprintf(", %d of %d object-code branches", c.ObjectBranches.Hit, c.ObjectBranches.Total)
	}
	return text
}

// Budget words the use of a memory region.
func Budget(b result.Budget) string { return fmt.Sprintf("%d of %d bytes", b.Used, b.Limit) }

// Gate returns the lines that tell how a gate ended.
func Gate(g *result.Gate) string {
	var text strings.Builder
	reason, details, _ := strings.Cut(g.Reason, "\n")
	switch {
	case g.Outcome == result.NotRun:
		fmt.Fprintf(&text, "NOT RUN: %s: %s\n", g.Name, reason)
	case g.Outcome != result.Pass:
		fmt.Fprintf(&text, "FAIL: %s (%.1fs): %s\n", g.Name, g.Seconds, reason)
	case g.Qualified():
		fmt.Fprintf(&text, "PASS: %s (%.1fs): %s\n", g.Name, g.Seconds, strings.TrimSuffix(g.Verdict()+"; "+g.Summary, "; "))
	default:
		fmt.Fprintln(&text, strings.TrimSuffix(fmt.Sprintf("PASS: %s (%.1fs): %s", g.Name, g.Seconds, g.Summary), ": "))
	}
	for line := range strings.Lines(details) {
		fmt.Fprintln(&text, "    "+strings.TrimSuffix(line, "\n"))
	}
	if g.Outcome == result.Fail && len(g.Commands) == 1 {
		fmt.Fprintf(&text, "    logs: %s, %s\n", g.Commands[0].Stdout, g.Commands[0].Stderr)
	} else if g.Outcome == result.Fail && len(g.Commands) > 1 { // Any of them may be the one that failed.
		fmt.Fprintf(&text, "    logs: %s/\n", path.Dir(g.Commands[0].Stdout))
	}
	for _, q := range g.Qualifications {
		fmt.Fprintf(&text, "    accepted: %s\n", strings.TrimPrefix(q.Case+": "+Qualification(q), ": "))
	}
	for _, artifact := range g.Artifacts {
		if artifact.NotRebuilt {
			fmt.Fprintf(&text, "    not rebuilt: %s\n", artifact.Path)
		}
	}
	return Printable(text.String())
}

// Areas lists areas with their claims, assumptions and gaps, and with their packages if asked.
func Areas(areas []result.Area, withPackages bool) string {
	var text strings.Builder
	for _, area := range areas {
		if !withPackages && len(area.Claims)+len(area.Assumptions)+len(area.Gaps) == 0 {
			continue
		}
		fmt.Fprintln(&text, strings.TrimSuffix("Area "+area.Name+": "+area.Description, ": "))
		if withPackages {
			text.WriteString(Packages(area.Packages))
		}
		for _, claim := range area.Claims {
			state := strings.ReplaceAll(string(claim.State), "-", " ")
			fmt.Fprintf(&text, "  claim %s: %s\n", strings.TrimSuffix(claim.ID+" ("+state+")", " ()"), claim.Text)
			if withPackages {
				fmt.Fprintf(&text, "    evidence: %s\n", strings.Join(claim.Evidence, ", "))
			}
			if claim.Reason != "" {
				fmt.Fprintf(&text, "    %s\n", claim.Reason)
			}
		}
		for _, assumption := range area.Assumptions {
			fmt.Fprintf(&text, "  assumption: %s\n", assumption)
		}
		for _, gap := range area.Gaps {
			fmt.Fprintf(&text, "  gap: %s\n", gap)
		}
	}
	if text.Len() > 0 {
		fmt.Fprintln(&text, Limit)
	}
	return Printable(text.String())
}

// Packages lists packages, one a line.
func Packages(packages []result.Package) string {
	var text strings.Builder
	for _, p := range packages {
		if p.Name == p.Dir {
			fmt.Fprintf(&text, "  package %s (%s)\n", p.Name, p.Kind)
		} else {
			fmt.Fprintf(&text, "  package %s (%s, in %s)\n", p.Name, p.Kind, p.Dir)
		}
	}
	return Printable(text.String())
}

// Source says in one line which source a receipt is about.
func Source(s *result.Source) string {
	where := "outside Git"
	if git := s.Git; git != nil {
		if where = fmt.Sprintf("commit %.12s", git.Commit); git.Commit == "" {
			where = "no commit yet"
		} else if git.Dirty {
			where += fmt.Sprintf(" with %d modified and %d untracked", git.Modified, git.Untracked)
		}
	}
	if s.Digest == "" {
		return "Source: not recorded\n"
	}
	files := markup.Count(s.Files, "file")
	if len(s.Withheld) > 0 {
		files += fmt.Sprintf(" (%d not copied, for holding a credential or the value of a secret variable)", len(s.Withheld))
	}
	return Printable(fmt.Sprintf("Source: %s, %s, digest %.16s\n", files, where, s.Digest))
}

// Ending is what follows the gates: the areas, the source, any problems and the verdict.
func Ending(r *result.Receipt) string {
	var text strings.Builder
	text.WriteString(Areas(r.Areas, false) + Source(&r.Source))
	passed := 0
	for i := range r.Gates {
		if r.Gates[i].Outcome == result.Pass {
			passed++
		}
	}
	what := strings.Join(r.Selection.Names, ", ")
	if shard := r.Selection.Shard; shard != nil {
		what += fmt.Sprintf(", shard %d of %d", shard.Index, shard.Count)
	}
	label := "PASS"
	if r.Outcome != result.Pass {
		label = "FAIL"
	}
	line := fmt.Sprintf("%s: %s: %d of %s passed in %.1fs; %s", label, what, passed, markup.Count(len(r.Gates), "gate"), r.Seconds, r.Reason)
	fmt.Fprintln(&text, strings.TrimSuffix(line, "; "))
	return Printable(text.String())
}

// Whole tells all of a receipt: its tools, its gates and its ending.
func Whole(r *result.Receipt) string {
	var text strings.Builder
	for _, tool := range r.Tools {
		text.WriteString(Printable(fmt.Sprintf("Tool %s: %s\n", tool.Name, cmp.Or(tool.Reason, tool.Reported))))
	}
	return text.String() + Gates(r) + Ending(r)
}

// Gates tells how each gate of a receipt ended.
func Gates(r *result.Receipt) string {
	var text strings.Builder
	for i := range r.Gates {
		text.WriteString(Gate(&r.Gates[i]))
	}
	return text.String()
}
