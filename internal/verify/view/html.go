// Package view shows a receipt as an HTML page and as Markdown.
package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// page is a receipt being written as HTML.
type page struct {
	*markup.Page
	r   *result.Receipt
	dir string
}

// WriteHTML writes a self-contained page for the receipt whose evidence is in dir.
func WriteHTML(w io.Writer, r *result.Receipt, dir string) error {
	verdict, about := verdictOf(r), subjectOf(r)
	p := page{markup.NewPage(w, verdict+": "+about+" · voln-vp", toneOf(r)), r, dir}
	p.Verdict(toneOf(r), verdict, about, factsOf(r)...)
	p.putFailures()
	p.putQualifications()
	if left := unselected(r); len(left) > 0 {
		p.Put(`<div class="notice neutral"><p>Not part of this run: {}.</p></div>`, strings.Join(left, ", "))
	}
	p.putTiles()
	p.putAreas()
	p.putFigures()
	p.putGates()
	p.putProvenance()
	p.Put(`<footer>{} Run {} · <a href="{}">{}</a></footer>`, summary.Limit, r.RunID, markup.Link(result.ReceiptFile), result.ReceiptFile)
	return p.Close()
}

func (p page) putFailures() {
	for _, problem := range p.r.Problems {
		p.Put(`<div class="notice bad"><p class="lead">{}</p></div>`, markup.Shorten(problem, longestReason))
	}
	for i := range p.r.Gates {
		if g := &p.r.Gates[i]; g.Outcome == result.Fail {
			reason, details, _ := strings.Cut(summary.Printable(g.Reason), "\n")
			p.Put(`<div class="notice bad"><p class="lead"><a href="#{}">{}</a>: {}</p>`, gateID(i), g.Name, markup.Shorten(reason, longestReason))
			// The details of several would push the others off the first screen; each gate has its own below.
			if details != "" && countGates(p.r, result.Fail) == 1 {
				p.Put("<pre>\n{}</pre>", markup.Shorten(details, longestReason))
			}
			p.Put("</div>\n")
		}
	}
	if p.r.Outcome != result.Pass && len(p.r.Problems)+countGates(p.r, result.Fail) == 0 {
		p.Put(`<div class="notice bad"><p class="lead">{}</p></div>`, markup.Shorten(p.r.Reason, longestReason))
	}
}

func (p page) putQualifications() {
	for i := range p.r.Gates {
		g := &p.r.Gates[i]
		for _, q := range g.Qualifications {
			p.Put(`<div class="notice warning"><p><b>Accepted failure in <a href="#{}">{}</a></b> <code>{}</code></p><p>{}</p></div>`,
				gateID(i), g.Name, q.Case, markup.Shorten(summary.Qualification(q), longestReason))
		}
	}
}

func (p page) putTiles() {
	passed := countGates(p.r, result.Pass)
	p.Put(`<nav class="tiles" aria-label="Totals"><a href="#gates" class="{}"><b>{} of {}</b>gates passed</a>`, toneIf(passed < len(p.r.Gates), markup.Bad), passed, len(p.r.Gates))
	claims, assumptions, gaps, states := 0, 0, 0, map[result.ClaimState]int{}
	for _, area := range p.r.Areas {
		claims, assumptions, gaps = claims+len(area.Claims), assumptions+len(area.Assumptions), gaps+len(area.Gaps)
		for _, claim := range area.Claims {
			states[claim.State]++
		}
	}
	if claims+assumptions+gaps > 0 {
		tone := toneIf(states[result.ClaimEstablished] < claims, markup.Warning)
		if states[result.ClaimFailed] > 0 {
			tone = markup.Bad
		}
		p.Put(`<a href="#claims" class="{}"><b>{} of {}</b>claims established</a>`, tone, states[result.ClaimEstablished], claims)
		p.Put(`<a href="#claims"><b>{}</b>taken for granted</a><a href="#claims"><b>{}</b>known not to be checked</a>`, markup.Count(assumptions, "assumption"), markup.Count(gaps, "gap"))
	}
	p.Put("</nav>\n")
}

