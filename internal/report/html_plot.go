package report

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/markup"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
)

const (
	mostLanes  = 16
	mostPoints = 600 // of a lane: about one for every two pixels
)

// missedSignal returns the step that failed, if it watched a signal.
func (v *scenarioView) missedSignal() (*result.Step, bool) {
	i := v.failedStep()
	if i < 0 || v.Steps[i].Signal == nil || v.Steps[i].Signal.Action != result.Expect || v.Cause != result.Missed {
		return nil, false
	}
	return &v.Steps[i], true
}

// putCloseUp plots a missed expectation on a scale of its own: its microseconds vanish in the whole.
func (v *scenarioView) putCloseUp() {
	step, ok := v.missedSignal()
	if !ok {
		return
	}
	s := span{from: step.Signal.Start, to: max(step.GuestTime, step.Signal.Start), origin: step.Signal.Start}
	if met := step.Signal.Met; met != nil {
		s.to = max(s.to, *met)
	}
	v.Put(`<h3>Around the failure <span>guest time from the start of the step, at {}</span></h3>`, s.origin)
	v.putPlot(s.widened(8, v.GuestTime), step.Signal.Name)
}

// putSignals plots the whole timeline, if a step or the guest moved a signal.
func (v *scenarioView) putSignals() {
	if _, err := os.Stat(v.path(machine.WaveformFile)); v.Dir == "" || err != nil {
		return
	}
	s := v.timeline()
	if len(v.signalSteps()) == 0 {
		s.to = max(s.to, v.GuestTime)
	}
	v.Put(`<h3>Signals <span>guest time</span> <a href="{}">{}</a></h3>`, markup.Link(v.Dir, machine.WaveformFile), machine.WaveformFile)
	v.putPlot(s.widened(30, v.GuestTime), "")
}

// signalSteps returns the indexes of the scenario's own steps that drove or watched a signal.
func (v *scenarioView) signalSteps() (steps []int) {
	first, end := v.shownSteps()
	for i := max(first, v.inherited()); i < end; i++ {
		if v.Steps[i].Signal != nil {
			steps = append(steps, i)
		}
	}
	return steps
}

// lane is a signal, and the steps that are drawn on it.
type lane struct {
	name  string
	track *trace.Track // nil if the signal never moved, and for replays
	steps []int
}

// replayLane holds the replays, which belong to no one signal.
const replayLane = "replay"

// lanes returns the signals that steps name within s, in their order, and then others that moved.
func (v *scenarioView) lanes(s span, tracks []trace.Track) (lanes []lane) {
	find := func(name string) *lane {
		i := slices.IndexFunc(lanes, func(l lane) bool { return l.name == name })
		if i < 0 {
			i, lanes = len(lanes), append(lanes, lane{name: name})
		}
		return &lanes[i]
	}
	for _, i := range v.signalSteps() {
		if signal := v.Steps[i].Signal; signal.Start <= s.to && max(signal.Start, signal.Until, v.Steps[i].GuestTime) >= s.from {
			l := find(cmp.Or(signal.Name, replayLane))
			l.steps = append(l.steps, i)
		}
	}
	for _, pins := range []bool{false, true} { // Pins that no step names are mostly buses, which tell least.
		for i, track := range tracks {
			isNamed := slices.ContainsFunc(lanes, func(l lane) bool { return l.name == track.Name })
			if (track.Kind == trace.Pin) == pins && (isNamed || len(track.Points) > 1) {
				find(track.Name).track = &tracks[i]
			}
		}
	}
	return lanes
}

// focusOn puts the named lane first, and drops those on which nothing happens.
func focusOn(name string, lanes []lane) (kept []lane) {
	for _, l := range lanes {
		if l.name == name {
			kept = slices.Insert(kept, 0, l)
		} else if l.track != nil && len(l.track.Points) > 1 {
			kept = append(kept, l)
		}
	}
	return kept
}

func (v *scenarioView) readTracks(s span) ([]trace.Track, error) {
	file, err := os.Open(v.path(machine.WaveformFile))
	if os.IsNotExist(err) { // Nothing moved.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	waveform, err := trace.ReadWaveform(machine.WaveformFile, file, s.from, s.to, mostPoints)
	if err != nil {
		return nil, err
	}
	return waveform.Tracks, nil
}

// putPlot draws the signals within s. With a focus, only that signal's expectations are drawn.
func (v *scenarioView) putPlot(s span, focus string) {
	tracks, err := v.readTracks(s)
	if err != nil {
		v.Put(`<p class="quiet">The waveform cannot be drawn: {}</p>`, err)
		return
	}
	lanes := v.lanes(s, tracks)
	if focus != "" {
		lanes = focusOn(focus, lanes)
	}
	lanes, left := markup.First(lanes, mostLanes)
	if len(lanes) == 0 {
		v.Put(`<p class="quiet">No signal moved during these steps.</p>`)
		return
	}
	v.Put(`<figure class="plot" data-from="{}" data-to="{}">`, int64(s.from-s.origin), int64(s.to-s.origin))
	v.putAxis(s, 10)
	for _, l := range lanes {
		v.putLane(l, s, focus == "" || focus == l.name)
	}
	v.Put(`<figcaption><span><i class="inject"></i>injected</span><span><i class="window good"></i>expected, and seen</span>`)
	if _, missed := v.missedSignal(); missed {
		v.Put(`<span><i class="window bad"></i>expected, and missed</span>`)
	}
	v.Put(`<span><i class="due"></i>deadline</span>`)
	if left > 0 {
		v.Put(`<span>{} not drawn</span>`, markup.Count(left, "more signal"))
	}
	v.Put("</figcaption></figure>\n")
}

func (v *scenarioView) putLane(l lane, s span, withExpectations bool) {
	v.Put(`<div class="lane"><code>{}`, l.name)
	height := "pin"
	if t := l.track; t != nil && (t.Kind == trace.Quantity || t.Kind == trace.Measure) {
		if height = "level"; t.Min < t.Max {
			v.Put(`<small>{} to {}</small>`, t.Unit.Format(fourDigits(t.Min)), t.Unit.Format(fourDigits(t.Max)))
		}
	}
	v.Put(`</code><div class="trace {}">`, height)
	for _, i := range l.steps {
		if withExpectations || v.Steps[i].Signal.Action != result.Expect {
			v.putMarker(i, s)
		}
	}
	if l.track != nil {
		v.putTrack(l.track, s)
	} else if changes := v.Steps[l.steps[0]].Signal.Changes; len(changes) > 0 {
		v.Put(`<small class="roomy over">stayed {}</small>`, changes[0].Value)
	}
	v.Put("</div></div>\n")
}

// fourDigits rounds the ends of a lane's scale to fit beside it.
func fourDigits(n float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 4, 64), 64)
	return rounded
}

