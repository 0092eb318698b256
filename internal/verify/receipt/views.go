package receipt

import (
	"errors"
	"io"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/report"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
	"github.com/voln-vp/voln-vp/internal/verify/view"
)

// writeViews writes the files in which people read a receipt. It runs when r is
// final and before the seal, which therefore covers whatever it writes to dir.
func writeViews(dir string, r *result.Receipt) error {
	return errors.Join(
		evidence.WriteText(filepath.Join(dir, "summary.txt"), summary.Whole(r)),
		evidence.WriteText(filepath.Join(dir, report.MarkdownFile), view.Markdown(r)),
		evidence.Replace(filepath.Join(dir, report.HTMLFile), func(w io.Writer) error { return view.WriteHTML(w, r, dir) }),
	)
}
