package textfile

import (
	"fmt"
	"strings"
	"time"
)

// maxDuration keeps sums of durations far from overflow.
const maxDuration = 3650 * 24 * time.Hour

// ParseDuration reads a duration that is not negative: 90 (seconds), 1.5m, 1d, 500ms or 1m30s.
func ParseDuration(text string) (time.Duration, error) {
	spelled, scale := strings.ToLower(strings.TrimSpace(text)), time.Duration(1)
	isNumber := func(s string) bool { return strings.Trim(s, "0123456789.") == "" }
	if days, ok := strings.CutSuffix(spelled, "d"); ok && isNumber(days) {
		spelled, scale = days+"h", 24
	} else if isNumber(spelled) {
		spelled += "s"
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 || d > maxDuration/scale {
		return 0, fmt.Errorf("%q is not a duration such as 90, 500ms, 1.5m or 1d", text)
	}
	return d * scale, nil
}

// Duration is a time.Duration that decodes from TOML through ParseDuration.
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = ParseDuration(string(text))
	return err
}
