package receipt

import (
	"io"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/summary"
)

// writeViews writes the files in which people read a receipt. It runs when r is
// final and before the seal, which therefore covers whatever it writes to dir.
func writeViews(dir string, r *result.Receipt) error {
	return evidence.Replace(filepath.Join(dir, "summary.txt"), func(w io.Writer) error {
		_, err := io.WriteString(w, summary.Whole(r))
		return err
	})
}
