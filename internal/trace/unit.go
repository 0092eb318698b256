package trace

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Unit is the unit in which a signal's numbers are kept.
type Unit string

// The units that have other spellings or multiples.
const (
	Ratio        Unit = "ratio" // a fraction of 1, shown in percent
	Percent      Unit = "%"
	Second       Unit = "s"
	Hertz        Unit = "Hz"
	Volt         Unit = "V"
	Pascal       Unit = "Pa"
	Celsius      Unit = "°C"
	Acceleration Unit = "m/s²"
	AngularRate  Unit = "rad/s"
)

const standardGravity = 9.80665

// conversion takes a number from the unit that it was written in to a signal's own.
type conversion struct {
	spellings     string // separated by spaces; messages show the first
	scale, offset float64
}

func (c conversion) apply(n float64) float64 { return n*c.scale + c.offset }

// conversions lists what may be written for u. No two spellings differ only in case.
func (u Unit) conversions() []conversion {
	switch u {
	case Ratio:
		return []conversion{{"%", 0.01, 0}}
	case Percent:
		return []conversion{{"% %rh rh pct", 1, 0}}
	case Second:
		return []conversion{
			{"s sec secs second seconds", 1, 0},
			{"ms msec millis milliseconds", 1e-3, 0},
			{"us µs μs usec micros microseconds", 1e-6, 0},
			{"ns nsec nanos nanoseconds", 1e-9, 0},
			{"min minutes", 60, 0},
		}
	case Hertz:
		return []conversion{{"Hz", 1, 0}, {"kHz", 1e3, 0}, {"MHz", 1e6, 0}}
	case Volt:
		return []conversion{{"V volts", 1, 0}, {"mV", 1e-3, 0}}
	case Pascal:
		return []conversion{{"Pa", 1, 0}, {"hPa mbar", 100, 0}, {"kPa", 1e3, 0}, {"bar", 1e5, 0}}
	case Celsius:
		return []conversion{{"°C C degC ℃", 1, 0}, {"K", 1, -273.15}, {"°F F degF", 5.0 / 9, -160.0 / 9}}
	case Acceleration:
		return []conversion{{"m/s² m/s2 m/s^2 m/s/s mps2", 1, 0}, {"g", standardGravity, 0}, {"mg", standardGravity / 1000, 0}}
	case AngularRate:
		return []conversion{{"rad/s", 1, 0}, {"°/s deg/s dps", math.Pi / 180, 0}, {"rpm", math.Pi / 30, 0}}
	}
	return []conversion{{string(u), 1, 0}}
}

// from returns the conversion to u from a unit as written. No unit means u.
func (u Unit) from(written string) (conversion, error) {
	if written == "" {
		return conversion{scale: 1}, nil
	}
	var valid []string
	for _, c := range u.conversions() {
		spellings := strings.Fields(c.spellings)
		if slices.ContainsFunc(spellings, func(s string) bool { return strings.EqualFold(s, written) }) {
			return c, nil
		}
		valid = append(valid, spellings[:min(1, len(spellings))]...)
	}
	switch {
	case !utf8.ValidString(written):
		return conversion{}, fmt.Errorf("the unit %q is not UTF-8; save the file as UTF-8", written)
	case len(valid) == 0:
		return conversion{}, fmt.Errorf("it has no unit, so %q does not fit", written)
	}
	return conversion{}, fmt.Errorf("the unit %q does not fit; expected one of: %s", written, strings.Join(valid, ", "))
}

// Format spells a number with its unit, to at most seven digits.
func (u Unit) Format(n float64) string {
	name := string(u)
	switch size := math.Abs(n); {
	case u == Ratio:
		n, name = n*100, "%"
	case u == Hertz && size >= 1e6:
		n, name = n/1e6, "MHz"
	case u == Hertz && size >= 1e3:
		n, name = n/1e3, "kHz"
	case u == Second && size > 0 && size < 1e-3:
		n, name = n*1e6, "µs"
	case u == Second && size > 0 && size < 1:
		n, name = n*1e3, "ms"
	}
	return strconv.FormatFloat(n, 'g', 7, 64) + name
}

// splitUnit splits "9.81m/s²" or "5 ms" after the number.
func splitUnit(text string) (number, unit string) {
	for i := range len(text) {
		if c := text[i]; isDigit(c) || c == '.' || c == ',' || c == '+' || c == '-' {
			continue
		}
		isExponent := text[i]|0x20 == 'e' && i+1 < len(text) && strings.IndexByte("+-0123456789", text[i+1]) >= 0
		if !isExponent {
			return text[:i], strings.TrimSpace(text[i:])
		}
	}
	return text, ""
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseNumber reads a finite decimal number.
func parseNumber(text string) (float64, bool) {
	if _, rest := splitUnit(text); rest != "" {
		return 0, false // ParseFloat would also take NaN, Inf and hexadecimal
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil
}
