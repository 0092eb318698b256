package coverage

import (
	"io"
	"slices"
	"strconv"

	"github.com/voln-vp/voln-vp/internal/markup"
)

// pageStyle is what the page needs beyond the style of every report.
const pageStyle = `<style>
table { width: 100%; border-collapse: collapse; }
.figures :is(th, td) { padding: .35rem 1rem; text-align: right; }
.figures tr + tr { border-top: 1px solid var(--rule); }
.figures :is(th, td):first-child { text-align: left; }
.legend span { padding: .1rem .5rem; border-radius: 4px; }
.source { font: 12.5px/1.55 var(--mono); tab-size: 4; }
.source td { padding: 0 .6rem; vertical-align: top; white-space: pre-wrap; }
.source td:nth-child(-n+2) { width: 1%; color: var(--quiet); text-align: right; white-space: nowrap; user-select: none; }
.source :is(.good, .warning, .bad), .legend span { background: color-mix(in srgb, var(--tone) 18%, var(--card)); }
.remark { color: var(--warning); font-style: italic; }
.item { content-visibility: auto; }
</style>
`

// WriteHTML writes the figures and the annotated source as one page that needs no other file.
func (r *Report) WriteHTML(w io.Writer, tree Tree) error {
	tone := r.tone()
	if len(r.Problems) > 0 {
		tone = markup.Bad
	}
	page := markup.NewPage(w, "Coverage: lines "+r.Lines.String(), tone)
	page.Put(pageStyle)
	page.Verdict(tone, "Coverage", r.String(), markup.Count(len(r.Files), "file"))
	for _, problem := range r.Problems {
		page.Put(`<div class="notice bad"><p>{}</p></div>`, problem)
	}
	for _, remark := range r.Remarks() {
		page.Put(`<div class="notice neutral"><p>{}</p></div>`, remark)
	}
	r.putFigures(page)
	page.Put(`<h2>Source</h2><p class="legend"><span class="good">ran</span> <span class="warning">ran, with something missed</span> <span class="bad">never ran</span></p><div class="card">`)
	for i, f := range r.Files {
		state, word := "open", "has misses"
		if f.IsComplete() {
			state, word = "", "has no misses"
		}
		page.Put(`<details class="item" id="f{}" {}><summary>`, i, state)
		page.Mark(f.tone(), word)
		page.Put(`<b>{}</b> <span class="quiet">{}</span></summary>`, f.Path, f.Figures)
		f.putSource(page, tree.source(f.Path))
		page.Put("</details>\n")
	}
	page.Put("</div>\n")
	return page.Close()
}

func (f Figures) tone() markup.Tone {
	switch {
	case f.Lines.Total == 0:
		return markup.Neutral
	case f.IsComplete():
		return markup.Good
	default:
		return markup.Warning
	}
}

func (r *Report) putFigures(page *markup.Page) {
	metrics := r.Shown()
	page.Put(`<div class="card"><table class="figures"><tr><th>file`)
	for _, m := range metrics {
		page.Put("<th>{}", m)
	}
	for i, f := range r.Files {
		page.Put("\n"+`<tr><td><a href="#f{}">{}</a>`, i, f.Path)
		for _, m := range metrics {
			page.Put("<td>{}", cell(f.Figures, m))
		}
	}
	page.Put("\n<tr><th>total")
	for _, m := range metrics {
		page.Put("<th>{}", cell(r.Figures, m))
	}
	page.Put("</table></div>\n")
}

func (f FileReport) putSource(page *markup.Page, text source) {
	counts, remarks := map[uint32]uint64{}, map[uint32][]Miss{}
	var numbers []uint32
	for _, line := range f.LineCounts {
		counts[line.Number] = line.Count
		numbers = append(numbers, line.Number)
	}
	for _, miss := range f.misses() {
		if miss.Metric != Lines {
			remarks[miss.Line] = append(remarks[miss.Line], miss)
			numbers = append(numbers, miss.Line)
		}
	}
	for i := range text {
		numbers = append(numbers, uint32(i+1))
	}
	slices.Sort(numbers)

	page.Put(`<table class="source">`)
	if text == nil {
		page.Put(`<tr class="remark"><td><td><td>The source could not be read.`)
	}
	for _, number := range slices.Compact(numbers) {
		var tone markup.Tone
		var shown string
		if count, hasCode := counts[number]; hasCode {
			tone, shown = lineTone(count, len(remarks[number])), strconv.FormatUint(count, 10)
		}
		page.Put(`<tr class="{}"><td>{}<td>{}<td>{}</tr>`+"\n", tone, int(number), shown, text.line(number))
		for _, miss := range remarks[number] {
			page.Put(`<tr class="remark"><td><td><td>{}: {}</tr>`+"\n", miss.Span, miss.What)
		}
	}
	page.Put("</table>")
}

func lineTone(count uint64, otherMisses int) markup.Tone {
	switch {
	case count == 0:
		return markup.Bad
	case otherMisses > 0:
		return markup.Warning
	default:
		return markup.Good
	}
}
