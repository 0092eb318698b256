package coverage

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"
)

//go:embed page.html
var pageTemplate string

// htmlFile is what the page shows of one file.
type htmlFile struct {
	FileReport
	ID      int
	Metrics []Metric
	tree    Tree
}

// WriteHTML writes the figures and the annotated source as one page that needs
// no other file and no script.
func (r *Report) WriteHTML(w io.Writer, tree Tree) error {
	page, err := template.New("page").Funcs(template.FuncMap{"cell": cell}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	view := struct {
		*Report
		Pages []htmlFile
	}{Report: r}
	for i, f := range r.Files {
		view.Pages = append(view.Pages, htmlFile{f, i, r.Shown(), tree})
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, view); err != nil {
		return err
	}
	return out.Flush()
}

// Listing returns the rows of the annotated source. They are many, and a
// template takes ten times as long over them.
func (f htmlFile) Listing() template.HTML {
	counts := map[uint32]uint64{}
	var numbers []uint32
	for _, line := range f.LineCounts {
		counts[line.Number] = line.Count
		numbers = append(numbers, line.Number)
	}
	remarks := map[uint32][]string{}
	for _, miss := range f.misses() {
		if miss.Metric != Lines {
			remarks[miss.Line] = append(remarks[miss.Line], fmt.Sprintf("%s: %s", miss.Span, miss.What))
			numbers = append(numbers, miss.Line)
		}
	}
	text := f.tree.source(f.Path)
	for i := range text {
		numbers = append(numbers, uint32(i+1))
	}
	slices.Sort(numbers)

	var rows strings.Builder
	if text == nil {
		rows.WriteString(`<tr class="why"><td><td><td>The source could not be read.`)
	}
	for _, number := range slices.Compact(numbers) {
		class, shown, code := "", "", ""
		if count, hasCode := counts[number]; hasCode {
			class, shown = lineClass(count, len(remarks[number])), strconv.FormatUint(count, 10)
		}
		if number >= 1 && int(number) <= len(text) {
			code = text[number-1]
		}
		fmt.Fprintf(&rows, "<tr class=%q><td>%d<td>%s<td>%s</tr>\n", class, number, shown, html.EscapeString(code))
		for _, remark := range remarks[number] {
			fmt.Fprintf(&rows, "<tr class=\"why\"><td><td><td>%s</tr>\n", html.EscapeString(remark))
		}
	}
	return template.HTML(rows.String()) //nolint:gosec // All text in it is escaped above.
}

func lineClass(count uint64, otherMisses int) string {
	switch {
	case count == 0:
		return "miss"
	case otherMisses > 0:
		return "part"
	default:
		return "hit"
	}
}
