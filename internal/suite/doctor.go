package suite

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/voln-vp/voln-vp/internal/backend/adapter"
	"github.com/voln-vp/voln-vp/internal/board"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Finding is one thing that doctor found in order, or not.
type Finding struct {
	Text string
	Err  error
}

// Doctor checks that backends can run.
type Doctor struct {
	Catalog  *board.Catalog
	Backends *Backends
	Board    *board.Board // nil for all boards
	Args     []string     // for adapters
	Output   io.Writer    // of adapters
}

// Examine checks one backend in full, not just up to its first problem.
func (d Doctor) Examine(ctx context.Context, name string) []Finding {
	backend, err := d.Catalog.Backend(name)
	if err != nil {
		return []Finding{{Err: err}}
	}
	if d.Board != nil {
		if _, err := d.Catalog.Resolve(d.Board.Name, name, backend.Verbs[0]); err != nil {
			return []Finding{{Err: err}}
		}
	}
	if backend.IsAdapter() {
		return []Finding{d.examineAdapter(ctx, backend)}
	}
	var findings []Finding
	for _, spec := range d.emulatorsOf(name) {
		version, err := d.Backends.named(name).Version(ctx, spec)
		if spec.Arch != "" {
			version = spec.Arch + ": " + version
		}
		findings = append(findings, Finding{version, err})
	}
	return findings
}

// emulatorsOf returns a spec for each program that the boards need of a built-in backend.
func (d Doctor) emulatorsOf(backend string) []machine.Spec {
	if backend != board.QEMU {
		return []machine.Spec{{Board: d.Board}}
	}
	boards := []*board.Board{d.Board}
	if d.Board == nil {
		boards, _ = d.Catalog.Boards() // The caller reports broken ones.
	}
	var specs []machine.Spec
	for _, b := range boards {
		if !slices.Contains(b.Backends, backend) {
			continue
		}
		for _, hw := range b.Machine.QEMU {
			if !slices.ContainsFunc(specs, func(s machine.Spec) bool { return s.Arch == string(hw.Arch) }) {
				specs = append(specs, machine.Spec{Board: b, Arch: string(hw.Arch)})
			}
		}
	}
	if len(specs) == 0 && d.Board != nil {
		return []machine.Spec{{Board: d.Board}} // Version says what the board lacks.
	}
	return specs
}

func (d Doctor) examineAdapter(ctx context.Context, backend *board.Backend) Finding {
	call := adapter.Call{Backend: backend, Root: d.Catalog.Root(), Args: d.Args, Stdout: d.Output, Stderr: os.Stderr}
	var scriptErr error
	for _, call.Verb = range backend.Verbs {
		scriptErr = cmp.Or(scriptErr, call.Check())
	}
	if d.Board != nil {
		call.Board = d.Board.Name
	}
	if call.Verb = board.VerbDoctor; !slices.Contains(backend.Verbs, call.Verb) {
		return Finding{"its scripts are there; it has no doctor verb to check its tools", scriptErr}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, DefaultTimeout, result.Errorf(result.Watchdog, "no answer in %v", DefaultTimeout))
	defer cancel()
	return Finding{"the adapter's own check passed", cmp.Or(call.Run(ctx), scriptErr)}
}
