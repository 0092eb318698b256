package tool

import (
	"regexp"
	"strings"
	"sync"
)

var (
	dotted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+\.\d+`) })
	// beforeVersion allows "v" or "go" in front of a version, but no part of a longer one.
	beforeVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[\s(\[,;:="'/])[A-Za-z_-]*$`) })
	afterVersion  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\.?($|[\s)\],;"'])`) })
)

// Match reports whether a tool's output gives exactly the pinned version, and
// returns the line that has the tool's version. That is the first dotted number
// outside brackets: others are those of its packaging and its libraries. An empty pin matches.
func Match(output, pinned string) (line string, matches bool) {
	at := firstVersion(output)
	start := strings.LastIndexByte(output[:max(at, 0)], '\n') + 1
	line, _, _ = strings.Cut(output[start:], "\n")
	line = strings.TrimSpace(line)
	if pinned == "" {
		return line, true
	}
	for from := 0; ; from++ {
		found := strings.Index(output[from:], pinned)
		if found < 0 {
			return line, false
		}
		from += found
		end := from + len(pinned)
		isWhole := beforeVersion().MatchString(output[max(0, from-64):from]) && afterVersion().MatchString(output[end:])
		// A pin with no dotted number, such as a date or a commit, may stand anywhere.
		if isWhole && (from <= at && at < end || !dotted().MatchString(pinned)) {
			return line, true
		}
	}
}

// firstVersion returns the offset of the first dotted number outside brackets, else of the first, else -1.
func firstVersion(output string) int {
	all := dotted().FindAllStringIndex(output, 32)
	for _, match := range all {
		if before := output[:match[0]]; strings.Count(before, "(") <= strings.Count(before, ")") {
			return match[0]
		}
	}
	if len(all) == 0 {
		return -1
	}
	return all[0][0]
}

// Version returns the version in a tool's output, in the form that a manifest would pin it.
func Version(output string) string {
	at := firstVersion(output)
	if at < 0 {
		return ""
	}
	version := output[at:]
	if end := strings.IndexAny(version, " \t\r\n)],;\"'"); end >= 0 {
		version = version[:end]
	}
	return strings.TrimSuffix(version, ".")
}
