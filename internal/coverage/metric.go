package coverage

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Metric is a kind of thing that can be covered.
type Metric uint8

// The metrics, in the order in which reports show them.
const (
	Lines          Metric = iota
	Branches              // outcomes of conditions in the source
	ObjectBranches        // outcomes of conditional branch instructions
	Functions
	Statements // of Go profiles
	MCDC
	metricCount
)

var metricNames = [metricCount]string{"lines", "branches", "object-branches", "functions", "statements", "mcdc"}

// Metrics lists every metric.
func Metrics() []Metric {
	return []Metric{Lines, Branches, ObjectBranches, Functions, Statements, MCDC}
}

func (m Metric) String() string { return metricNames[m] }

// MarshalText returns the metric's name.
func (m Metric) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText reads a metric's name, in any letter case.
func (m *Metric) UnmarshalText(text []byte) error {
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(text))), "_", "-")
	i := slices.Index(metricNames[:], name)
	if i < 0 {
		return fmt.Errorf("unknown figure %q%s", text, textfile.Suggest(name, metricNames[:]))
	}
	*m = Metric(i)
	return nil
}

// metricSet is a set of metrics.
type metricSet uint8

func (s *metricSet) add(m Metric)     { *s |= 1 << m }
func (s metricSet) has(m Metric) bool { return s&(1<<m) != 0 }

// Tally is how many things of a kind there are, and how many were covered.
type Tally struct {
	Hit   int `json:"hit"`
	Total int `json:"total"`
}

func (t *Tally) count(hit bool, weight int) {
	t.Total += weight
	if hit {
		t.Hit += weight
	}
}

// String rounds down, so that only a complete figure reads 100%.
func (t Tally) String() string {
	if t.Total == 0 {
		return "unavailable"
	}
	tenths := int64(t.Hit) * 1000 / int64(t.Total)
	return fmt.Sprintf("%d/%d (%d.%d%%)", t.Hit, t.Total, tenths/10, tenths%10)
}

// Figures has a tally for each metric.
type Figures struct {
	Lines          Tally `json:"lines"`
	Branches       Tally `json:"branches"`
	ObjectBranches Tally `json:"object_branches,omitzero"`
	Functions      Tally `json:"functions,omitzero"`
	Statements     Tally `json:"statements,omitzero"`
	MCDC           Tally `json:"mcdc,omitzero"`
}

// Of returns the tally of one metric.
func (f Figures) Of(m Metric) Tally { return *f.tally(m) }

func (f *Figures) tally(m Metric) *Tally {
	return [metricCount]*Tally{&f.Lines, &f.Branches, &f.ObjectBranches, &f.Functions, &f.Statements, &f.MCDC}[m]
}

func (f *Figures) add(other Figures) {
	for m := range metricCount {
		t, o := f.tally(m), other.Of(m)
		t.Hit += o.Hit
		t.Total += o.Total
	}
}

// IsComplete reports whether nothing is missed.
func (f Figures) IsComplete() bool {
	return !slices.ContainsFunc(Metrics(), func(m Metric) bool { return f.Of(m).Hit < f.Of(m).Total })
}

// Shown lists the metrics that a table of these figures has columns for.
func (f Figures) Shown() []Metric {
	return slices.DeleteFunc(Metrics(), func(m Metric) bool { return m != Lines && f.Of(m).Total == 0 })
}

func (f Figures) String() string {
	var parts []string
	for _, m := range f.Shown() {
		parts = append(parts, fmt.Sprintf("%s %s", m, f.Of(m)))
	}
	return strings.Join(parts, ", ")
}

// maxCount is where counts saturate. A count that wrapped could turn a hit into a miss.
const maxCount = 1<<63 - 1

func sum(a, b uint64) uint64 {
	total, carry := bits.Add64(a, b, 0)
	if carry != 0 {
		return maxCount
	}
	return min(total, maxCount)
}
