package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/voln-vp/voln-vp/internal/console"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Session is one scenario's time on a started machine.
type Session struct {
	Target
	Scenario *Scenario
	Machine  machine.Machine
	// Record receives the steps and, on failure, the end of the console.
	Record  *result.Scenario
	Dir     string // for uart.log
	Started time.Time
	Live    io.Writer // also gets the raw console, if set

	// Pinned maps each of Scenario.Traces to the private copy that is to be replayed.
	Pinned map[string]string

	// Resume is the checkpoint of Scenario.From, if Machine was started from it.
	Resume Checkpoint
	// Save is where to leave a checkpoint after the last step, if anywhere.
	Save Checkpoint
	// OnlyPrefix ends the session there: what the guest does next is for the dependants to judge.
	OnlyPrefix bool
}

// state is all that a scenario has seen. Its fields are exported to be saved in a checkpoint.
type state struct {
	Console  console.Console
	Cursor   console.Offset // the end of the previous match
	Captures map[string]string
	Bans     []*ban
	Logged   int64
	Ports    map[port]*portText

	Faults []console.Fault // announced, and not expected so far
	// Crashed is set from `expect panic` to the next reset, while the guest may fall apart as it likes.
	Crashed bool
	// End is a reset, exit or abort that no step has expected so far.
	End *machine.Event
	// Over is set once the guest can do no more.
	Over bool

	Wire tripwire

	// Before and After are the instruction counts around the last step that was not a check.
	Before, After machine.Count
}

type runner struct {
	Session
	state
	ctx context.Context

	log      *consoleLog
	portLogs map[port]*consoleLog
	flipped  bool // the watched signal has news
	faults   *console.FaultWatch
	heardAt  time.Duration // the guest time of the last event
	// failure is the first thing seen that no step can make good.
	failure error
	// noMoreReaders is set once no later step will look at the console.
	noMoreReaders bool
}

// Run runs the steps, watches the guest settle, and returns nil only if all was observed.
func (s Session) Run(ctx context.Context) error {
	r, err := s.begin(ctx)
	if err != nil {
		return err
	}
	return r.end(r.runSteps())
}

func (s Session) begin(ctx context.Context) (*runner, error) {
	r := &runner{Session: s, ctx: ctx, faults: console.WatchFaults(0)}
	r.Captures = map[string]string{}
	r.Record.Steps = s.Scenario.Records()
	var err error
	if r.log, err = createConsoleLog(filepath.Join(s.Dir, result.ConsoleLog), s.Scenario.Masker(), s.Live); err != nil {
		return nil, err
	}
	if s.Resume != "" {
		if err := r.resume(); err != nil {
			return nil, errors.Join(err, r.log.Close())
		}
	}
	return r, nil
}

// end completes the evidence. A pass whose evidence could not be kept is no pass.
func (r *runner) end(verdict error) error {
	r.Record.GuestTime = r.Machine.Now()
	r.noteUnplayed()
	r.recordTrips()
	if verdict = cmp.Or(r.locateHang(verdict), r.log.Close(), r.closePorts()); verdict != nil {
		r.explain(verdict)
	}
	return verdict
}

// Records returns the scenario's steps, all not run.
func (s *Scenario) Records() []result.Step {
	records := make([]result.Step, len(s.Steps))
	for i, step := range s.Steps {
		if step.Line == 0 { // A flag's text has been through the shell, which expands variables.
			step.Text = s.Masker().String(step.Text)
		}
		records[i] = result.Step{Position: step.Position, Text: step.Text, Outcome: result.NotRun}
	}
	return records
}

func (r *runner) runSteps() error {
	for i, step := range r.Scenario.Steps {
		record := &r.Record.Steps[i]
		if record.Outcome == result.Pass { // It came with the checkpoint.
			continue
		}
		r.noMoreReaders = i == len(r.Scenario.Steps)-1 && r.Save == ""
		err := r.runStep(step, record)
		record.Outcome, record.HostTime, record.GuestTime = result.Pass, time.Since(r.Started), cmp.Or(record.GuestTime, r.Machine.Now())
		record.Observed = r.log.masker.String(record.Observed)
		if err != nil {
			record.Outcome = result.Fail
			return fmt.Errorf("%v: %s: %w", step.Position, step.Text, err)
		}
	}
	if r.Save != "" {
		if err := r.save(); err != nil {
			return fmt.Errorf("save the state for the scenarios that start from here: %w", err)
		}
	}
	if r.OnlyPrefix {
		return r.failure
	}
	if err := r.settle(); err != nil {
		return fmt.Errorf("%s: %w", r.afterLastStep(), err)
	}
	return nil
}

func (r *runner) afterLastStep() string {
	if len(r.Scenario.Steps) == 0 {
		return "after the boot"
	}
	return fmt.Sprintf("%v: after the last step", r.Scenario.Steps[len(r.Scenario.Steps)-1].Position)
}

func (r *runner) runStep(step Step, record *result.Step) error {
	if err := cmp.Or(step.action.run(r, record), r.failure); err != nil {
		return err
	}
	counter, ok := r.Machine.(machine.InstructionCounter)
	if _, isCheck := step.action.(check); isCheck || !ok || r.Plan.Abilities&machine.CountsInstructions == 0 {
		return nil
	}
	count, err := counter.Instructions(r.ctx)
	r.Before, r.After = r.After, count
	return err
}

// settle watches for what goes wrong just after the last step, and drains the console.
func (r *runner) settle() error {
	r.noMoreReaders = true
	settle := *cmp.Or(r.Scenario.Settings.Settle, new(DefaultSettle))
	hasEnded := func() bool {
		r.skipText()
		return r.End != nil
	}
	if from := max(r.Machine.Now(), r.awaitedStimulus()); from+settle > r.Machine.Now() {
		if _, err := r.await(from+settle, hasEnded); err != nil {
			return err
		}
	}
	if !r.Over && !hasEnded() {
		if err := r.Machine.Drain(r.ctx, r.observeAll); err != nil {
			return cmp.Or(r.failure, err)
		}
	}
	r.Console.Flush()
	r.scan(true)

	// Powering off with all done is no failure, nor is any end of a guest that was expected to crash.
	if hasEnded() && (r.Crashed || r.End.Kind == machine.Exit && r.End.Code == 0) {
		r.End = nil
	}
	return cmp.Or(r.trouble(), r.unplayedReplay())
}

// deadline is an optional span of guest time.
type deadline struct {
	after    time.Duration
	set      bool
	fromBoot bool // rather than from the start of its step
}

// start returns the guest time at which the deadline passes, and records it.
func (d deadline) start(r *runner, record *result.Step) time.Duration {
	if !d.set {
		return machine.Forever
	}
	if record.Deadline = d.after; !d.fromBoot {
		record.Deadline += r.Machine.Now()
	}
	return record.Deadline
}

// missed is the failure of an expectation that await did not meet.
func (d deadline) missed(r *runner) error {
	if r.Over {
		return errGuestIsOver
	}
	return result.Errorf(result.Missed, "not seen within %v of guest time", d.after)
}

var errGuestIsOver = &result.Error{Cause: result.Missed, Err: errors.New("the guest has already ended")}
