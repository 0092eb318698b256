package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
)

// timeoutOf also ends a gate that hangs and sets no timeout of its own.
func timeoutOf(keys *gate.Common) time.Duration { return cmp.Or(keys.Timeout.Duration, time.Hour) }

// runGates runs each gate once those that it needs have passed. blocked says why some must not run.
func (r *runner) runGates(ctx context.Context, blocked map[string]string) {
	parallel := max(1, r.manifest.Run.Parallel)
	if jobs := r.manifest.Run.Jobs; jobs > 0 {
		parallel = min(parallel, jobs, len(r.receipt.Gates))
		r.shared.Jobs = jobs / parallel
	}
	remove, err := r.makeWork()
	if err != nil {
		r.fail(err)
		return
	}
	defer remove()
	var waiting []string
	for i := range r.receipt.Gates {
		waiting = append(waiting, r.receipt.Gates[i].Name)
	}
	ended, finished := make(chan result.Gate), map[string]gate.Finished{}
	end := func(record result.Gate) {
		kept := r.receipt.Gate(record.Name)
		*kept = record
		finished[record.Name] = gate.Finished{Record: kept, Out: r.shared.Out(record.Name)}
		r.announce(record)
	}

	for running := 0; ; {
		next := slices.IndexFunc(waiting, func(name string) bool {
			return !slices.ContainsFunc(r.manifest.Gates[name].Keys().Needs, func(needed string) bool { return finished[needed].Record == nil })
		})
		if next < 0 || running == parallel || ctx.Err() != nil {
			if running == 0 {
				return
			}
			end(<-ended)
			running--
			continue
		}
		record := *r.receipt.Gate(waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
		if record.Reason = cmp.Or(blocked[record.Name], unmetNeed(&record, finished)); record.Reason != "" {
			end(record)
			continue
		}
		var needed []gate.Finished
		for _, name := range r.manifest.Needed(record.Name) {
			needed = append(needed, finished[name])
		}
		r.progress.GateStarted(record.Name)
		echo := r.progress.Echo(record.Name)
		running++
		go func() { ended <- r.runGate(ctx, record, needed, echo) }()
	}
}

// makeWork chooses where gates write. With a secret about, that is not the
// receipt, which may be published even if the run is killed.
func (r *runner) makeWork() (remove func(), err error) {
	if r.shared.Masker.Empty() {
		r.shared.Work = r.shared.Receipt
		return func() {}, nil
	}
	dir, remove, err := proc.TempDir("voln-vp-gates-")
	if err != nil {
		return nil, fmt.Errorf("make the gates' directory in TMPDIR: %w", err)
	}
	if r.shared.Work, err = filepath.Abs(dir); err != nil {
		remove()
	}
	return remove, err
}

func unmetNeed(record *result.Gate, finished map[string]gate.Finished) string {
	for _, name := range record.Needs {
		if needed := finished[name].Record; needed.Outcome == result.Fail {
			return "it needs " + name + ", which failed"
		} else if needed.Outcome != result.Pass {
			return "it needs " + name + ", which was not run"
		}
	}
	return ""
}

// announce shows a gate's end and saves it, for the case that the run is killed.
func (r *runner) announce(record result.Gate) {
	mask(r.shared.Masker, &record)
	r.progress.GateEnded(&record)
	if last := r.receipt.Gates[len(r.receipt.Gates)-1]; last.Name == record.Name || record.Outcome == result.NotRun {
		return
	}
	unfinished := *r.receipt
	mask(r.shared.Masker, &unfinished)
	if err := receipt.WriteUnfinished(r.shared.Receipt, &unfinished); err != nil {
		r.fail(err)
	}
}

func (r *runner) runGate(ctx context.Context, record result.Gate, needed []gate.Finished, echo io.Writer) result.Gate {
	kind := r.manifest.Gates[record.Name]
	keys := kind.Keys()
	ctx, cancel := gate.WithTimeout(ctx, timeoutOf(keys))
	defer cancel()

	started := time.Now()
	sh := gate.NewShell(r.manifest.Root, keys.Dir, jobsSetting(r.shared.Jobs), r.manifest.Run.Setting, keys.Setting)
	s, err := r.shared.Open(&record, keys, sh, echo)
	if err == nil {
		s.Needed = needed
		err = cmp.Or(kind.Run(ctx, s), context.Cause(ctx), s.CaseFailure())
		// What a failed gate left is evidence too.
		err = cmp.Or(err, s.KeepAll(keys.Artifacts), s.Publish())
	}
	record.Seconds, record.Outcome = time.Since(started).Seconds(), result.Pass
	if err != nil {
		record.Outcome, record.Cause, record.Reason = result.Fail, result.CauseOf(err), err.Error()
		record.Reason = strings.ReplaceAll(record.Reason, r.shared.Work, r.shared.Receipt) // Only the receipt will still be there.
	}
	return record
}

// jobsSetting hands a gate's share of the cap to the tools that would otherwise take every core.
func jobsSetting(jobs int) (setting gate.Setting) {
	if jobs > 0 {
		n := strconv.Itoa(jobs)
		setting.Env = map[string]string{"VOLN_VP_JOBS": n, "CARGO_BUILD_JOBS": n, "RUST_TEST_THREADS": n, "GOMAXPROCS": n, "CMAKE_BUILD_PARALLEL_LEVEL": n}
	}
	return setting
}
