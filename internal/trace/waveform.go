package trace

import (
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Waveform is a stretch of a VCD, thinned to what a plot can show.
type Waveform struct {
	From, To time.Duration
	Tracks   []Track
}

// Track is one signal of a waveform. Min and Max span the numbers that it took.
type Track struct {
	Signal
	Points []Point // the first is at or before the waveform's start

	step time.Duration // changes within one step share a point
}

// Point is a change or, where they crowd, a run of changes from At to Until.
type Point struct {
	At, Until time.Duration
	Value     Value   // from Until on
	Min, Max  float64 // of the numbers in the run; Min > Max if it has none
}

// ReadWaveform reads what a Recorder wrote, between two times; to may lie past
// the end. Memory is bounded by maxPoints for each signal, and no spike is lost.
func ReadWaveform(name string, r io.Reader, from, to time.Duration, maxPoints int) (*Waveform, error) {
	in := newLines(name, r)
	w := &Waveform{From: from, To: from}
	codes, err := w.readDeclarations(in)
	if err != nil {
		return nil, err
	}
	var at time.Duration
	for at <= to {
		if err := in.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch line := in.text; line[0] {
		case '$':
		case '#':
			n, err := strconv.ParseInt(line[1:], 10, 64)
			if err != nil || time.Duration(n) < at {
				return nil, in.errorf("bad time %q", line)
			}
			at = time.Duration(n)
		default:
			value, code, spaced := strings.Cut(line, " ")
			if !spaced {
				value, code = line[:1], line[1:]
			}
			i, declared := codes[code]
			if !declared || !w.Tracks[i].add(max(at, from), value, from, max(maxPoints, 2)) {
				return nil, in.errorf("bad value change %q", line)
			}
		}
	}
	w.To = max(from, min(at, to))
	return w, nil
}

// readDeclarations adds the tracks, and returns their indexes by identifier.
func (w *Waveform) readDeclarations(in *lines) (map[string]int, error) {
	codes := map[string]int{}
	var unit Unit
	for {
		if err := in.next(); errors.Is(err, io.EOF) {
			return nil, in.errorf("the file ends before $enddefinitions")
		} else if err != nil {
			return nil, err
		}
		switch f := strings.Fields(in.text); {
		case f[0] == "$enddefinitions":
			return codes, nil
		case f[0] == "$comment" && len(f) == 5 && f[1] == "unit":
			unit = Unit(f[3])
		case f[0] == "$var" && len(f) == 6:
			s := Signal{Name: f[4], Kind: Quantity, Unit: unit, Min: math.Inf(1), Max: math.Inf(-1)}
			switch f[1] {
			case "wire":
				s.Kind = Pin
			case "string":
				s.Kind = Choice
			}
			codes[f[3]], unit = len(w.Tracks), ""
			w.Tracks = append(w.Tracks, Track{Signal: s, step: 1})
		}
	}
}

// add appends a change, and reports whether its value could be read.
func (t *Track) add(at time.Duration, text string, from time.Duration, maxPoints int) bool {
	v, ok := t.read(text)
	if !ok {
		return false
	}
	if at == from {
		t.Points, t.Min, t.Max = t.Points[:0], math.Inf(1), math.Inf(-1) // only the last value before the start shows
	}
	p := Point{At: at, Until: at, Value: v, Min: math.Inf(1), Max: math.Inf(-1)}
	if v.State == Known {
		p.Min, p.Max = v.Number, v.Number
	}
	t.Min, t.Max = min(t.Min, p.Min), max(t.Max, p.Max)
	t.merge(p)
	for len(t.Points) > maxPoints {
		crowded := t.Points
		t.Points, t.step = t.Points[:0], t.step*2
		for _, p := range crowded {
			t.merge(p)
		}
	}
	return true
}

func (t *Track) merge(p Point) {
	if n := len(t.Points); n > 0 && t.Points[n-1].At/t.step == p.At/t.step {
		last := &t.Points[n-1]
		last.Until, last.Value, last.Min, last.Max = p.Until, p.Value, min(last.Min, p.Min), max(last.Max, p.Max)
		return
	}
	t.Points = append(t.Points, p)
}

func (t *Track) read(text string) (Value, bool) {
	const maxChoices = 64
	switch {
	case t.Kind == Pin && text == "x":
		return Value{State: Unknown}, true
	case t.Kind == Pin:
		v, err := t.parseWord(text)
		return v, err == nil
	case t.Kind == Choice:
		word, ok := strings.CutPrefix(text, "s")
		if !slices.Contains(t.Choices, word) {
			t.Choices = append(t.Choices, word)
		}
		return Number(float64(slices.Index(t.Choices, word))), ok && len(t.Choices) <= maxChoices
	case text == "rnan":
		return Value{}, true
	}
	n, ok := parseNumber(strings.TrimPrefix(text, "r"))
	return Number(n), ok
}
