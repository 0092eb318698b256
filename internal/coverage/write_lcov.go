package coverage

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// WriteLCOV writes a tracefile that lcov 1.x and 2.x read. Object-code branches
// go in sections whose test name says so, never beside branches in the source.
func (r *Report) WriteLCOV(w io.Writer) error {
	out := lcovWriter{bufio.NewWriterSize(w, 64<<10)}
	for _, f := range r.Files {
		byMetric, byImage := map[Metric][]Count{}, map[string][]Count{}
		for _, point := range f.Points {
			if point.Metric == ObjectBranches {
				byImage[point.Image] = append(byImage[point.Image], point)
			} else {
				byMetric[point.Metric] = append(byMetric[point.Metric], point)
			}
		}
		test := ""
		if !f.isMeasured(Branches) {
			test = linesTest
		}
		out.open(test, f.Path)
		out.functions(byMetric[Functions], f.Functions)
		out.branches(byMetric[Branches])
		out.lines(f.LineCounts)
		for _, image := range slices.Sorted(maps.Keys(byImage)) {
			out.open(objectTest+image, f.Path)
			out.branches(byImage[image])
			out.lines(linesOf(byImage[image]))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, noteComment+textfile.OneLine(note))
	}
	return out.Flush()
}

// linesOf returns the lines of some points, with counts that add nothing.
// genhtml drops the branches of a section that has no lines.
func linesOf(points []Count) []Line {
	lines := make([]Line, len(points))
	for i, point := range points {
		lines[i].Number = point.Line
	}
	return slices.Compact(lines)
}

// lcovWriter leaves errors for Flush to report.
type lcovWriter struct{ *bufio.Writer }

func (w lcovWriter) open(test, path string) {
	fmt.Fprintf(w, "TN:%s\nSF:%s\n", textfile.OneLine(test), textfile.OneLine(path))
}

func (w lcovWriter) functions(points []Count, total Tally) {
	names, taken := make([]string, len(points)), map[string]bool{}
	for i, point := range points {
		names[i] = textfile.OneLine(point.Name)
		if taken[names[i]] { // FNDA finds a function by its name alone.
			names[i] += fmt.Sprintf("@%d:%d", point.Line, point.Column)
		}
		taken[names[i]] = true
		fmt.Fprintf(w, "FN:%d,%s\n", point.Line, names[i])
	}
	for i, point := range points {
		fmt.Fprintf(w, "FNDA:%d,%s\n", point.Count, names[i])
	}
	fmt.Fprintf(w, "FNF:%d\nFNH:%d\n", total.Total, total.Hit)
}

func (w lcovWriter) branches(points []Count) {
	if len(points) == 0 {
		return
	}
	var total Tally
	for _, decisions := range runs(points, func(a, b Count) bool { return a.Line == b.Line }) {
		for n, outcomes := range runs(decisions, func(a, b Count) bool { return a.sameDecision(b.Point) }) {
			evaluated := slices.ContainsFunc(outcomes, func(c Count) bool { return c.Count > 0 })
			for i, outcome := range outcomes {
				taken := "-"
				if evaluated {
					taken = strconv.FormatUint(outcome.Count, 10)
				}
				block, branch := lcovNumbers(outcome.Point, n, i)
				_, _ = w.WriteString("BRDA:" + strconv.Itoa(int(outcome.Line)) + "," + block + "," + branch + "," + taken + "\n")
				total.count(outcome.Count > 0, 1)
			}
		}
	}
	fmt.Fprintf(w, "BRF:%d\nBRH:%d\n", total.Total, total.Hit)
}

// lcovNumbers keeps the numbers that a point was read with, so that the output
// unites with its inputs, and otherwise numbers it by its place on the line.
func lcovNumbers(p Point, decision, outcome int) (block, branch string) {
	const firstFree = 1000 // above the numbers that compilers give
	block, branch = strconv.Itoa(decision), strconv.Itoa(outcome)
	switch {
	case p.Naming == ByCount:
		return strconv.Itoa(firstFree), branch // Which outcomes they are is unknown, so they must match no others.
	case p.Metric == ObjectBranches:
		address, _ := strconv.ParseUint(p.Site, 16, 64) // as ObjectBranch wrote it
		return strconv.FormatUint(address, 10), fmt.Sprint(Once(p.Name == NotTaken))
	case p.Naming == BySpan:
		return block, branch
	}
	if _, numbered := parseDigits([]byte(p.Name)); numbered {
		return textfile.OneLine(p.Site), p.Name
	}
	return textfile.OneLine(p.Site), strconv.Itoa(firstFree + outcome)
}

// lines ends a section.
func (w lcovWriter) lines(lines []Line) {
	var total Tally
	for _, line := range lines {
		record := strconv.AppendUint(append(w.AvailableBuffer(), "DA:"...), uint64(line.Number), 10)
		record = strconv.AppendUint(append(record, ','), line.Count, 10)
		_, _ = w.Write(append(record, '\n'))
		total.count(line.Count > 0, 1)
	}
	fmt.Fprintf(w, "LF:%d\nLH:%d\nend_of_record\n", total.Total, total.Hit)
}

// runs splits a list wherever two neighbours do not belong together.
func runs[T any](list []T, together func(a, b T) bool) [][]T {
	var all [][]T
	for len(list) > 0 {
		n := 1
		for n < len(list) && together(list[n-1], list[n]) {
			n++
		}
		all, list = append(all, list[:n]), list[n:]
	}
	return all
}
