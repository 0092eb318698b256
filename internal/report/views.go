package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

// The views that lie beside a result or a receipt.
const (
	HTMLFile     = "report.html"
	MarkdownFile = "summary.md"
)

// WriteViews writes a run's page and summary into dir, which holds its evidence.
func WriteViews(dir string, run *result.Run) error {
	return errors.Join(
		evidence.Replace(filepath.Join(dir, HTMLFile), func(w io.Writer) error { return WriteHTML(w, run, dir) }),
		evidence.WriteText(filepath.Join(dir, MarkdownFile), Markdown(run)),
	)
}

// RemoveViews takes back what WriteViews wrote, as far as it can.
func RemoveViews(dir string) {
	_ = os.Remove(filepath.Join(dir, HTMLFile))
	_ = os.Remove(filepath.Join(dir, MarkdownFile))
}
