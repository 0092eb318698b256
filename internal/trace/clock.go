package trace

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// unixTimes is where a count of seconds can only be a date: September 2001.
	unixTimes = 1e9 * time.Second
	// maxLength is the limit on the time that a trace spans.
	maxLength = 3650 * 24 * time.Hour
)

// clock turns a table's timestamps into times since the replay began.
type clock struct {
	tick     time.Duration // the column's unit
	started  bool
	origin   time.Duration
	last     time.Duration
	lastText string
}

func tickOf(unit string) (time.Duration, error) {
	c, err := Second.from(unit)
	return time.Duration(math.Round(c.scale * 1e9)), err
}

// read returns the time of the next row.
func (c *clock) read(text string) (time.Duration, error) {
	at, isDate, err := c.parse(text)
	if err != nil {
		return 0, err
	}
	// A date, or a time before an oscilloscope's trigger, says nothing about when to begin.
	if !c.started && (isDate || at < 0 || at >= unixTimes) {
		c.origin = at
	}
	if c.started && at < c.last {
		return 0, fmt.Errorf("time runs backwards, from %s to %s", c.lastText, text)
	}
	c.started, c.last, c.lastText = true, at, text
	if since := at - c.origin; since >= 0 && since <= maxLength {
		return since, nil
	}
	return 0, fmt.Errorf("the time %s is more than ten years after the start", text)
}

func (c *clock) parse(text string) (at time.Duration, isDate bool, err error) {
	if text == "" {
		return 0, false, errors.New("the row has no time")
	}
	if strings.IndexByte(text, ':') >= 0 {
		at, err = parseDate(text)
		return at, true, err
	}
	number, unit := splitUnit(text)
	n, ok := parseNumber(number)
	if !ok {
		return 0, false, fmt.Errorf("%q is not a time", text)
	}
	tick := c.tick
	if unit != "" {
		if tick, err = tickOf(unit); err != nil {
			return 0, false, fmt.Errorf("%q is not a time: %w", text, err)
		}
	}
	ns := n * float64(tick)
	switch size := math.Abs(ns); {
	case size < 1<<50:
		return time.Duration(math.Round(ns)), false, nil
	case size >= 1<<62:
		return 0, false, fmt.Errorf(`the time %s is too large; if it is not in seconds, name the column as in "time [ms]"`, text)
	}
	// A float cannot hold a date to the nanosecond, so take the two parts apart.
	wholeText, fractionText, _ := strings.Cut(number, ".")
	whole, wholeErr := strconv.ParseInt(wholeText, 10, 64)
	fraction, fractionErr := strconv.ParseFloat("0."+fractionText, 64)
	if wholeErr != nil || fractionErr != nil || n < 0 || strings.ContainsAny(fractionText, "eE") {
		return time.Duration(ns), false, nil
	}
	return time.Duration(whole)*tick + time.Duration(math.Round(fraction*float64(tick))), false, nil
}

// parseDate reads an ISO 8601 date and time, or a time of day.
func parseDate(text string) (time.Duration, error) {
	iso := strings.Replace(strings.ToUpper(text), " ", "T", 1)
	if strings.IndexByte(iso, ':') <= len("15") {
		iso = "1970-01-01T" + iso
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, iso); err == nil && t.Year() >= 1970 && t.Year() < 2100 {
			return time.Duration(t.UnixNano()), nil
		}
	}
	return 0, fmt.Errorf("%q is not a time; write seconds, 14:05:09.250 or 2027-01-31T14:05:09.250", text)
}
