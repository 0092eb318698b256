package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/trace"
)

// inject is `inject SIGNAL VALUE [at T | after D]`.
type inject struct {
	signal string
	value  template
	when   deadline
}

func parseInject(st *statement) (_ Step, err error) {
	var in inject
	if in.signal, err = st.word("a signal and a value, such as: gpio17 1"); err != nil {
		return Step{}, err
	}
	if in.value, err = st.signalValue("at", "after"); err != nil {
		return Step{}, err
	}
	if in.when, err = st.deadline("at"); in.when.set {
		in.when.fromBoot = true
	} else {
		in.when, err = st.deadline("after")
	}
	return Step{action: in, needs: machine.HasSignals}, err
}

// signalValue reads a value, with its unit if that is a word of its own and none of those that may follow.
func (st *statement) signalValue(following ...string) (template, error) {
	t, err := st.next("a value for the signal")
	if err != nil {
		return nil, err
	}
	endsValue := func(i int) bool {
		return i == len(st.tokens) || slices.Contains(following, strings.ToLower(st.tokens[i].text))
	}
	if !endsValue(0) && endsValue(1) {
		t.text += " " + st.tokens[0].text
		st.tokens = st.tokens[1:]
	}
	return st.template(t.text)
}

func (in inject) check(t Target) error {
	i, err := t.Plan.Header.Signals.Find(in.signal)
	if err != nil {
		return err
	}
	signal := &t.Plan.Header.Signals[i]
	if !signal.Driven() {
		return fmt.Errorf("%s is the guest's output; it can be expected, but not injected", signal.Name)
	}
	if !in.value.hasCapture() {
		_, err = signal.Parse(in.value.expand(nil, verbatim))
	}
	return err
}

func (in inject) run(r *runner, record *result.Step) error {
	if r.Over {
		return errGuestIsOver
	}
	i, err := r.Plan.Header.Signals.Find(in.signal)
	if err != nil {
		return err
	}
	signal := &r.Plan.Header.Signals[i]
	value, err := signal.Parse(in.value.expand(r.Captures, verbatim))
	if err != nil {
		return result.Errorf(result.CheckFailed, "with its captures filled in, %w", err)
	}
	now, at := r.Machine.Now(), in.when.after
	if !in.when.fromBoot {
		at += now
	}
	if at < now {
		return result.Errorf(result.Missed, "guest time is already %v; move the step up, or count from here with `after`", now)
	}
	record.Signal = &result.SignalStep{Action: result.Inject, Name: signal.Name, Start: at}
	return r.signals().Inject(r.ctx, at, i, value)
}

// replay is `replay FILE [into PART]`. The scenarios that inherit the step share it.
type replay struct {
	path, into string

	mu      sync.Mutex
	checked map[replayKey]trace.Summary
}

// replayKey is all that the reading of a file depends on.
type replayKey struct{ path, signals string }

func parseReplay(st *statement) (_ Step, err error) {
	rp := &replay{checked: map[replayKey]trace.Summary{}}
	if n := len(st.tokens); n > 2 && strings.EqualFold(st.tokens[n-2].text, "into") {
		if rp.into, err = st.constant(st.tokens[n-1].text); err != nil {
			return Step{}, err
		}
		rp.into, st.tokens = strings.ToLower(rp.into), st.tokens[:n-2]
	}
	rp.path, err = st.path()
	return Step{action: rp, needs: machine.HasSignals}, err
}

// Traces lists the files that the scenario replays. They are inputs of its run.
func (s *Scenario) Traces() []string {
	var paths []string
	for _, step := range s.Steps {
		if rp, ok := step.action.(*replay); ok && !slices.Contains(paths, rp.path) {
			paths = append(paths, rp.path)
		}
	}
	return paths
}