func (p page) putAreas() {
	areas := telling(p.r.Areas)
	if len(areas) > 0 {
		p.Put(`<h2 id="claims">Claims <span>each with the evidence that must pass for it</span></h2>`)
	}
	for _, area := range areas {
		p.Put(`<section class="card padded"><h3>{} <span>{}</span></h3><ul class="rows">`, area.Name, area.Description)
		for _, claim := range area.Claims {
			p.putClaim(claim)
		}
		p.Put(`</ul><div class="columns">`)
		p.putList("Assumptions", area.Assumptions)
		p.putList("Gaps", area.Gaps)
		p.Put("</div></section>\n")
	}
}

func (p page) putClaim(claim result.Claim) {
	tone, state := claimTone(claim.State), claimWord(claim.State)
	p.Put(`<li class="{}">`, tone)
	p.Mark(tone, state)
	p.Put(`<div><p>{}</p><p class="quiet"><code>{}</code> · <span class="state">{}`, claim.Text, claim.ID, state)
	if claim.Reason != "" {
		p.Put(`: {}`, claim.Reason)
	}
	p.Put(`</span></p></div><div class="evidence">`)
	for _, evidence := range claim.Evidence {
		name, _, _ := strings.Cut(evidence, ":")
		if i := slices.IndexFunc(p.r.Gates, func(g result.Gate) bool { return g.Name == name }); i >= 0 {
			p.Put(`<a href="#{}"><code>{}</code></a>`, gateID(i), evidence)
		} else {
			p.Put(`<p class="quiet"><code>{}</code></p>`, evidence)
		}
	}
	p.Put("</div>\n")
}

func (p page) putList(title string, entries []string) {
	if len(entries) == 0 {
		return
	}
	p.Put(`<div><h3>{}</h3><ul class="bullets">`, title)
	for _, entry := range entries {
		p.Put(`<li>{}`, entry)
	}
	p.Put(`</ul></div>`)
}

func (p page) putProvenance() {
	r := p.r
	p.Put(`<h2>What was checked, and with what</h2><section class="card padded"><dl>`)
	p.CodeFact("source digest", r.Source.Digest)
	if git := r.Source.Git; git != nil {
		p.CodeFact("commit", git.Commit)
		p.Fact("branch", git.Branch)
		for _, submodule := range git.Submodules {
			p.CodeFact("submodule", submodule.Path+" "+submodule.Commit)
		}
	}
	drift, left := markup.First(r.Source.Drift, mostEntries)
	for _, change := range drift {
		p.Put(`<dt>drift<dd><code>{}</code> was {} during the run`, change.Path, change.Change)
	}
	p.More(left, result.ReceiptFile)
	p.CodeFact("withheld", markup.Shorten(strings.Join(r.Source.Withheld, " "), longestReason))
	p.CodeFact("links outside", markup.Shorten(strings.Join(r.Source.OutsideLinks, " "), longestReason))
	for _, lock := range r.Locks {
		p.CodeFact("lock", lock.Path+" "+lock.SHA256)
	}
	for _, tool := range r.Tools {
		p.Put(`<dt>{}<dd><code>{}</code> <b>{}</b>`, tool.Name, tool.Reported, tool.Reason)
	}
	p.Fact("verifier", fmt.Sprintf("voln-vp %s on %s/%s", r.Verifier.Version, r.Verifier.OS, r.Verifier.Arch))
	p.CodeFact("merged from", strings.Join(r.MergedFrom, " "))
	if r.Signer != nil {
		p.CodeFact("signed by key", r.Signer.KeyID)
	} else {
		p.Fact("signature", "none")
	}
	p.Put(`</dl><p class="quiet">This page proves nothing by itself. <code>voln-vp receipt check DIR</code> checks the directory that it lies in.</p></section>`)
}
