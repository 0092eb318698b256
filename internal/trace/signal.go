// Package trace holds signals over time: their names, units and values, the
// trace and CSV files that drive them, and the VCD files that record them.
package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Kind tells what a signal's values are.
type Kind uint8

// The kinds of signal.
const (
	Pin      Kind = iota // 0, 1 or z; driven and observed
	Quantity             // a number that a sensor senses; driven
	Measure              // a number measured at a pad, or no value; observed
	Choice               // one of a few words, numbered from 0; driven
)

// Signal is something that a scenario can drive or observe.
type Signal struct {
	Name     string
	Kind     Kind
	Unit     Unit     // of a Quantity or Measure
	Min, Max float64  // of a Quantity or Measure
	Choices  []string // of a Choice
	Part     string   // the kind of part that the signal belongs to, if any
}

// Driven reports whether the signal can be injected.
func (s *Signal) Driven() bool { return s.Kind != Measure }

// Observed reports whether the guest can move the signal.
func (s *Signal) Observed() bool { return s.Kind == Pin || s.Kind == Measure }

// State tells a number from the ways of having none.
type State uint8

// The states.
const (
	Absent   State = iota // a channel that reaches no pin
	Known                 // the value is a number
	Floating              // z: nothing drives the pin
	Unknown               // x: drivers disagree, or the level is not modelled bit by bit
)

// Value is a signal's value. The zero Value is "no value".
type Value struct {
	State  State
	Number float64 // in the signal's unit; zero unless Known
}

// Number returns the value n.
func Number(n float64) Value { return Value{State: Known, Number: n} }

// Parse reads a value as a scenario spells it: 1, z, 9.81, 0.5g, 50% or nack.
func (s *Signal) Parse(text string) (Value, error) {
	if s.Kind == Pin || s.Kind == Choice {
		return s.parseWord(text)
	}
	digits, unit := splitUnit(text)
	n, ok := parseNumber(digits)
	if !ok {
		return Value{}, fmt.Errorf("%s takes a number, not %q", s.Name, text)
	}
	from, err := s.Unit.from(unit)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", s.Name, err)
	}
	return s.inRange(from.apply(n))
}

func (s *Signal) parseWord(text string) (Value, error) {
	word := strings.ToLower(text)
	if s.Kind == Choice {
		if i := slices.Index(s.Choices, word); i >= 0 {
			return Number(float64(i)), nil
		}
		return Value{}, fmt.Errorf("%s cannot be %q%s", s.Name, text, textfile.Suggest(text, s.Choices))
	}
	switch word {
	case "0", "low", "false":
		return Number(0), nil
	case "1", "high", "true":
		return Number(1), nil
	case "z":
		return Value{State: Floating}, nil
	}
	if n, ok := parseNumber(word); ok && (n == 0 || n == 1) {
		return Number(math.Abs(n)), nil
	}
	return Value{}, fmt.Errorf("%s is a pin and takes 0, 1 or z, not %q", s.Name, text)
}

func (s *Signal) inRange(n float64) (Value, error) {
	// A limit that was given in another unit may land a rounding error outside.
	if limited := min(max(n, s.Min), s.Max); nearlyEqual(n, limited) {
		return Number(limited), nil
	}
	hint := ""
	if s.Unit == Ratio && n > 1 {
		hint = "; a number with no % is a fraction of 1"
	}
	return Value{}, fmt.Errorf("%s is outside the range of %s, %s to %s%s",
		s.Unit.Format(n), s.Name, s.Unit.Format(s.Min), s.Unit.Format(s.Max), hint)
}

// Format spells a value for a person.
func (s *Signal) Format(v Value) string {
	switch {
	case v.State == Absent:
		return "no value"
	case v.State == Floating:
		return "z"
	case v.State == Unknown:
		return "x"
	case s.Kind == Choice:
		return s.Choices[int(v.Number)]
	case s.Kind == Pin:
		return strconv.Itoa(int(v.Number))
	}
	return s.Unit.Format(v.Number)
}

// Catalogue is the signals of one machine. A signal is known by its index.
type Catalogue []Signal

// Find returns the index of a signal, whatever the name's letter case.
func (c Catalogue) Find(name string) (int, error) {
	if i := slices.IndexFunc(c, func(s Signal) bool { return strings.EqualFold(s.Name, name) }); i >= 0 {
		return i, nil
	}
	return 0, c.unknown(name)
}

func (c Catalogue) unknown(name string) error {
	owner, _, dotted := strings.Cut(strings.ToLower(name), ".")
	var all, siblings []string
	for _, s := range c {
		all = append(all, s.Name)
		if strings.HasPrefix(s.Name, owner+".") {
			siblings = append(siblings, s.Name)
		}
	}
	shortened := func(full string) bool { return strings.HasPrefix(full, strings.ToLower(name)) }
	if i := slices.IndexFunc(siblings, shortened); i >= 0 {
		return fmt.Errorf("unknown signal %q; did you mean %q?", name, siblings[i])
	}
	if len(siblings) > 0 {
		return fmt.Errorf("unknown signal %q%s", name, textfile.Suggest(name, siblings))
	}
	hint := ""
	if dotted {
		hint = fmt.Sprintf(" (no part is attached as %q)", owner)
	}
	return fmt.Errorf("unknown signal %q%s%s", name, hint, textfile.Suggest(name, all))
}
