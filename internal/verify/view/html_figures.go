package view

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// putFigures writes coverage and memory use, side by side where there is room.
func (p page) putFigures() {
	p.Put(`<div class="columns">`)
	p.putPerGate("Coverage", func(g result.Gate) bool { return len(g.Coverage) > 0 }, p.putCoverage)
	p.putPerGate("Memory against budget", func(g result.Gate) bool { return len(g.Budgets) > 0 }, p.putBudgets)
	p.Put("</div>\n")
}

func (p page) putPerGate(title string, has func(result.Gate) bool, put func(*result.Gate)) {
	if !slices.ContainsFunc(p.r.Gates, has) {
		return
	}
	p.Put(`<section><h2>{}</h2>`, title)
	for i := range p.r.Gates {
		if g := &p.r.Gates[i]; has(*g) {
			p.Put(`<div class="card padded"><p class="quiet">Gate <a href="#{}">{}</a> {}</p>`, gateID(i), g.Name, g.Verdict())
			put(g)
			p.Put(`</div>`)
		}
	}
	p.Put(`</section>`)
}

func (p page) putCoverage(g *result.Gate) {
	for _, figures := range g.Coverage {
		area := cmp.Or(figures.Area, "total")
		if figures.Lines.Total == 0 {
			p.Put(`<div class="gauge warning"><b>{}</b><span class="state">{}</span></div>`, area, summary.Coverage(figures))
		}
		p.putCovered(area, "lines", figures.Lines)
		p.putCovered(area, "branches", figures.Branches)
		if len(figures.Misses) == 0 {
			continue
		}
		misses, left := markup.First(figures.Misses, mostEntries)
		p.Put(`<details class="fold"><summary>What was missed in {}</summary><ul>`, area)
		for _, miss := range misses {
			p.Put(`<li><code>{}</code>`, miss)
		}
		p.Put(`</ul>`)
		p.More(left, result.ReceiptFile)
		p.Put(`</details>`)
	}
	pages, _ := fs.Glob(os.DirFS(p.dir), path.Join("gates", g.Name, "*.html"))
	for _, name := range pages {
		p.Put(`<p><a href="{}">The source, line by line</a></p>`, markup.Link(name))
	}
}

func (p page) putCovered(area, what string, count result.CoverageCount) {
	if count.Total == 0 {
		return
	}
	p.Put(`<div class="gauge"><span><b>{}</b> {}</span><span>{} of {} <span class="quiet">· {}`,
		area, what, markup.Number(count.Hit), markup.Number(count.Total), markup.Percent(count.Hit, count.Total))
	if count.Required != "" {
		p.Put(`, needs {}`, count.Required)
	}
	p.Put(`</span></span>`)
	p.Meter(toneIf(count.Hit == count.Total, markup.Good), float64(count.Hit), float64(count.Total))
	p.Put(`</div>`)
}

func (p page) putBudgets(g *result.Gate) {
	for _, b := range g.Budgets {
		p.Put(`<div class="gauge"><b>{}</b><span>{} of {} bytes <span class="quiet">· {}</span></span>`, b.Name, markup.Number(b.Used), markup.Number(b.Limit), headroom(b))
		p.Meter(toneIf(b.Used > b.Limit, markup.Bad), float64(b.Used), float64(b.Limit))
		p.Put(`</div>`)
	}
}
