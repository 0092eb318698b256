package judge

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Suite reads a test suite's output a line at a time, in bounded memory.
type Suite interface {
	// Line takes one line, without its ending or colour codes and with its
	// indentation. It reports whether the suite has ended. A caller with more
	// lines may go on: a further suite adds to the same verdict.
	Line(text string) (done bool)
	// Verdict judges the lines so far. A suite that has not ended fails.
	Verdict() Verdict
}

// GuestSuite is a Suite that is read while it runs.
type GuestSuite interface {
	Suite
	// Begun reports whether a test may have started.
	Begun() bool
}

// NewSuite returns a reader for a format that a guest prints on its console:
// "ztest", "unity" or "tap", which includes KTAP.
func NewSuite(format string) (GuestSuite, error) {
	switch format {
	case "ztest":
		return &ztest{}, nil
	case "unity":
		return &unity{}, nil
	case "tap":
		return newTAP(), nil
	}
	return nil, fmt.Errorf("unknown suite format %q: use ztest, unity or tap", format)
}

// pattern compiles expr on first use, which keeps it out of start-up.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// timestamp matches Linux's "[    1.250000] ", with or without a log level and
// a caller, and Zephyr's "[00:00:01.250,000] ".
var timestamp = pattern(`^(?:<\d+>)?\[ *\d[\d:.,]*\](?:\[ *[TC]\d+\])? ?`)

func trimTimestamp(line string) string {
	if strings.HasPrefix(line, "[") || strings.HasPrefix(line, "<") {
		return line[len(timestamp().FindString(line)):]
	}
	return line
}

// number reads digits that a pattern has matched. It saturates, so that sums of
// absurd counts cannot wrap round into plausible ones.
func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 64) // out of range gives the largest value
	return int(min(n, math.MaxInt32))
}
