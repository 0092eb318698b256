package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Table reads the rows of a trace or a CSV, in constant memory. Its errors
// start with the file's name and the line.
type Table struct {
	Header  Header
	Columns []Column // the time among them

	lines       *lines
	sum         *checksum // nil for a CSV
	separator   byte
	timeColumn  int
	columnsLine int
	clock       clock
	decimals    decimals
	cells       []string
	rows        int
}

// NewTable reads r up to its first row. It tells a trace from a CSV by the first line.
func NewTable(name string, r io.Reader) (*Table, error) { return newTable(name, r, Column{}) }

// newTable takes the time from the given column, or else from the first that is named like one.
func newTable(name string, r io.Reader, timeColumn Column) (*Table, error) {
	t := &Table{lines: newLines(name, r)}
	switch err := t.lines.next(); {
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("%s:1: the file is empty", name)
	case err != nil:
		return nil, err
	}
	if strings.HasPrefix(t.lines.text, "PK\x03\x04") || strings.ContainsRune(t.lines.text, 0) {
		return nil, t.lines.errorf("this is not a text file; export it as CSV")
	}
	if found, isTrace := strings.CutPrefix(strings.ToLower(strings.Trim(t.lines.text, "\"# \t")), magic); isTrace {
		if err := t.readHeader(strings.TrimSpace(found)); err != nil {
			return nil, err
		}
	} else {
		t.lines.reread = true
	}
	if err := t.findColumns(timeColumn.Name); err != nil {
		return nil, err
	}
	if timeColumn.Unit != "" {
		t.Columns[t.timeColumn].Unit = timeColumn.Unit
	}
	var err error
	if t.clock.tick, err = tickOf(t.Columns[t.timeColumn].Unit); err != nil {
		return nil, t.columnError(t.timeColumn, err)
	}
	// Semicolons are what spreadsheets save where the comma is the decimal mark.
	t.decimals.certain = t.separator == ';'
	return t, nil
}

func (t *Table) columnError(column int, err error) error {
	return t.lines.errorAt(t.columnsLine, fmt.Errorf("column %q: %w", t.Columns[column].Name, err))
}

// nextLine moves on by a line, and adds it to a trace's checksum.
func (t *Table) nextLine() error {
	summed := t.lines.reread
	if err := t.lines.next(); err != nil {
		return err
	}
	if t.sum != nil && !summed {
		t.sum.add(t.lines.text)
	} else if t.sum == nil && strings.HasPrefix(t.lines.text, "sha256:") {
		// Or a trace that lost its first line would pass as a CSV, unchecked.
		return t.lines.errorf("a checksum belongs to a trace, whose first line is %q", magic+" "+version)
	}
	return nil
}

// next returns a row's time and its cells, which are valid until the next call.
// After the last row it returns io.EOF, if the file as a whole is sound.
func (t *Table) next() (time.Duration, []string, error) {
	for {
		err := t.nextLine()
		if errors.Is(err, io.EOF) {
			err = t.finish()
		}
		if err != nil {
			return 0, nil, err
		}
		if line := t.lines.text; line[0] == '#' && !isSpreadsheetError(line) || strings.HasPrefix(line, "```") {
			continue
		}
		if t.cells, err = splitCells(t.cells[:0], t.lines.text, t.separator); err != nil {
			return 0, nil, t.lines.errorf("%w", err)
		}
		if !slices.ContainsFunc(t.cells, isFilled) {
			continue
		}
		at, err := t.readRow()
		if err != nil {
			return 0, nil, t.lines.errorf("%w", err)
		}
		t.rows++
		return at, t.cells, nil
	}
}

func isFilled(cell string) bool { return cell != "" }

// isSpreadsheetError tells a row that starts with #N/A, #REF! or #### from a comment.
func isSpreadsheetError(line string) bool {
	cell := line[1:]
	if end := strings.IndexAny(cell, ",;\t|"); end >= 0 {
		cell = cell[:end]
		return cell != "" && cell == strings.ToUpper(cell) && !strings.Contains(cell, " ")
	}
	return false
}

func (t *Table) readRow() (time.Duration, error) {
	for i := range max(len(t.cells), len(t.Columns)) {
		named := i < len(t.Columns) && t.Columns[i].Name != ""
		switch {
		case named && i >= len(t.cells):
			return 0, fmt.Errorf("the row ends before column %q", t.Columns[i].Name)
		// An unnamed first column is the row numbers that data frames save.
		case !named && i > 0 && i < len(t.cells) && t.cells[i] != "":
			return 0, fmt.Errorf("%q is in column %d, which has no name on line %d", t.cells[i], i+1, t.columnsLine)
		}
	}
	text, err := t.number(t.cells[t.timeColumn])
	if err != nil {
		return 0, err
	}
	return t.clock.read(text)
}

// number returns a cell of the current row with a point for its decimal mark.
func (t *Table) number(cell string) (string, error) {
	if strings.IndexByte(cell, ':') >= 0 {
		return cell, nil // the marks in a date say nothing about those in numbers
	}
	return t.decimals.normalise(cell, t.lines.number)
}

func (t *Table) finish() error {
	if err := t.verify(); err != nil {
		return err
	}
	if err := t.decimals.doubt(); err != nil {
		return t.lines.errorAt(t.decimals.markLine, err)
	}
	if t.rows == 0 {
		return t.lines.errorAt(t.columnsLine, errors.New("no samples follow the column names"))
	}
	return io.EOF
}

// values returns the indexes of the named columns other than the time.
func (t *Table) values() []int {
	var indexes []int
	for i, column := range t.Columns {
		if i != t.timeColumn && column.Name != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
