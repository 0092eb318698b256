package coverage

import (
	"fmt"
	"math"
	"strconv"
)

// cutField is bytes.Cut at a comma, for fields so short that a loop is faster.
func cutField(fields []byte) (first, rest []byte) {
	for i, c := range fields {
		if c == ',' {
			return fields[:i], fields[i+1:]
		}
	}
	return fields, nil
}

// cutLine takes a line number from the front of two or more fields.
func cutLine(fields []byte) (number uint32, rest []byte, err error) {
	text, rest := cutField(fields)
	if len(rest) == 0 {
		return 0, nil, fmt.Errorf("expected a line number and more fields, not %.40q", fields)
	}
	number, err = parseLine(text)
	return number, rest, err
}

func parseLine(text []byte) (uint32, error) {
	number, ok := parseDigits(text)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a line number", text)
	}
	return checkLine(number)
}

// parseCount also takes what real tools write: "-" for never evaluated, an
// exponent, and a negative count from a racing counter, which shows nothing.
func parseCount(text []byte) (uint64, error) {
	if count, ok := parseDigits(text); ok || string(text) == "-" {
		return count, nil
	}
	count, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil || math.IsNaN(count) || math.IsInf(count, 0):
		return 0, fmt.Errorf("%.40q is not a count", text)
	case count >= maxCount:
		return maxCount, nil
	default:
		return uint64(max(count, 0)), nil
	}
}

func parseDigits(text []byte) (n uint64, ok bool) {
	n, size := leadingDigits(text)
	return n, size > 0 && size == len(text)
}

// leadingDigits reads as much of a number as cannot overflow.
func leadingDigits(text []byte) (n uint64, size int) {
	const mostDigits = 18
	for ; size < len(text) && size < mostDigits && isDigit(text[size]); size++ {
		n = n*10 + uint64(text[size]-'0')
	}
	return n, size
}

func isDigit(c byte) bool { return c-'0' <= 9 }
