package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Conversion says how to make a trace of a CSV.
type Conversion struct {
	Part, Recorded string
	// Time is the CSV's column of timestamps, if its name or unit must be given.
	Time Column
	// Columns picks and renames columns. Empty keeps all as they are.
	Columns []Renaming
	// Zero counts time from the first row.
	Zero bool
}

// Renaming gives a CSV's column a signal's name and, optionally, a unit.
type Renaming struct {
	From string
	To   Column
}

// Description is what a sound file holds.
type Description struct {
	Header
	Columns []Column      `json:"columns"`
	Rows    int           `json:"rows"`
	First   time.Duration `json:"first_ns"`
	Last    time.Duration `json:"last_ns"`
}

// Describe reads a whole trace or CSV and checks all that does not depend on a board.
func Describe(name string, r io.Reader) (Description, error) {
	return Conversion{}.rows(name, r, func(string) {})
}

// Convert writes the CSV in r as a trace. The header comes first and sums up
// the rest, so r is read three times and nothing is written unless it is sound.
func (c Conversion) Convert(w io.Writer, name string, r io.ReadSeeker) (Description, error) {
	pass := func(emit func(line string)) (Description, error) {
		if _, err := r.Seek(0, io.SeekStart); err != nil {
			return Description{}, textfile.PathError(name, err)
		}
		return c.rows(name, r, emit)
	}
	d, err := pass(func(string) {})
	if err != nil {
		return Description{}, err
	}
	d.Header = Header{Part: strings.ToLower(c.Part), Recorded: c.Recorded}
	if d.Last > d.First {
		d.Rate = Hertz.Format(float64(d.Rows-1) / (d.Last - d.First).Seconds())
	}
	sum := newChecksum()
	for _, line := range d.lines() {
		sum.add(line)
	}
	if _, err := pass(sum.add); err != nil {
		return Description{}, err
	}
	d.SHA256 = sum.String()

	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s\nsha256: %s\n\n", strings.Join(d.lines(), "\n"), d.SHA256)
	if _, err := pass(func(line string) { fmt.Fprintln(out, line) }); err != nil {
		return Description{}, err
	}
	return d, out.Flush()
}

// rows emits the column names and the rows as a trace spells them.
func (c Conversion) rows(name string, r io.Reader, emit func(line string)) (Description, error) {
	t, err := newTable(name, r, c.Time)
	if err != nil {
		return Description{}, err
	}
	picked, columns, err := c.pick(t)
	if err != nil {
		return Description{}, err
	}
	d := Description{Header: t.Header, Columns: columns}
	cells := []string{"time [s]"}
	for _, column := range columns {
		cells = append(cells, column.String())
	}
	emit(strings.Join(cells, ","))

	var origin time.Duration
	for {
		at, row, err := t.next()
		if errors.Is(err, io.EOF) {
			return d, nil
		}
		if err != nil {
			return Description{}, err
		}
		if d.Rows == 0 {
			if c.Zero {
				origin = at
			}
			d.First = at - origin
		}
		d.Rows, d.Last = d.Rows+1, at-origin
		cells[0] = seconds(d.Last)
		for i, column := range picked {
			if cells[1+i], err = t.plainCell(row[column]); err != nil {
				return Description{}, t.lines.errorf("column %q: %w", t.Columns[column].Name, err)
			}
		}
		emit(strings.Join(cells, ","))
	}
}

// pick returns the indexes of the columns to keep, and what they are to be called.
func (c Conversion) pick(t *Table) (picked []int, columns []Column, err error) {
	values := t.values()
	var names []string
	for _, i := range values {
		names = append(names, t.Columns[i].Name)
		if len(c.Columns) == 0 {
			picked, columns = append(picked, i), append(columns, t.Columns[i])
		}
	}
	for _, renaming := range c.Columns {
		from := ParseColumn(renaming.From).Name
		i := slices.IndexFunc(names, func(name string) bool { return words(name) == words(from) })
		if i < 0 {
			return nil, nil, t.lines.errorAt(t.columnsLine, fmt.Errorf("no column is named %q%s", from, textfile.Suggest(from, names)))
		}
		to := renaming.To
		if to.Unit == "" {
			to.Unit = t.Columns[values[i]].Unit
		}
		picked, columns = append(picked, values[i]), append(columns, to)
	}
	for i, column := range columns {
		if column.Name == "" || isDigit(column.Name[0]) || strings.ContainsAny(column.String(), ",\"\r\n") || ParseColumn(column.String()) != column {
			return nil, nil, t.columnError(picked[i], fmt.Errorf("%q cannot be a signal; rename it with --column", column))
		}
	}
	return picked, columns, nil
}

// plainCell returns a cell as a trace spells it: a number, a word, or nothing.
func (t *Table) plainCell(cell string) (string, error) {
	plain, err := t.number(cell)
	if err != nil {
		return "", err
	}
	number, unit := splitUnit(plain)
	_, isNumber := parseNumber(number)
	word := strings.ToLower(plain)
	isWord := strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" && !slices.Contains([]string{"nan", "inf", "infinity"}, word)
	if !isWord && (!isNumber || strings.ContainsAny(unit, ",:\"")) {
		return "", fmt.Errorf("%q is not a number", cell)
	}
	return plain, nil
}

// seconds spells a time exactly, with no needless digits.
func seconds(at time.Duration) string {
	whole := strconv.FormatInt(int64(at/time.Second), 10)
	if at%time.Second == 0 {
		return whole
	}
	return whole + "." + strings.TrimRight(strconv.FormatInt(int64(time.Second+at%time.Second), 10)[1:], "0")
}
