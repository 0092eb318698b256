package coverage

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// objectNotice goes with every figure of object-code branches that people read.
const objectNotice = "Object-branches are the outcomes of conditional branch instructions in the image, not of conditions in the source."

// WriteTable writes the figures of each file, their total, and the notes.
func (r *Report) WriteTable(w io.Writer) error {
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	metrics := r.Shown()
	fmt.Fprint(table, "file")
	for _, m := range metrics {
		fmt.Fprintf(table, "\t%s", m)
	}
	row := func(name string, figures Figures) {
		fmt.Fprintf(table, "\n%s", textfile.OneLine(name))
		for _, m := range metrics {
			fmt.Fprintf(table, "\t%s", cell(figures, m))
		}
	}
	for _, f := range r.Files {
		row(f.Path, f.Figures)
	}
	row("total", r.Figures)
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	for _, note := range r.Remarks() {
		fmt.Fprintln(out, textfile.OneLine(note))
	}
	return out.Flush()
}

// Remarks returns what a reader must know beside the figures.
func (r *Report) Remarks() []string {
	if r.ObjectBranches.Total > 0 {
		return slices.Concat([]string{objectNotice}, r.Notes)
	}
	return r.Notes
}

func cell(figures Figures, m Metric) string {
	if t := figures.Of(m); t.Total > 0 || m == Lines {
		return t.String()
	}
	return "-"
}

// WriteMisses writes one miss a line, in the form that editors jump to.
func WriteMisses(w io.Writer, misses []Miss) error {
	out := bufio.NewWriter(w)
	for _, miss := range misses {
		fmt.Fprintln(out, textfile.OneLine(miss.String()))
	}
	return out.Flush()
}
