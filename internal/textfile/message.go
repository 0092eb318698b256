package textfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Suggest returns an ending for a message about an unknown word: the nearest
// valid one or, if none is near, the valid ones.
func Suggest(word string, valid []string) string {
	const mostListed, longestWord = 24, 100
	if len(valid) == 0 || len(word) > longestWord {
		return ""
	}
	distance := func(v string) int { return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(v)) }
	// Of words equally near, one of the same length is likelier: two letters were swapped.
	stretch := func(v string) int { return max(len(v)-len(word), len(word)-len(v)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Or(distance(a)-distance(b), stretch(a)-stretch(b)) })
	if distance(nearest) <= min(len(word)-1, max(2, len(word)/3)) || len(valid) > mostListed {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; expected one of: " + strings.Join(valid, ", ")
}

// OneLine blanks the control characters by which text from a file could steer a terminal or start a line.
func OneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Some joins the first few of items with separator, and says how many more there are.
func Some(items []string, most int, separator string) string {
	if more := len(items) - most; more > 0 {
		items = append(items[:most:most], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(items, separator)
}