func (rp *replay) check(t Target) error {
	var parts []string
	for _, part := range t.Spec.Wiring.Parts {
		parts = append(parts, part.Name)
	}
	if parts = append(parts, "adc"); rp.into != "" && !slices.Contains(parts, rp.into) {
		return fmt.Errorf("no part is attached as %q%s", rp.into, textfile.Suggest(rp.into, parts))
	}
	_, err := rp.summary(rp.path, t.Plan.Header.Signals)
	return err
}

// summary reads the whole file, once.
func (rp *replay) summary(path string, signals trace.Catalogue) (trace.Summary, error) {
	rp.mu.Lock()
	defer rp.mu.Unlock()
	key := replayKey{path, fmt.Sprint(signals)}
	if summary, ok := rp.checked[key]; ok {
		return summary, nil
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return trace.Summary{}, fmt.Errorf("%s: not a regular file", path)
	}
	file, err := trace.Open(path, signals, rp.into)
	if err != nil {
		return trace.Summary{}, err
	}
	defer file.Close()
	summary, err := file.Check()
	if err == nil {
		rp.checked[key] = summary
	}
	return summary, err
}

func (rp *replay) run(r *runner, record *result.Step) error {
	if r.Over {
		return errGuestIsOver
	}
	// The user's file may have changed between the check and the making of the copy.
	pinned := cmp.Or(r.Pinned[rp.path], rp.path)
	summary, err := rp.summary(pinned, r.Plan.Header.Signals)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", err)
	}
	now := r.Machine.Now()
	record.Signal = &result.SignalStep{Action: result.Replay, Start: now + summary.First, Until: now + summary.Last, Samples: summary.Samples}
	record.Observed = fmt.Sprintf("%d samples over %v", summary.Samples, summary.Last)
	return r.signals().Replay(r.ctx, pinned, rp.into)
}

// waitReplay is `wait replay`.
type waitReplay struct{}

func parseWaitReplay(st *statement) (Step, error) {
	if len(st.scenario.Traces()) == 0 {
		return Step{}, errors.New("no `replay` comes before this step")
	}
	return Step{action: waitReplay{}}, nil
}

func (waitReplay) run(r *runner, _ *result.Step) error {
	var end time.Duration
	for _, record := range r.Record.Steps {
		if s := record.Signal; s != nil && s.Action == result.Replay {
			end = max(end, s.Until)
		}
	}
	return r.pass(end)
}

// stimulusEnd returns when a step's injection or last sample is due, or 0 if it has neither.
func stimulusEnd(record result.Step) time.Duration {
	if s := record.Signal; s != nil && s.Action != result.Expect {
		return max(s.Start, s.Until)
	}
	return 0
}

// awaitedStimulus returns the guest time up to which the scenario must go on
// after its last step, lest it pass on stimulus that the guest never got: that
// which no expectation follows and, while a forbid is in force, all of it.
func (r *runner) awaitedStimulus() (end time.Duration) {
	for i, step := range slices.Backward(r.Scenario.Steps) {
		if step.positive && len(r.Bans) == 0 {
			break
		}
		end = max(end, stimulusEnd(r.Record.Steps[i]))
	}
	return end
}

// unplayedReplay fails a scenario that has ended before a replay's first sample,
// as one does whose file is stamped with a logger's uptime.
func (r *runner) unplayedReplay() error {
	for _, record := range r.Record.Steps {
		if s := record.Signal; s != nil && s.Action == result.Replay && s.Start > r.Machine.Now() {
			return result.Errorf(result.Missed, "nothing of the replay at %v was played, since its first sample is due at %v; "+
				"add `wait replay`, or count from the first row with `voln-vp trace convert --zero`", record.Position, s.Start)
		}
	}
	return nil
}

// noteUnplayed marks the steps whose stimulus outlasted the scenario.
func (r *runner) noteUnplayed() {
	for i := range r.Record.Steps {
		record := &r.Record.Steps[i]
		if due, now := stimulusEnd(*record), r.Machine.Now(); due > now {
			record.Observed = fmt.Sprintf("not finished: due until %v, and the scenario ended at %v", due, now)
		}
	}
}
