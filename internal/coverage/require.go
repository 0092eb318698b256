package coverage

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Percentage is a threshold that is compared in integers. It is a struct so
// that a decoder cannot take the number 100 for 100 millionths.
type Percentage struct{ millionths uint64 }

const percentDigits, onePercent = 6, 1_000_000

// ParsePercentage reads a number from 0 to 100, such as "99.5" or "100%".
func ParsePercentage(text string) (Percentage, error) {
	whole, fraction, _ := strings.Cut(strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "%")), ".")
	if whole != "" && len(fraction) <= percentDigits {
		n, ok := parseDigits([]byte(whole + fraction + strings.Repeat("0", percentDigits-len(fraction))))
		if ok && n <= 100*onePercent {
			return Percentage{n}, nil
		}
	}
	return Percentage{}, fmt.Errorf("%q is not a percentage from 0 to 100 with at most %d decimals", text, percentDigits)
}

func (p Percentage) String() string {
	return strconv.FormatFloat(float64(p.millionths)/onePercent, 'f', -1, 64) + "%"
}

// of returns the fewest hits that reach p.
func (p Percentage) of(total int) int {
	const all = 100 * onePercent
	return int((p.millionths*uint64(total) + all - 1) / all)
}

// Requirements are the least that each figure must be.
type Requirements map[Metric]Percentage

// ParseRequirements reads terms such as "lines=100".
func ParseRequirements(terms []string) (Requirements, error) {
	required := Requirements{}
	for _, term := range terms {
		name, value, ok := strings.Cut(term, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not FIGURE=PERCENT, as in lines=100", term)
		}
		var m Metric
		if err := m.UnmarshalText([]byte(name)); err != nil {
			return nil, err
		}
		if _, twice := required[m]; twice {
			return nil, fmt.Errorf("%s is required twice", m)
		}
		least, err := ParsePercentage(value)
		if err != nil {
			return nil, err
		}
		required[m] = least
	}
	return required, nil
}

// Failures returns each reason why the report does not pass. A figure that
// nothing measured, or that was measured for only some of the files, fails.
func (r *Report) Failures(required Requirements) []string {
	failures := slices.Clone(r.Problems)
	for _, m := range slices.Sorted(maps.Keys(required)) {
		t, least := r.Of(m), required[m]
		switch unmeasured := r.unmeasured(m); {
		case len(unmeasured) > 0:
			failures = append(failures, fmt.Sprintf("%s: the inputs cannot support this figure for %s; %s", m, some(unmeasured), r.advice(m, unmeasured[0])))
		case t.Total == 0:
			failures = append(failures, fmt.Sprintf("%s: none were measured, so %s cannot be shown", m, least))
		}
		if r.IsBelow(required, m) {
			failures = append(failures, fmt.Sprintf("%s: %s is below %s, which takes %d", m, t, least, least.of(t.Total)))
		}
	}
	return failures
}

// IsBelow reports whether a figure falls short of what is required of it.
func (f Figures) IsBelow(required Requirements, m Metric) bool {
	return f.Of(m).Hit < required[m].of(f.Of(m).Total)
}

// unmeasured lists the files with code for which no input gives m in full.
func (r *Report) unmeasured(m Metric) []string {
	var paths []string
	for _, f := range r.Files {
		if (m == Branches || m == MCDC) && f.Lines.Total > 0 && !f.isMeasured(m) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (r *Report) advice(m Metric, file string) string {
	switch {
	case m == MCDC:
		return "build and export with MC/DC turned on"
	case path.Ext(file) == ".go":
		return "Go profiles have no branches, so require statements"
	case isRust(file):
		return "Rust's branches come only from the JSON of cargo llvm-cov --branch --json"
	case r.ObjectBranches.Total > 0:
		return "a run on the target has object-code branches only, so require object-branches or add a host report"
	default:
		return "export them (lcov: --rc branch_coverage=1; llvm-cov: without --skip-expansions)"
	}
}

func some(names []string) string { return textfile.Some(names, 3, ", ") }
