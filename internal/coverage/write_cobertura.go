package coverage

import (
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"time"
)

type coberturaRates struct {
	LineRate   string `xml:"line-rate,attr"`
	BranchRate string `xml:"branch-rate,attr"`
	Complexity int    `xml:"complexity,attr"`
}

type coberturaReport struct {
	XMLName xml.Name `xml:"coverage"`
	coberturaRates
	LinesCovered    int                `xml:"lines-covered,attr"`
	LinesValid      int                `xml:"lines-valid,attr"`
	BranchesCovered int                `xml:"branches-covered,attr"`
	BranchesValid   int                `xml:"branches-valid,attr"`
	Version         string             `xml:"version,attr"`
	Timestamp       int64              `xml:"timestamp,attr"`
	Source          string             `xml:"sources>source"`
	Packages        []coberturaPackage `xml:"packages>package"`
}

type coberturaPackage struct {
	Name string `xml:"name,attr"`
	coberturaRates
	Classes []coberturaClass `xml:"classes>class"`
}

type coberturaClass struct {
	Name     string `xml:"name,attr"`
	Filename string `xml:"filename,attr"`
	coberturaRates
	Comment string          `xml:",comment"`
	Methods struct{}        `xml:"methods"`
	Lines   []coberturaLine `xml:"lines>line"`
}

type coberturaLine struct {
	Number     uint32 `xml:"number,attr"`
	Hits       uint64 `xml:"hits,attr"`
	Branch     bool   `xml:"branch,attr"`
	Conditions string `xml:"condition-coverage,attr,omitempty"`
}

// WriteCobertura writes lines and source-level branches. The format has no way
// to mark object-code branches as such, so they are left out.
func (r *Report) WriteCobertura(w io.Writer, tree Tree) error {
	report := coberturaReport{
		coberturaRates: rates(r.Figures),
		LinesCovered:   r.Lines.Hit, LinesValid: r.Lines.Total,
		BranchesCovered: r.Branches.Hit, BranchesValid: r.Branches.Total,
		Version: "voln-vp", Timestamp: time.Now().Unix(), Source: tree.Root,
	}
	files := slices.Clone(r.Files)
	slices.SortStableFunc(files, func(a, b FileReport) int { return compareLabels(path.Dir(a.Path), path.Dir(b.Path)) })
	for _, inDir := range runs(files, func(a, b FileReport) bool { return path.Dir(a.Path) == path.Dir(b.Path) }) {
		pkg := coberturaPackage{Name: path.Dir(inDir[0].Path), coberturaRates: rates(NewReport(inDir).Figures)}
		for _, f := range inDir {
			class := coberturaClass{Name: path.Base(f.Path), Filename: f.Path, coberturaRates: rates(f.Figures), Lines: coberturaLines(f)}
			if !f.isMeasured(Branches) {
				class.Comment = linesComment
			}
			pkg.Classes = append(pkg.Classes, class)
		}
		report.Packages = append(report.Packages, pkg)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", " ")
	if err := encoder.Encode(report); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func coberturaLines(f FileReport) []coberturaLine {
	branches := f.talliesByLine(Branches)
	lines := make([]coberturaLine, len(f.LineCounts))
	for i, line := range f.LineCounts {
		lines[i] = coberturaLine{Number: line.Number, Hits: line.Count}
		if t := branches[line.Number]; t.Total > 0 {
			lines[i].Branch, lines[i].Conditions = true, fmt.Sprintf("%d%% (%d/%d)", 100*t.Hit/t.Total, t.Hit, t.Total)
		}
	}
	return lines
}

func (f FileReport) talliesByLine(m Metric) map[uint32]Tally {
	tallies := map[uint32]Tally{}
	for _, point := range f.Points {
		if point.Metric == m {
			t := tallies[point.Line]
			t.count(point.Count > 0, point.weight())
			tallies[point.Line] = t
		}
	}
	return tallies
}

func rates(f Figures) coberturaRates {
	return coberturaRates{LineRate: rate(f.Lines), BranchRate: rate(f.Branches)}
}

// rate rounds down, as a Tally does.
func rate(t Tally) string {
	const scale = 10_000
	return strconv.FormatFloat(float64(int64(t.Hit)*scale/int64(max(t.Total, 1)))/scale, 'f', -1, 64)
}
