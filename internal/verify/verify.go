// Package verify runs the gates of a verification.toml and writes the receipt:
// record the source, check the tools, run the gates, look for drift, seal.
package verify

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/inventory"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// Load reads and checks the manifest in a project's root.
func Load(root string) (*manifest.Manifest, error) { return manifest.Load(root, kinds()) }

// Options say what to run and where the receipt goes.
type Options struct {
	Names []string // gates and profiles; none for the default
	// Shard, unless nil, runs only a part of the selection. Run fills in its listing.
	Shard *result.Shard
	// Output is the receipt's directory, new or empty. Without it, one is made
	// in Parent or, without that, in the project's own directory for evidence.
	Output, Parent string
	Key            *receipt.Key // signs the receipt, unless nil
	Version        string       // of voln-vp
	Self           string       // the voln-vp program, which a scenarios gate starts
	Progress       Progress     // may be nil
}

// Progress hears of a run while it goes on. All but Echo's writers are called from one goroutine.
type Progress interface {
	Began(dir string)
	GateStarted(name string)
	// Echo returns where a gate's output is shown as it comes, or nil.
	Echo(name string) io.Writer
	GateEnded(*result.Gate)
}

type silent struct{}

func (silent) Began(string)           {}
func (silent) GateStarted(string)     {}
func (silent) Echo(string) io.Writer  { return nil }
func (silent) GateEnded(*result.Gate) {}

// runner is one run.
type runner struct {
	manifest *manifest.Manifest
	progress Progress
	receipt  *result.Receipt
	shared   gate.Run
	source   *source.Record // nil until it is recorded
	// faults are the failures that belong to no gate.
	faults []error
}

// Run verifies a project and returns the sealed receipt and its directory. A
// failed check is no error but the receipt's outcome; after an error there is no sealed receipt.
func Run(ctx context.Context, m *manifest.Manifest, options Options) (*result.Receipt, string, error) {
	r := &runner{manifest: m, progress: cmp.Or[Progress](options.Progress, silent{})}
	if err := r.plan(options); err != nil {
		return nil, "", err
	}
	dir, err := createDir(m.Root, options)
	if err != nil {
		return nil, "", err
	}
	defer dir.Hold()()
	r.receipt.RunID, r.shared.Receipt = dir.ID, dir.Path
	if err := receipt.WriteUnfinished(dir.Path, r.receipt); err != nil {
		return nil, dir.Path, err
	}
	r.progress.Began(dir.Path)

	if err := r.recordSource(ctx, options.Key); err != nil {
		r.fail(err)
	} else {
		blocked := r.checkTools(ctx)
		r.takeInventory(ctx)
		r.source.Settle(r.shared.Started)
		r.runGates(ctx, blocked)
		r.checkDrift(context.WithoutCancel(ctx))
	}
	if ctx.Err() != nil {
		r.faults = slices.Insert(r.faults, 0, context.Cause(ctx))
	}
	r.conclude()
	sealer := receipt.Sealer{Dir: dir.Path, Key: options.Key}
	if r.source != nil {
		sealer.Known = r.source.Sums
	}
	if err := sealer.Seal(r.receipt); err != nil {
		return nil, dir.Path, err
	}
	return r.receipt, dir.Path, nil
}

// plan makes the receipt of a run in which nothing has happened yet.
func (r *runner) plan(options Options) error {
	m := r.manifest
	selection, err := m.Select(options.Names)
	if err != nil {
		return err
	}
	gates := selection.Gates
	if shard := options.Shard; shard != nil {
		selection.Shard = &result.Shard{Index: shard.Index, Count: shard.Count, Listing: gates}
		if gates, err = m.Shard(gates, shard.Index, shard.Count); err != nil {
			return err
		}
	}
	r.shared.Started, r.shared.Self, r.shared.Masker = time.Now(), options.Self, newMasker(m, nil)
	r.receipt = &result.Receipt{
		SchemaVersion: result.ReceiptSchemaVersion,
		Verifier:      result.Verifier{Version: options.Version, OS: runtime.GOOS, Arch: runtime.GOARCH},
		Started:       r.shared.Started.UTC(),
		Selection:     selection,
		Profiles:      m.ExpandedProfiles(),
	}
	for _, name := range gates {
		keys := m.Gates[name].Keys()
		r.receipt.Gates = append(r.receipt.Gates, result.Gate{
			Name: name, Kind: keys.Kind, Needs: keys.Needs, Outcome: result.NotRun, Reason: "the run ended before this gate did",
		})
	}
	r.receipt.Locks, err = findLocks(m)
	return err
}

func createDir(root string, options Options) (*evidence.Dir, error) {
	if options.Output != "" {
		return evidence.CreateAt(options.Output, "verify", result.ReceiptFile)
	}
	return evidence.Create(root, options.Parent, "verify")
}

// settings returns those of the run, of each tool and of each gate.
func settings(m *manifest.Manifest) []gate.Setting {
	all := []gate.Setting{m.Run.Setting}
	for _, tool := range m.Tools {
		all = append(all, tool.Setting)
	}
	for _, g := range m.Gates {
		all = append(all, g.Keys().Setting)
	}
	return all
}

func (r *runner) fail(err error) { r.faults = append(r.faults, err) }

func (r *runner) takeInventory(ctx context.Context) {
	if len(r.manifest.Areas) == 0 {
		return
	}
	taken := inventory.Take(ctx, r.manifest, r.source.Tree().Paths())
	r.shared.Areas = taken.Areas
	r.faults = append(r.faults, taken.Faults...)
}

func (r *runner) conclude() {
	areas := r.shared.Areas
	if areas == nil {
		areas = inventory.Declared(r.manifest)
	}
	r.receipt.Areas = areas
	for _, fault := range r.faults {
		if text := fault.Error(); !slices.Contains(r.receipt.Problems, text) {
			r.receipt.Problems = append(r.receipt.Problems, text)
		}
		r.receipt.ExitCode = max(r.receipt.ExitCode, receipt.ExitCode(result.CauseOf(fault), result.ExitCode(fault)))
	}
	r.receipt.Seconds = time.Since(r.shared.Started).Seconds()
	// Claims name cases as the tools print them, so they are judged before anything more is masked.
	receipt.Conclude(r.receipt)
	mask(r.shared.Masker, r.receipt)
}
