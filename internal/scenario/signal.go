package scenario

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
)

// lateness is how long a signal that missed its deadline is still watched, to say how late it was.
const lateness = 100 * time.Millisecond

// expectSignal is `expect SIGNAL OP VALUE [+- TOLERANCE] [within D] [for D]`.
type expectSignal struct {
	signal           string
	op               operator
	value, tolerance template
	within, hold     deadline
}

// startsWithSignal reports whether what comes next is meant as a comparison.
func (st *statement) startsWithSignal() bool {
	return len(st.tokens) > 1 && strings.IndexAny(st.tokens[1].text, "=!<>") == 0 || strings.ContainsAny(st.tokens[0].text, "=<>")
}

func parseExpectSignal(st *statement) (_ Step, err error) {
	var e expectSignal
	if e.signal, err = st.word("a signal"); err != nil {
		return Step{}, err
	}
	if strings.ContainsAny(e.signal, "=<>") {
		return Step{}, fmt.Errorf("cannot expect %q; write SIGNAL OP VALUE, with blanks around OP", e.signal)
	}
	if e.op, err = st.operator(); err != nil {
		return Step{}, err
	}
	if e.value, err = st.signalValue("+-", "±", "within", "for"); err != nil {
		return Step{}, err
	}
	if st.accept("+-") || st.accept("±") {
		if e.tolerance, err = st.signalValue("within", "for"); err != nil {
			return Step{}, err
		}
	}
	if e.within, err = st.deadline("within"); err != nil {
		return Step{}, err
	}
	if e.hold, err = st.deadline("for"); err == nil && !e.within.set {
		e.within, err = st.deadline("within")
	}
	// A board on which nothing ever ran has its pins at z and its channels at none.
	want := strings.ToLower(e.value.expand(nil, verbatim))
	positive := e.op != "==" || want != "z" && want != "none"
	return Step{action: e, needs: machine.HasSignals, positive: positive}, err
}

func (e expectSignal) check(t Target) error {
	i, err := t.Plan.Header.Signals.Find(e.signal)
	if err != nil {
		return err
	}
	signal := &t.Plan.Header.Signals[i]
	if !signal.Observed() {
		return fmt.Errorf("%s is an input, which only the scenario moves; expect what the guest does with it", signal.Name)
	}
	if !e.value.hasCapture() && !e.tolerance.hasCapture() {
		_, err = e.condition(signal, nil)
	}
	return err
}

func (e expectSignal) condition(signal *trace.Signal, captures map[string]string) (trace.Condition, error) {
	return signal.Condition(string(e.op), e.value.expand(captures, verbatim), e.tolerance.expand(captures, verbatim))
}

func (e expectSignal) run(r *runner, record *result.Step) error {
	i, err := r.Plan.Header.Signals.Find(e.signal)
	if err != nil {
		return err
	}
	signal := &r.Plan.Header.Signals[i]
	condition, err := e.condition(signal, r.Captures)
	if err != nil {
		return result.Errorf(result.CheckFailed, "with its captures filled in, %w", err)
	}
	if err := r.signals().Watch(r.ctx, i, condition); err != nil {
		return err
	}
	defer r.signals().Unwatch()

	w := &watch{runner: r, SignalStep: &result.SignalStep{Action: result.Expect, Name: signal.Name, Start: r.Machine.Now()}}
	record.Signal = w.SignalStep
	if err := e.judge(w, record); err != nil {
		if story := w.story(); story != "" {
			err = fmt.Errorf("%w; %s", err, story)
		}
		if w.seen.Why != "" {
			err = fmt.Errorf("%w (%s)", err, w.seen.Why)
		}
		return err
	}
	record.Observed = w.story()
	return nil
}

func (e expectSignal) judge(w *watch, record *result.Step) error {
	limit := e.within.start(w.runner, record)
	if e.hold.set && !e.within.set {
		limit = w.Start
	}
	isMet := func() bool { return w.seen.Met != machine.Forever }
	if err := w.follow(limit, isMet); err != nil {
		return err
	}
	switch {
	case isMet() && w.seen.Met <= limit:
	case w.Over:
		return errGuestIsOver
	case !e.within.set:
		return result.Errorf(result.Missed, "`for` alone counts from the start of the step, when this did not hold; add `within` to wait for it")
	default:
		record.GuestTime = w.Machine.Now()
		if err := w.follow(limit+lateness, isMet); err == nil && isMet() { // The deadline is the first cause, whatever follows.
			return fmt.Errorf("%w, but %v too late", e.within.missed(w.runner), w.seen.Met-limit)
		}
		return e.within.missed(w.runner)
	}
	if !e.hold.set {
		return nil
	}

	w.Until = w.seen.Met + e.hold.after
	isBroken := func() bool { return w.seen.Broke < w.Until }
	switch err := w.follow(w.Until, isBroken); {
	case isBroken():
		return result.Errorf(result.Missed, "it held for only %v", w.seen.Broke-w.seen.Met)
	case err == nil && w.Machine.Now() < w.Until:
		return errGuestIsOver
	default:
		return err
	}
}

// watch is a signal expectation in progress.
type watch struct {
	*runner
	*result.SignalStep
	seen machine.Observation
}

// follow lets the guest run until done, which looks at what was seen, or until the guest time.
func (w *watch) follow(until time.Duration, done func() bool) error {
	var trouble error
	for mayRun := true; ; {
		if err := w.look(); err != nil || !mayRun || done() {
			return cmp.Or(trouble, err)
		}
		w.flipped = false
		mayRun, trouble = w.await(until, func() bool {
			w.skipText()
			return w.flipped
		})
		mayRun = mayRun && trouble == nil
	}
}

func (w *watch) look() error {
	seen, err := w.signals().Observation(w.ctx)
	if len(seen.Changes) == 0 {
		w.Changes = nil // What was seen earlier may no longer be the whole story.
		return err
	}
	if w.seen, w.Changes = seen, seen.Changes; seen.Met != machine.Forever {
		w.Met = &seen.Met
	}
	return err
}

// story tells what the signal did, with times from the start of the step.
func (w *watch) story() string {
	switch len(w.Changes) {
	case 0:
		return ""
	case 1:
		if w.Machine.Now() == w.Start {
			return fmt.Sprintf("%s was %s", w.Name, w.Changes[0].Value)
		}
		return fmt.Sprintf("%s stayed %s", w.Name, w.Changes[0].Value)
	}
	text := fmt.Sprintf("%s was %s, then", w.Name, w.Changes[0].Value)
	for i, change := range w.Changes[1:] {
		if w.seen.Omitted > 0 && i+1 == len(w.Changes)/2 {
			text += fmt.Sprintf(" (%d more changes),", w.seen.Omitted)
		}
		text += fmt.Sprintf(" %s at +%v,", change.Value, change.At-w.Start)
	}
	return strings.TrimSuffix(text, ",")
}
