package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxTitleLines is how far down a CSV its row of column names may be.
const maxTitleLines = 200

// Column is a column of a table.
type Column struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"` // as written
}

// ParseColumn reads a heading such as "accel_x", "accel_x [g]" or "Time (ms)".
func ParseColumn(heading string) Column {
	open := strings.LastIndexAny(heading, "[(")
	if open < 0 || !strings.HasSuffix(heading, "]") && !strings.HasSuffix(heading, ")") {
		return Column{Name: heading}
	}
	return Column{Name: strings.TrimSpace(heading[:open]), Unit: bareUnit(heading[open:])}
}

// String spells the column as a trace does.
func (c Column) String() string {
	if c.Unit == "" {
		return c.Name
	}
	return c.Name + " [" + c.Unit + "]"
}

// bareUnit strips a unit's brackets. A dash means that there is none.
func bareUnit(text string) string { return strings.Trim(text, "[]()- ") }

// words returns a name in lower case, with one underscore between its words.
func words(name string) string {
	isGap := func(r rune) bool { return strings.ContainsRune(" _.-/", r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isGap), "_")
}

// asTime reports whether the column holds the time, and returns it with any
// unit that was part of its name, as in time_ms or millis.
func (c Column) asTime() (Column, bool) {
	name := words(c.Name)
	for _, base := range []string{"time_stamp", "timestamp", "elapsed_time", "elapsed", "date_time", "datetime", "time", "t", ""} {
		unit, found := strings.CutPrefix(name, base)
		if !found || name == "" {
			continue
		}
		if unit == "" {
			return c, true
		}
		unit = strings.TrimPrefix(unit, "_")
		if _, err := Second.from(unit); err == nil && unit != "min" && c.Unit == "" {
			return Column{Name: c.Name, Unit: unit}, true
		}
	}
	return c, false
}

// findColumns passes over a CSV's titles and export details, up to the row of
// column names. That row also settles the separator.
func (t *Table) findColumns(timeName string) error {
	first := t.lines.number
	for range maxTitleLines {
		err := t.nextLine()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		for _, separator := range []byte(",;\t| ") {
			if t.tryColumns(separator, timeName) {
				t.separator, t.columnsLine = separator, t.lines.number
				return t.readUnitsRow()
			}
		}
		if strings.Trim(t.lines.text, "0123456789.,;+-|\t ") == "" && strings.ContainsAny(t.lines.text, "0123456789") {
			break // Samples that no header precedes must not be dropped as titles.
		}
	}
	return t.lines.errorAt(first, fmt.Errorf(`no row of column names was found above the samples; it must have %q and a signal, `+
		`as in "time [s],gpio17" ("voln-vp trace convert --time" takes the time from another column)`, cmp.Or(timeName, "time")))
}

// tryColumns reports whether the current line, so separated, names the time and something else.
func (t *Table) tryColumns(separator byte, timeName string) bool {
	headings, err := splitCells(nil, strings.TrimLeft(t.lines.text, "#% "), separator)
	if err != nil {
		return false
	}
	t.Columns, t.timeColumn = t.Columns[:0], -1
	named := 0
	for _, heading := range headings {
		if heading != "" && isDigit(heading[0]) {
			return false // such as "Time,12:30:00" among export details
		}
		column := ParseColumn(heading)
		if last := len(t.Columns) - 1; separator == ' ' && column.Name == "" && last >= 0 {
			t.Columns[last].Unit = column.Unit
			continue
		}
		if column.Name != "" {
			named++
		}
		clock, isTime := column.asTime()
		if timeName != "" {
			isTime = words(column.Name) == words(timeName)
		}
		if isTime && t.timeColumn < 0 {
			t.timeColumn, column = len(t.Columns), clock
		}
		t.Columns = append(t.Columns, column)
	}
	// Any title with the word "time" in it splits at spaces, so ask more of that separator.
	return named >= 2 && (t.timeColumn == 0 || t.timeColumn > 0 && separator != ' ')
}

// readUnitsRow takes the units from the row below the names, if that is what it holds.
func (t *Table) readUnitsRow() error {
	switch err := t.nextLine(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	cells, err := splitCells(nil, t.lines.text, t.separator)
	isNumber := func(cell string) bool { return cell != "" && isDigit(cell[0]) }
	if err != nil || len(cells) <= t.timeColumn || slices.ContainsFunc(cells, isNumber) {
		t.lines.reread = true
		return nil
	}
	if _, err := Second.from(bareUnit(cells[t.timeColumn])); err != nil {
		t.lines.reread = true
		return nil
	}
	for i, cell := range cells[:min(len(cells), len(t.Columns))] {
		if unit := bareUnit(cell); unit != "" {
			t.Columns[i].Unit = unit
		}
	}
	return nil
}
