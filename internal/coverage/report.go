package coverage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// SchemaVersion is the version of a Report's JSON.
const SchemaVersion = 1

// Report is the figures of a Set, with all their details in order. As JSON it
// can be read and united again with nothing lost.
type Report struct {
	SchemaVersion int `json:"schema_version"`
	Figures
	// Problems are inputs that measured nothing. Any of them is a failure.
	Problems []string     `json:"problems,omitempty"`
	Notes    []string     `json:"notes,omitempty"`
	Files    []FileReport `json:"files"`
}

// FileReport is the part of a report about one source file.
type FileReport struct {
	Path string `json:"path"`
	Figures
	// Measured has branches and mcdc where an input gave them in full for this file.
	Measured   []Metric `json:"measured,omitempty"`
	LineCounts []Line   `json:"line_counts"`
	Points     []Count  `json:"points,omitempty"`
}

func (f FileReport) isMeasured(m Metric) bool { return slices.Contains(f.Measured, m) }

// Only returns the part of a file that is on the chosen lines. NewReport counts its figures.
func (f FileReport) Only(chosen func(line uint32) bool) FileReport {
	f.LineCounts = slices.DeleteFunc(slices.Clone(f.LineCounts), func(l Line) bool { return !chosen(l.Number) })
	f.Points = slices.DeleteFunc(slices.Clone(f.Points), func(c Count) bool { return !chosen(c.Line) })
	return f
}

// Count is a point, and how often it was reached.
type Count struct {
	Point
	Count uint64 `json:"count"`
}

// Report computes the figures.
func (s *Set) Report() *Report {
	files := make([]FileReport, 0, len(s.files))
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		f := s.files[path]
		report := FileReport{Path: path, LineCounts: f.lines.all(), Points: f.countedPoints()}
		for m := range metricCount {
			if f.measured.has(m) {
				report.Measured = append(report.Measured, m)
			}
		}
		files = append(files, report)
	}
	r := NewReport(files)
	r.Problems, r.Notes = distinct(s.problems), distinct(s.notes)
	return r
}

// NewReport returns a report of the given files, with their figures counted afresh.
func NewReport(files []FileReport) *Report {
	r := &Report{SchemaVersion: SchemaVersion, Files: append([]FileReport{}, files...)}
	for i := range r.Files {
		f := &r.Files[i]
		f.Figures = Figures{}
		for _, line := range f.LineCounts {
			f.Lines.count(line.Count > 0, 1)
		}
		for _, point := range f.Points {
			f.tally(point.Metric).count(point.Count > 0, point.weight())
		}
		r.add(f.Figures)
	}
	return r
}

func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// countedPoints returns in order the points that have the most exact naming of their line and metric.
func (f *File) countedPoints() []Count {
	all := make([]Count, 0, len(f.points))
	for point, i := range f.points {
		all = append(all, Count{point, f.counts[i]})
	}
	slices.SortFunc(all, func(a, b Count) int { return comparePoints(a.Point, b.Point) })

	counted := all[:0]
	for len(all) > 0 {
		n, best := 0, 0
		for ; n < len(all) && all[n].Line == all[0].Line && all[n].Metric == all[0].Metric; n++ {
			best = max(best, all[n].Naming.exactness())
		}
		for _, point := range all[:n] {
			if point.Naming.exactness() == best {
				counted = appendPoint(counted, point)
			}
		}
		all = all[n:]
	}
	return counted
}

// appendPoint joins functions that start at one place: they are instantiations
// whose names differ by a type. The shortest name comes first and is kept.
func appendPoint(points []Count, next Count) []Count {
	if next.Metric == Functions && next.Naming == BySpan && len(points) > 0 {
		if last := &points[len(points)-1]; last.sameDecision(next.Point) {
			last.Count = sum(last.Count, next.Count)
			return points
		}
	}
	return append(points, next)
}

// Miss is something that was not covered.
type Miss struct {
	Path   string `json:"path"`
	Metric Metric `json:"metric"`
	Span
	What string `json:"what"`
	// Source is the text of the line, if the file could be read.
	Source string `json:"source,omitempty"`
}

// Place returns FILE:LINE, with the columns where they are known.
func (m Miss) Place() string { return fmt.Sprintf("%s:%s", m.Path, m.Span) }

func (m Miss) String() string {
	if m.Source == "" {
		return m.Place() + ": " + m.What
	}
	return m.Place() + ": " + m.What + ": " + m.Source
}

// Misses names all that was not covered, in the order of the source.
func (r *Report) Misses(tree Tree) []Miss {
	misses := []Miss{}
	for _, f := range r.Files {
		inFile := f.misses()
		if len(inFile) == 0 {
			continue
		}
		source := tree.source(f.Path)
		for _, miss := range inFile {
			miss.Source = source.excerpt(miss.Line)
			misses = append(misses, miss)
		}
	}
	return misses
}

func (f FileReport) misses() []Miss {
	var misses []Miss
	for _, line := range f.LineCounts {
		if line.Count == 0 {
			misses = append(misses, Miss{Path: f.Path, Metric: Lines, Span: Span{Line: line.Number}, What: "line never ran"})
		}
	}
	for i, point := range f.Points {
		named := point.Naming == ByCount && i > 0 && f.Points[i-1].Count == 0 && f.Points[i-1].sameDecision(point.Point)
		if point.Count == 0 && !named {
			misses = append(misses, Miss{Path: f.Path, Metric: point.Metric, Span: point.Span, What: point.missed()})
		}
	}
	slices.SortStableFunc(misses, func(a, b Miss) int { return cmp.Compare(a.Line, b.Line) })
	return misses
}
