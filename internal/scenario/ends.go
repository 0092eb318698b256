package scenario

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// wait is `wait D`.
type wait struct{ span time.Duration }

func parseWait(st *statement) (Step, error) {
	if st.accept("replay") {
		return parseWaitReplay(st)
	}
	span, err := st.duration()
	return Step{action: wait{span}}, err
}

func (w wait) run(r *runner, _ *result.Step) error { return r.pass(r.Machine.Now() + w.span) }

// pass lets guest time pass.
func (r *runner) pass(until time.Duration) error {
	if r.Over && !r.inTrouble() {
		return errGuestIsOver
	}
	_, err := r.await(until, func() bool {
		r.skipText()
		return false
	})
	return err
}

// reset is `reset`.
type reset struct{}

func parseReset(*statement) (Step, error) { return Step{action: reset{}}, nil }

func (reset) run(r *runner, _ *result.Step) error {
	if r.Over && !r.inTrouble() {
		return errGuestIsOver
	}
	if err := r.trouble(); err != nil {
		return err
	}
	if err := r.Machine.Reset(r.ctx, r.observeAll); err != nil {
		return cmp.Or(r.trouble(), err)
	}
	r.Console.Flush()
	r.scan(true)
	if err := r.trouble(); err != nil {
		return err
	}
	r.rebooted()
	return nil
}

// rebooted keeps the text of the last boot from counting for the next.
func (r *runner) rebooted() {
	r.Cursor, r.Crashed, r.End = r.Console.End(), false, nil
	r.faults = console.WatchFaults(r.Cursor)
	for _, p := range r.Ports {
		p.Cursor = p.Text.End()
	}
}

// awaitEnd waits for an end of the given kind, with no fault before it.
func (r *runner) awaitEnd(kind machine.EventKind, within deadline, record *result.Step) error {
	ended, err := r.await(within.start(r, record), func() bool {
		r.skipText()
		return r.End != nil && r.End.Kind == kind && len(r.Faults) == 0
	})
	if err == nil && !ended {
		return within.missed(r)
	}
	return err
}

// expectReset is `expect reset`.
type expectReset struct{ within deadline }

func (e expectReset) run(r *runner, record *result.Step) error {
	r.noMoreReaders = true // The text before a reset never counts after it.
	if err := r.awaitEnd(machine.Reset, e.within, record); err != nil {
		return err
	}
	r.rebooted()
	return nil
}

// expectExit is `expect exit N`.
type expectExit struct {
	code   int
	within deadline
}

func parseExpectExit(st *statement) (Step, error) {
	word, err := st.word("an exit code after exit")
	if err != nil {
		return Step{}, err
	}
	code, err := strconv.ParseUint(word, 10, 8)
	if err != nil {
		return Step{}, fmt.Errorf("%q is not an exit code from 0 to 255", word)
	}
	within, err := st.deadline("within")
	return Step{action: expectExit{int(code), within}, positive: true}, err
}

func (e expectExit) run(r *runner, record *result.Step) error {
	if err := r.awaitEnd(machine.Exit, e.within, record); err != nil {
		return err
	}
	if r.End.Code != e.code {
		return result.Errorf(result.UnexpectedExit, "the guest exited with code %d", r.End.Code)
	}
	r.End = nil
	return nil
}

// expectPanic is `expect panic`.
type expectPanic struct{ within deadline }

func (e expectPanic) run(r *runner, record *result.Step) error {
	aborted := func() bool { return r.End != nil && r.End.Kind == machine.Abort }
	crashed, err := r.await(e.within.start(r, record), func() bool {
		// Later steps can match the crash report from the start of its first line.
		at := r.faults.Needs()
		if len(r.Faults) > 0 {
			at = r.Faults[0].At
		}
		r.Cursor = max(r.Cursor, r.Console.LineStart(at))
		return len(r.Faults) > 0 || aborted()
	})
	if err != nil {
		return err
	}
	if !crashed {
		return e.within.missed(r)
	}
	if len(r.Faults) > 0 {
		record.ConsoleLine, record.Observed = r.Console.LineNumber(r.Faults[0].At), r.Faults[0].Kind
	}
	if aborted() {
		record.Observed, r.End = r.End.Reason, nil
	}
	r.Faults, r.Crashed = nil, true
	return nil
}
