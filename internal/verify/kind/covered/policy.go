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
	Lines          *scalar `toml:"lines"`
	Branches       *scalar `toml:"branches"`
	ObjectBranches *scalar `toml:"object_branches"`
	Functions      *scalar `toml:"functions"`
	Statements     *scalar `toml:"statements"`
	MCDC           *scalar `toml:"mcdc"`
}

// scalar is a number or a string as it was written. It is parsed later, where an error can have its line.
type scalar struct{ text string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *scalar) UnmarshalText(text []byte) error {
	s.text = string(text)
	return nil
}

// readRequirements takes the prefix of the rule's keys.
func (r Rule) readRequirements(prefix string) (coverage.Requirements, error) {
	t, required := cmp.Or(r.Require, &Thresholds{}), coverage.Requirements{}
	for m, written := range []*scalar{
		coverage.Lines: t.Lines, coverage.Branches: t.Branches, coverage.ObjectBranches: t.ObjectBranches,
		coverage.Functions: t.Functions, coverage.Statements: t.Statements, coverage.MCDC: t.MCDC,
	} {
		if written == nil {
			continue
		}
		least, err := coverage.ParsePercentage(written.text)
		if err != nil {
			return nil, gate.Invalid(prefix+"require."+strings.ReplaceAll(coverage.Metric(m).String(), "-", "_"), "is wrong: %w", err)
		}
		required[coverage.Metric(m)] = least
	}
	if r.Require != nil && len(required) == 0 {
		return nil, gate.Invalid(prefix+"require", "is empty; give figures, as in { lines = 100 }, or leave it out")
	}
	return required, nil
}

// requirements is for a rule that has been validated.
func (r Rule) requirements() coverage.Requirements {
	required, _ := r.readRequirements("")
	return required
}

func (r Rule) validate(prefix string) error {
	if _, err := r.readRequirements(prefix); err != nil {
		return err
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
	Lines *scalar `toml:"lines"` // 12 or "12-15"
}

func (e Exclusion) validate(key string) error {
	if e.Lines != nil {
		if first, last := e.lines(); first < 1 || last < first {
			return gate.Invalid(key+".lines", `is %q, which is not a line or a range of lines such as "12-15"`, e.Lines.text)
		}
	}
	return e.Exemption.validate(key)
}

// lines gives 0 for what is not a number.
func (e Exclusion) lines() (first, last uint64) {
	from, to, isRange := strings.Cut(e.Lines.text, "-")
	if !isRange {
		to = from
	}
	first, _ = strconv.ParseUint(strings.TrimSpace(from), 10, 64)
	last, _ = strconv.ParseUint(strings.TrimSpace(to), 10, 64)
	return first, last
}

func (e Exclusion) place() string {
	if e.Lines == nil {
		return string(e.Path)
	}
	return fmt.Sprintf("%s:%s", e.Path, e.Lines.text)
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
			first, last := e.lines()
			within := func(line uint32) bool { return first <= uint64(line) && uint64(line) <= last }
			kept = append(kept, f.Only(func(line uint32) bool { return !within(line) }))
			gone = append(gone, f.Only(within))
		}
	}
	return kept, coverage.NewReport(gone)
}
