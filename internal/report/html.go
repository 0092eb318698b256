package report

import (
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
)

// HTMLFile is the name of the page in a run directory.
const HTMLFile = "report.html"

// WriteHTML writes a self-contained page for the run whose evidence is in dir.
func WriteHTML(w io.Writer, run *result.Run, _ string) error {
	var text strings.Builder
	view := Terminal{Out: &text}
	for i := range run.Scenarios {
		view.Finish(&run.Scenarios[i])
	}
	_, err := fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><title>voln-vp</title><h1>%s</h1><pre>%s</pre>\n", Label(run.Outcome), html.EscapeString(text.String()))
	return err
}
