package view

import (
	"cmp"
	"strings"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// document is a receipt being written as Markdown.
type document struct {
	markup.Markdown
	r *result.Receipt
}

// Markdown sums a receipt up for a CI job's page.
func Markdown(r *result.Receipt) string {
	d := &document{r: r}
	d.Put("## {} {}: {}\n\n", toneOf(r).Symbol(), verdictOf(r), subjectOf(r))
	d.Put("_{}_\n\n", strings.Join(factsOf(r), " · "))
	d.putReservations()
	d.putGates()
	d.putFigures()
	for _, area := range telling(r.Areas) {
		d.putArea(area)
	}
	d.Put("_{}_\n", summary.Limit)
	return d.String()
}

// putReservations writes all that stands between the receipt and a plain pass.
func (d *document) putReservations() {
	if len(d.r.Problems) > 0 {
		d.Block(d.r.Problems)
	} else if d.r.Outcome != result.Pass && countGates(d.r, result.Fail) == 0 {
		d.Block([]string{d.r.Reason})
	}
	for i := range d.r.Gates {
		if g := &d.r.Gates[i]; g.Outcome == result.Fail || g.Qualified() {
			d.Block([]string{strings.TrimSpace(summary.Gate(g))})
		}
	}
	if left := unselected(d.r); len(left) > 0 {
		d.Put("Not part of this run: {}.\n\n", strings.Join(left, ", "))
	}
}

func (d *document) putGates() {
	d.Put("| Outcome | Gate | Time | |\n|---|---|--:|---|\n")
	for i := range d.r.Gates {
		g := &d.r.Gates[i]
		d.Put("| {} {} | {} | {} | {} |\n", gateTone(g).Symbol(), g.Verdict(), markup.Code(g.Name), duration(g.Seconds), markup.Code(gist(g)))
	}
	d.Put("\n")
}

func (d *document) putFigures() {
	for i := range d.r.Gates {
		g := &d.r.Gates[i]
		for _, figures := range g.Coverage {
			d.Put("- Coverage, {} ({}): {}\n", cmp.Or(figures.Area, "total"), markup.Code(g.Name), summary.Coverage(figures))
		}
		for _, b := range g.Budgets {
			d.Put("- Memory, {} ({}): {}, {}\n", b.Name, markup.Code(g.Name), summary.Budget(b), headroom(b))
		}
	}
	d.Put("\n")
}

func (d *document) putArea(area result.Area) {
	d.Put("### Area {}\n\n", markup.Code(area.Name))
	if len(area.Claims) > 0 {
		d.Put("| State | Claim | Evidence | |\n|---|---|---|---|\n")
		for _, claim := range area.Claims {
			d.Put("| {} {} | {} | {} | {} |\n", claimTone(claim.State).Symbol(), claimWord(claim.State), claim.Text, markup.Code(strings.Join(claim.Evidence, ", ")), claim.Reason)
		}
		d.Put("\n")
	}
	for _, assumption := range area.Assumptions {
		d.Put("- **Assumption:** {}\n", assumption)
	}
	for _, gap := range area.Gaps {
		d.Put("- **Gap:** {}\n", gap)
	}
	d.Put("\n")
}
