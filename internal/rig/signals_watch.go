package rig

import (
	"fmt"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/rp1"
)

// keptChanges is how much of a watched signal's history is kept: half from its start, half from its end.
const keptChanges = 8

// watch follows one signal for an expectation.
type watch struct {
	*header
	flip func()
	edge *model.Timer // the next edge of a pulsing pin, if it would be news

	active    bool
	signal    int
	condition trace.Condition
	seen      machine.Observation
	// inexact are the times of seen that a guest's access has just set. An emulator
	// dates an access only to its block of instructions, but stops right after it.
	inexact []*time.Duration
}

func newWatch(h *header, env *model.Env, flip func()) *watch {
	w := &watch{header: h, flip: flip}
	w.edge = env.NewTimer(func() { w.changed(w.signal) })
	return w
}

func (w *watch) start(signal int, c trace.Condition) {
	w.active, w.signal, w.condition = true, signal, c
	w.seen = machine.Observation{Met: machine.Forever, Broke: machine.Forever}
	w.inexact = nil
	w.look()
}

func (w *watch) stop() {
	w.active = false
	w.edge.Stop()
}

func (w *watch) changed(signal int) {
	if !w.active || signal != w.signal {
		return
	}
	if news := w.look(); news != nil {
		if w.rig.system.Firing() == "" {
			w.inexact = append(w.inexact, news)
		}
		w.flip()
	}
}

// look notes the signal's value, and returns the time that it set if that met or broke the condition.
func (w *watch) look() (news *time.Duration) {
	now, value := w.rig.Now(), w.terminals[w.signal].get()
	holds := w.condition.Holds(value)
	switch {
	case w.seen.Broke != machine.Forever:
		return nil
	case holds && w.seen.Met == machine.Forever:
		w.seen.Met, news = now, &w.seen.Met
	case !holds && w.seen.Met != machine.Forever:
		w.seen.Broke, news = now, &w.seen.Broke
	}

	text := w.Signals[w.signal].Format(value)
	w.edge.Stop()
	if pad := w.chip.Pad(w.signal); isPin(w.signal) && pad.Level == rp1.Pulsing {
		// Either the next edge decides or none does, so even a fast wave costs two events at most.
		if w.condition.Holds(trace.Number(1-value.Number)) == holds {
			text = fmt.Sprintf("pulsing (%s, %s high)", trace.Hertz.Format(pad.Wave.Frequency()), trace.Ratio.Format(pad.Wave.Duty()))
		} else if w.seen.Broke == machine.Forever {
			w.edge.At(pad.Wave.NextEdge(now))
		}
	}
	w.note(result.SignalChange{At: now, Value: text})
	return news
}

func (w *watch) note(change result.SignalChange) {
	changes := w.seen.Changes
	if len(changes) > 0 && changes[len(changes)-1].Value == change.Value {
		return
	}
	if len(changes) == keptChanges {
		changes = slices.Delete(changes, keptChanges/2, keptChanges/2+1)
		w.seen.Omitted++
	}
	w.seen.Changes = append(changes, change)
}

// observation returns what was seen up to the guest's stop.
func (w *watch) observation() machine.Observation {
	for _, at := range w.inexact {
		for i := 1; i < len(w.seen.Changes); i++ {
			if change := &w.seen.Changes[i]; change.At >= *at {
				change.At = w.rig.Now()
			}
		}
		*at = w.rig.Now()
	}
	w.inexact = nil
	seen := w.seen
	seen.Changes = slices.Clone(seen.Changes)
	if t := w.terminals[w.signal]; t.why != nil && t.get().State != trace.Known {
		seen.Why = t.why()
	}
	return seen
}
