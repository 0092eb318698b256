package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// Setup runs the manifest's set-up commands, which may use the network, up to the first that fails.
func Setup(ctx context.Context, m *manifest.Manifest, w io.Writer) (err error) {
	out := newMasker(m, nil).Writer(w)
	defer func() { err = cmp.Or(err, out.Close()) }()
	if len(m.Run.Setup) == 0 {
		fmt.Fprintf(out, "%s has no setup commands.\n", manifest.FileName)
	}
	sh := m.Shell("", gate.Setting{Network: new(true)})
	for _, args := range m.Run.Setup {
		fmt.Fprintln(out, "setup:", proc.Quote(args))
		spec := sh.Spec(args)
		spec.Stdout, spec.Stderr = out, out
		status, err := proc.Run(ctx, spec)
		if err != nil {
			return fmt.Errorf("setup: %w", err)
		}
		if status.Code != 0 {
			return result.Errorf(result.NotVerified, "setup: %s %v", args[0], status)
		}
	}
	return nil
}
