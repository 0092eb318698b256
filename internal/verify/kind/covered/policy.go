package covered

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// Rule is the policy for an area. One that requires nothing is informational.
type Rule struct {
	Require *Thresholds `toml:"require"`
	// Sources narrows the area to the files that match, all of which the reports must then have.
	Sources []Pattern `toml:"sources"`
}

// Thresholds are the least percentages that pass.
type Thresholds struct {
	Lines          *coverage.Percentage `toml:"lines"`
	Branches       *coverage.Percentage `toml:"branches"`
	ObjectBranches *coverage.Percentage `toml:"object_branches"`
	Functions      *coverage.Percentage `toml:"functions"`
	Statements     *coverage.Percentage `toml:"statements"`
	MCDC           *coverage.Percentage `toml:"mcdc"`
}

func (r Rule) requirements() coverage.Requirements {
	t, required := cmp.Or(r.Require, &Thresholds{}), coverage.Requirements{}
	for m, least := range map[coverage.Metric]*coverage.Percentage{
		coverage.Lines: t.Lines, coverage.Branches: t.Branches, coverage.ObjectBranches: t.ObjectBranches,
		coverage.Functions: t.Functions, coverage.Statements: t.Statements, coverage.MCDC: t.MCDC,
	} {
		if least != nil {
			required[m] = *least
		}
	}
	return required
}

func (r Rule) validate(prefix string) error {
	if r.Require != nil && len(r.requirements()) == 0 {
		return gate.Invalid(prefix+"require", "is empty; give figures, as in { lines = 100 }, or leave it out")
	}
	for _, pattern := range r.Sources {
		if err := pattern.validate(prefix + "sources"); err != nil {
			return err
		}
	}
	return nil
}

// Pattern names files from the project root: one file, a directory, or a glob in which ** crosses directories.
type Pattern string

func (p Pattern) clean() string { return path.Clean(string(p)) }

func (p Pattern) validate(key string) error {
	if p == "" || path.IsAbs(string(p)) || strings.HasPrefix(p.clean(), "..") || !doublestar.ValidatePattern(p.clean()) {
		return gate.Invalid(key, `is %q; give a file, a directory or a pattern below the project root, such as "src/**/*.c"`, p)
	}
	return nil
}

func (p Pattern) matches(file string) bool {
	return file == p.clean() || isBelow(p.clean(), file) || doublestar.MatchUnvalidated(p.clean(), file)
}

func isBelow(dir, file string) bool { return dir == "." || strings.HasPrefix(file, dir+"/") }

// Exemption says why source files are in no report. If they turn up in one, they count.
type Exemption struct {
	Path   Pattern `toml:"path"`
	Reason string  `toml:"reason"`
}

func (e Exemption) validate(key string) error {
	if strings.TrimSpace(e.Reason) == "" {
		return gate.Invalid(key+".reason", "must say why")
	}
	return e.Path.validate(key + ".path")
}

// Exclusion takes files, or some of their lines, out of the figures.
type Exclusion struct {
	Exemption
	Lines *LineRange `toml:"lines"`
}

func (e Exclusion) place() string {
	if e.Lines == nil {
		return string(e.Path)
	}
	return fmt.Sprintf("%s:%s", e.Path, e.Lines)
}

// apply removes what is excluded from files, and returns that.
func (e Exclusion) apply(files []coverage.FileReport) (kept []coverage.FileReport, removed *coverage.Report) {
	var gone []coverage.FileReport
	for _, f := range files {
		switch {
		case !e.Path.matches(f.Path):
			kept = append(kept, f)
		case e.Lines == nil:
			gone = append(gone, f)
		default:
			kept = append(kept, f.Only(func(line uint32) bool { return !e.Lines.holds(line) }))
			gone = append(gone, f.Only(e.Lines.holds))
		}
	}
	return kept, coverage.NewReport(gone)
}

// LineRange is written as 12 or "12-15".
type LineRange struct{ first, last uint32 }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *LineRange) UnmarshalText(text []byte) error {
	from, to, isRange := strings.Cut(string(text), "-")
	if !isRange {
		to = from
	}
	first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 32)
	last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 32)
	if cmp.Or(err1, err2) != nil || first < 1 || last < first {
		return fmt.Errorf(`%q is not a line or a range of lines, such as "12-15"`, text)
	}
	*r = LineRange{uint32(first), uint32(last)}
	return nil
}

func (r *LineRange) holds(line uint32) bool { return r.first <= line && line <= r.last }

func (r *LineRange) String() string {
	if r.first == r.last {
		return fmt.Sprint(r.first)
	}
	return fmt.Sprintf("%d-%d", r.first, r.last)
}
