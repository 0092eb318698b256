// Package coverage reads coverage reports, unites them, and writes them out.
// Every figure is recomputed from detail records; summaries are never believed.
package coverage

import (
	"maps"
	"math/bits"
	"slices"
)

// MaxLine is the highest line number that a report may name.
const MaxLine = 1 << 22

// Set is the union of any number of reports. The zero value is empty.
type Set struct {
	files    map[string]*File
	problems []string // why an input measured nothing
	notes    []string
}

// File is what is known of one source file.
type File struct {
	lines  lineCounts
	points map[Point]int // indexes counts
	counts []uint64
	// measured has the metrics that some input looked for in this file. Only
	// for those does the absence of points mean that there is nothing to cover.
	measured metricSet
}

// File returns the entry for path, which it adds if need be.
func (s *Set) File(path string) *File {
	f := s.files[path]
	if f == nil {
		if s.files == nil {
			s.files = map[string]*File{}
		}
		f = &File{points: map[Point]int{}}
		s.files[path] = f
	}
	return f
}

// Note records something that readers of the figures should know.
func (s *Set) Note(text string) { s.notes = append(s.notes, text) }

// Merge adds other to s.
func (s *Set) Merge(other *Set) {
	for path, from := range other.files {
		s.File(path).merge(from)
	}
	s.problems = append(s.problems, other.problems...)
	s.notes = append(s.notes, other.notes...)
}

func (f *File) merge(from *File) {
	for _, line := range from.lines.all() {
		f.AddLine(line.Number, line.Count)
	}
	for point, i := range from.points {
		f.Add(point, from.counts[i])
	}
	f.measured |= from.measured
}

// AddLine records that a line has code, which ran count times more.
func (f *File) AddLine(number uint32, count uint64) { f.lines.add(number, count) }

// Add records that a point exists, and was reached count times more.
func (f *File) Add(p Point, count uint64) { f.addAt(f.index(p), count) }

func (f *File) index(p Point) int {
	i, ok := f.points[p]
	if !ok {
		i = len(f.counts)
		f.points[p] = i
		f.counts = append(f.counts, 0)
	}
	return i
}

func (f *File) addAt(i int, count uint64) { f.counts[i] = sum(f.counts[i], count) }

// Line is a line that has code, and how often it ran.
type Line struct {
	Number uint32 `json:"line"`
	Count  uint64 `json:"count"`
}

// lineCounts is a sparse array. Reports name lines in order, so most additions
// go to the page of the one before, and memory follows the lines that exist.
type lineCounts struct {
	pages      map[uint32]*linePage
	last       *linePage
	lastNumber uint32
}

const linesPerPage = 64

type linePage struct {
	present uint64 // a bit for each line
	counts  [linesPerPage]uint64
}

func (c *lineCounts) add(line uint32, count uint64) {
	if number := line / linesPerPage; c.last == nil || number != c.lastNumber {
		c.turnTo(number)
	}
	i := line % linesPerPage
	c.last.present |= 1 << i
	c.last.counts[i] = sum(c.last.counts[i], count)
}

func (c *lineCounts) turnTo(number uint32) {
	c.last, c.lastNumber = c.pages[number], number
	if c.last == nil {
		if c.pages == nil {
			c.pages = map[uint32]*linePage{}
		}
		c.last = new(linePage)
		c.pages[number] = c.last
	}
}

// all returns the lines in order.
func (c *lineCounts) all() []Line {
	var lines []Line
	for _, number := range slices.Sorted(maps.Keys(c.pages)) {
		page := c.pages[number]
		for rest := page.present; rest != 0; rest &= rest - 1 {
			i := uint32(bits.TrailingZeros64(rest))
			lines = append(lines, Line{number*linesPerPage + i, page.counts[i]})
		}
	}
	return lines
}
