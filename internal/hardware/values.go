package hardware

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as an integer or as text such as "64KiB".
type Size uint64

var sizeUnits = [...]string{"B", "KiB", "MiB", "GiB", "TiB"}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Size) UnmarshalText(text []byte) error {
	number, shift := strings.ToLower(string(text)), 0
	for i, unit := range sizeUnits[1:] {
		if rest, found := strings.CutSuffix(number, strings.ToLower(unit)); found {
			number, shift = rest, 10*(i+1)
		}
	}
	count, err := Value(strings.TrimSpace(number)).Uint()
	if err != nil || count > math.MaxInt64>>shift {
		return fmt.Errorf(`%q is not a size; write a number of bytes, or text such as "64KiB", "16MiB" or "8GiB"`, text)
	}
	*s = Size(count << shift)
	return nil
}

// String uses the largest unit that divides the size.
func (s Size) String() string {
	unit := 0
	if s != 0 {
		unit = min(bits.TrailingZeros64(uint64(s))/10, len(sizeUnits)-1)
	}
	return fmt.Sprintf("%d %s", s>>(10*unit), sizeUnits[unit])
}

// Value is a TOML string, number or boolean, kept as its text.
type Value string

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Value) UnmarshalText(text []byte) error {
	*v = Value(text)
	return nil
}

// Uint reads the value as an integer, in any of TOML's notations.
func (v Value) Uint() (uint64, error) {
	text := string(v)
	// Go would take a leading zero for octal.
	leadingZero := len(text) > 1 && text[0] == '0' && !strings.ContainsAny(text[1:2], "xob")
	number, err := strconv.ParseUint(text, 0, 64)
	if err != nil || leadingZero {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return number, nil
}

// Lines is a list of interrupt inputs, each written as a number or as a run
// such as "128-191".
type Lines []LineRun

// LineRun is an inclusive run of interrupt inputs.
type LineRun struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *LineRun) UnmarshalText(text []byte) error {
	const most = 1019 // The architectural limit of a GIC, which is the larger controller.
	firstText, lastText, isRun := strings.Cut(string(text), "-")
	if !isRun {
		lastText = firstText
	}
	first, firstErr := Value(strings.TrimSpace(firstText)).Uint()
	last, lastErr := Value(strings.TrimSpace(lastText)).Uint()
	if firstErr != nil || lastErr != nil || first > last || last > most {
		return fmt.Errorf(`%q is not an interrupt; write a number up to %d, or a run such as "64-67"`, text, most)
	}
	*r = LineRun{int(first), int(last)}
	return nil
}

// Numbers lists the inputs one by one, in the order of the device's outputs.
func (l Lines) Numbers() []int {
	var numbers []int
	for _, run := range l {
		for n := run.First; n <= run.Last; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// String lists the inputs as they are written in board.toml.
func (l Lines) String() string {
	runs := make([]string, len(l))
	for i, run := range l {
		runs[i] = strconv.Itoa(run.First)
		if run.Last != run.First {
			runs[i] += "-" + strconv.Itoa(run.Last)
		}
	}
	return strings.Join(runs, ", ")
}
