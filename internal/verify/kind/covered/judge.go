package covered

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/coverage"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

const (
	mostRecorded = 1000 // misses of an area in the receipt; misses.txt has them all
	mostShown    = 30   // lines of detail in a reason
)

// judgement applies a gate's policy to the union of its reports.
type judgement struct {
	*Gate
	session  *gate.Session
	tree     coverage.Tree
	measured map[string]bool // the project's files that have code in a report

	failures, details, summary []string
}

// judge fills in the gate's record. It returns what was counted, and the verdict.
func (g *Gate) judge(s *gate.Session, tree coverage.Tree, united *coverage.Report) (*coverage.Report, error) {
	j := judgement{Gate: g, session: s, tree: tree, measured: map[string]bool{}, failures: slices.Clone(united.Problems)}
	files := j.ownFiles(united)
	names := make([]string, len(files))
	for i, f := range files {
		names[i], j.measured[f.Path] = f.Path, f.Lines.Total > 0
	}
	counted := coverage.NewReport(j.exclude(files))
	counted.Problems = united.Problems
	j.checkExemptions()
	for _, note := range s.Record.Notes {
		counted.Notes = append(counted.Notes, strings.TrimPrefix(fmt.Sprintf("%s: %s: %s", note.Location, note.Topic, note.Text), ": "))
	}
	for _, sc := range g.scopes(s, names) {
		j.judgeScope(sc, counted.Files)
	}

	s.Record.Summary = strings.TrimPrefix(s.Record.Summary+"; "+strings.Join(j.summary, "; "), "; ")
	if len(j.failures) == 0 {
		return counted, nil
	}
	lines := slices.Concat(j.failures, j.details)
	if more := len(lines) - mostShown; more > 0 {
		lines = append(lines[:mostShown], fmt.Sprintf("and %d more: see %s/misses.txt", more, gate.Home(s.Record.Name)))
	}
	return counted, result.Errorf(result.NotVerified, "%s", strings.Join(lines, "\n"))
}

func (j *judgement) note(topic, location, format string, args ...any) {
	j.session.Record.Notes = append(j.session.Record.Notes, result.Note{Topic: topic, Location: location, Text: fmt.Sprintf(format, args...)})
}

func (j *judgement) fail(format string, args ...any) {
	j.failures = append(j.failures, fmt.Sprintf(format, args...))
}

// ownFiles leaves out system headers and libraries.
func (j *judgement) ownFiles(united *coverage.Report) (own []coverage.FileReport) {
	for _, note := range united.Notes {
		j.note("coverage", "", "%s", note)
	}
	var outside []string
	for _, f := range united.Files {
		if path.IsAbs(f.Path) {
			outside = append(outside, f.Path)
		} else {
			own = append(own, f)
		}
	}
	if len(outside) > 0 {
		j.note("not counted", "", "files outside the project: %d, such as %s", len(outside), outside[0])
	}
	return own
}

// exclude applies and lists the exclusions. One that no longer does anything
// fails, since lines move, and it would hide whatever came to stand there.
func (j *judgement) exclude(files []coverage.FileReport) []coverage.FileReport {
	for _, exclusion := range j.Exclude {
		var removed *coverage.Report
		files, removed = exclusion.apply(files)
		j.note("excluded", exclusion.place(), "%s (%s)", exclusion.Reason, removed.Figures)
		switch {
		case exclusion.Lines != nil && removed.IsComplete():
			j.fail("the exclusion of %s holds no miss; correct its lines, or remove it", exclusion.place())
		case len(removed.Files) == 0 && !slices.ContainsFunc(j.session.Sources, exclusion.Path.matches):
			j.fail("the exclusion of %s matches no file; paths start at the project root", exclusion.Path)
		}
	}
	return files
}

func (j *judgement) checkExemptions() {
	for _, exemption := range j.Absent {
		if !slices.ContainsFunc(j.session.Sources, exemption.Path.matches) {
			j.fail("absent: %s matches no file; paths start at the project root", exemption.Path)
		}
		j.note("absent", string(exemption.Path), "%s", exemption.Reason)
	}
}

func (j *judgement) isExplained(file string) bool {
	return slices.ContainsFunc(j.Absent, func(e Exemption) bool { return e.Path.matches(file) }) ||
		slices.ContainsFunc(j.Exclude, func(e Exclusion) bool { return e.Lines == nil && e.Path.matches(file) })
}

func (j *judgement) judgeScope(sc scope, files []coverage.FileReport) {
	report := coverage.NewReport(slices.DeleteFunc(slices.Clone(files), func(f coverage.FileReport) bool { return !sc.has(f.Path) }))
	name, required, misses := cmp.Or(sc.area, "total"), sc.requirements(), report.Misses(j.tree)
	j.record(sc, report, misses)

	failures := report.Failures(required)
	if sc.area == "" && report.Lines.Total == 0 && len(failures) == 0 {
		failures = append(failures, "the reports have no line of the project's files")
	}
	if len(required) > 0 {
		failures = append(failures, j.lacking(sc)...)
	}
	for _, failure := range failures {
		j.fail("%s: %s", name, failure)
	}
	for _, miss := range misses {
		if report.IsBelow(required, miss.Metric) && len(j.details) < mostRecorded && !slices.Contains(j.details, miss.String()) {
			j.details = append(j.details, miss.String())
		}
	}
	if len(required) > 0 {
		outcome := result.Pass
		if len(failures) > 0 {
			outcome = result.Fail
		}
		j.session.Record.Cases = append(j.session.Record.Cases, result.GateCase{Name: name, Outcome: outcome, Reason: strings.Join(failures, "; ")})
	}
}

// lacking names what a strict scope should have been measured on, and was not.
func (j *judgement) lacking(sc scope) (failures []string) {
	for _, pattern := range sc.Sources {
		if !slices.ContainsFunc(j.session.Sources, pattern.matches) {
			failures = append(failures, fmt.Sprintf("sources: %s matches no file; paths start at the project root", pattern))
		}
	}
	for _, file := range j.session.Sources {
		if !j.measured[file] && sc.expects(file) && !j.isExplained(file) {
			failures = append(failures, file+" is in no report; test it, or say why under absent")
		}
	}
	return failures
}

func (j *judgement) record(sc scope, report *coverage.Report, misses []coverage.Miss) {
	required := sc.requirements()
	count := func(m coverage.Metric) result.CoverageCount {
		c := result.CoverageCount{Hit: report.Of(m).Hit, Total: report.Of(m).Total}
		if least, ok := required[m]; ok {
			c.Required = least.String()
		}
		return c
	}
	figures := result.CoverageFigures{
		Area: sc.area, Lines: count(coverage.Lines), Branches: count(coverage.Branches), ObjectBranches: count(coverage.ObjectBranches),
		Functions: count(coverage.Functions), Statements: count(coverage.Statements), MCDC: count(coverage.MCDC),
	}
	for _, miss := range misses[:min(len(misses), mostRecorded)] {
		figures.Misses = append(figures.Misses, miss.String())
	}
	j.session.Record.Coverage = append(j.session.Record.Coverage, figures)

	for _, pkg := range sc.packages {
		if !slices.ContainsFunc(report.Files, func(f coverage.FileReport) bool { return f.Lines.Total > 0 && sc.packageOf(f.Path) == pkg }) {
			j.note("unavailable", pkg.Dir, "package %s has no instrumented code that is counted", pkg.Name)
		}
	}
	if sc.area != "" || len(j.session.Areas) == 0 || len(required) > 0 {
		j.summary = append(j.summary, fmt.Sprintf("%s: %s", cmp.Or(sc.area, "total"), report.Figures))
	}
}