// putMarker draws a step on its lane. The list of steps has the same for the keyboard.
func (v *scenarioView) putMarker(i int, s span) {
	step := &v.Steps[i]
	signal, left := step.Signal, s.at(step.Signal.Start)
	v.Put(`<a href="#{}" title="{}: {}" tabindex="-1" `, v.stepID(i), step.Position, markup.Shorten(step.Text, longestLine))
	switch signal.Action {
	case result.Inject:
		v.Put(`class="inject" style="left:{}%"></a>`, left)
	case result.Replay:
		v.Put(`class="window neutral" style="left:{}%;width:{}%"></a><u class="inject" style="left:{}%"></u>`, left, s.at(signal.Until)-left, left)
		v.Put(`<small class="under" style="left:{}%">{}</small>`, left, markup.Count(signal.Samples, "sample"))
	case result.Expect:
		v.Put(`class="window {}" style="left:{}%;width:{}%"></a>`, markup.ToneOf(step.Outcome), left, s.at(max(step.GuestTime, signal.Until, signal.Start))-left)
		if step.Deadline > 0 && s.holds(step.Deadline) {
			v.Put(`<u class="due {}" style="left:{}%;width:{}%"></u>`, markup.ToneOf(step.Outcome), left, s.at(step.Deadline)-left)
		}
	}
}

// putTrack draws a signal in a box of 100 by 100: its values as a line, crowded changes
// as a band between their extremes, and the lack of a value as dashes.
func (v *scenarioView) putTrack(t *trace.Track, s span) {
	low, high := t.Min, t.Max
	if t.Kind == trace.Pin {
		low, high = 0, 1
	}
	y := func(n float64) float64 {
		if low >= high {
			return 70
		}
		return 100 * (high - n) / (high - low)
	}
	var line, busy, void strings.Builder
	joined := false
	for i, point := range t.Points {
		from, until, next := s.at(point.At), s.at(point.Until), 100.0
		if i+1 < len(t.Points) {
			next = s.at(t.Points[i+1].At)
		}
		if point.Min < point.Max {
			fmt.Fprintf(&busy, "M%.2f %.0fH%.2fV%.0fH%.2fz", from, y(point.Min), until, y(point.Max), from)
		}
		level := y(point.Value.Number)
		switch state := point.Value.State; {
		case state == trace.Unknown:
			fmt.Fprintf(&busy, "M%.2f 0H%.2fV100H%.2fz", until, next, until)
		case state != trace.Known:
			fmt.Fprintf(&void, "M%.2f 50H%.2f", until, next)
		case joined && point.Min == point.Max:
			fmt.Fprintf(&line, "V%.0fH%.2f", level, next)
		default:
			fmt.Fprintf(&line, "M%.2f %.0fH%.2f", until, level, next)
		}
		joined = point.Value.State == trace.Known
		v.putValue(t, point.Value, until, next-until, joined && level < 50)
	}
	weight := "sparse"
	if len(t.Points) > mostPoints/4 {
		weight = "dense"
	}
	v.Put(`<svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label="{} over time"><path class="busy" d="{}"/><path class="void" d="{}"/><path class="{}" d="{}"/></svg>`,
		t.Name, &busy, &void, weight, &line)
}

// putValue labels a stretch that has the room, in percent of the plot, on the side away from its line.
func (v *scenarioView) putValue(t *trace.Track, value trace.Value, left, room float64, isHigh bool) {
	const letter = 0.8 // its width in a wide window; in a narrow one it is four times that
	const wide = 10    // A pin's level shows by itself, but for a long stretch with no edge to compare.
	if room < 2*letter || t.Kind == trace.Pin && (room < wide || value.State == trace.Known && len(t.Points) > 1) {
		return
	}
	text := t.Format(value)
	needed := letter * float64(len(text)+1)
	if room < needed {
		return
	}
	class := "over"
	if isHigh {
		class = "under"
	}
	if room > 4*needed {
		class += " roomy"
	}
	v.Put(`<small class="{}" style="left:{}%">{}</small>`, class, left, text)
}
