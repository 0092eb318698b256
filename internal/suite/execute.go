package suite

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// isAttended reports whether a person, and no step, watches the guest.
func (j *job) isAttended() bool { return j.isBootCheck && len(j.scenario.Steps) == 0 }

// execute runs one job and fills in its record.
func (e *execution) execute(ctx context.Context, j *job) {
	started := time.Now()
	j.record.Dir, j.record.Reason = cmp.Or(j.dir, "."), ""
	err := e.boot(ctx, j, started)
	j.record.HostTime = time.Since(started)
	switch {
	case err != nil:
		j.record.Fail(err)
		j.record.Reason = j.scenario.Masker().String(j.record.Reason)
	case j.isAttended():
		j.record.Reason = "nothing was expected, so nothing was checked"
	default:
		j.record.Outcome = result.Pass
	}
}

func (e *execution) boot(ctx context.Context, j *job, started time.Time) (err error) {
	session := scenario.Session{
		Target: j.target, Scenario: j.scenario, Record: j.record, Dir: filepath.Join(e.dir, j.dir),
		Started: started, Live: e.options.Console, OnlyPrefix: j.onlyPrefix,
	}
	// Copies are shared, so no one job's watchdog may cut their making short.
	if err := e.pins.take(ctx, j, &session); err != nil {
		return err
	}
	ctx, cancel := e.withWatchdog(ctx, j)
	defer cancel()

	if len(j.dependants) > 0 {
		if j.checkpoint, err = e.checkpointFor(ctx, j); err != nil {
			return err
		}
		if j.checkpoint.isKept() && j.onlyPrefix {
			return nil
		}
	}

	// An emulator that cannot say what it is fails the job, however well the guest does.
	guestCtx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	versionErr := make(chan error, 1)
	go func() {
		version, err := e.versions.of(ctx, j)
		if j.record.Emulator.Version = version; err != nil {
			abandon(err)
		}
		versionErr <- err
	}()
	err = e.runMachine(guestCtx, j, session)
	if err = cmp.Or(<-versionErr, err); err == nil && j.checkpoint != nil {
		err = j.checkpoint.publish(ctx, e.result.RunID)
	}
	return err
}

func (e *execution) withWatchdog(ctx context.Context, j *job) (context.Context, context.CancelFunc) {
	if j.scenario.Settings.Timeout == 0 && (j.isAttended() || e.options.GDB) {
		return context.WithCancel(ctx)
	}
	timeout := j.timeout()
	return context.WithTimeoutCause(ctx, timeout, result.Errorf(result.Watchdog, "the host watchdog fired after %v", timeout))
}

func (e *execution) runMachine(ctx context.Context, j *job, session scenario.Session) (err error) {
	place := machine.Place{Dir: session.Dir}
	if j.checkpoint != nil && !j.checkpoint.isKept() {
		session.Save, place.WillSave = j.checkpoint.dir, true
	}
	if j.from != nil && j.from.checkpoint.dir.IsComplete() {
		session.Resume, place.Restore = j.from.checkpoint.dir, j.from.checkpoint.dir.Machine()
		j.record.Restored = &result.Restored{From: j.from.name, RunID: j.from.checkpoint.keptFrom}
	}

	if err := os.MkdirAll(place.Dir, 0o777); err != nil {
		return err
	}
	if place.Scratch, err = os.MkdirTemp(e.work, "machine-"); err != nil {
		return err
	}
	defer os.RemoveAll(place.Scratch)
	log, err := evidence.CreateLog(filepath.Join(place.Dir, session.Backend+".log"), j.scenario.Masker())
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, log.Close()) }()
	place.Log = log

	if session.Machine, err = j.backend.Start(ctx, session.Spec, place); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.Machine.Close()) }()
	defer func() { err = cmp.Or(err, e.collectCoverage(ctx, j, session.Machine)) }()
	if extended, ok := session.Machine.(machine.Extended); ok {
		j.record.Inputs = append(j.record.Inputs, extended.Programs()...)
	}
	if debuggable, ok := session.Machine.(machine.Debuggable); ok && session.Spec.GDB {
		e.options.Progress.Note("The guest waits for a debugger. Attach with:\n  " + gdbCommand(j, debuggable.GDBAddress()))
	}
	if j.isAttended() {
		return e.attend(ctx, session)
	}
	return session.Run(ctx)
}

func gdbCommand(j *job, address string) string {
	command := []string{"gdb-multiarch", "-ex", "target remote " + address}
	if symbols, _ := j.target.Symbols(); !symbols.Empty() {
		command = append(command, cmp.Or(j.target.Spec.Inputs[machine.Kernel], j.target.Spec.Inputs[machine.Firmware]))
	}
	return proc.Quote(command)
}

var errLeft = errors.New("the user left")

func (e *execution) attend(ctx context.Context, session scenario.Session) error {
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	if e.options.Terminal != nil {
		detach, err := e.options.Terminal.Attach(session.Machine.Write, func() { leave(errLeft) })
		if err != nil {
			return err
		}
		defer detach()
	}
	if err := session.Attend(ctx); !errors.Is(err, errLeft) {
		return err
	}
	return nil
}
