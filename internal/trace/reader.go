package trace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Sample sets a signal at a time since the replay began.
type Sample struct {
	At     time.Duration
	Signal int // an index into the catalogue
	Value  Value
}

// Reader reads a table as samples of a machine's signals.
type Reader struct {
	table     *Table
	catalogue Catalogue
	bindings  []binding
	at        time.Duration
	cells     []string
	position  int // the binding to read next in the current row
}

// binding ties a column to a signal.
type binding struct {
	column, signal int
	from           conversion
	filled         bool
}

// NewReader ties a table's columns to signals. A column that names a quantity
// without its part, such as accel_x, goes to the part called into; or, if into
// is empty, to the one part that fits.
func NewReader(t *Table, catalogue Catalogue, into string) (*Reader, error) {
	if part := t.Header.Part; part != "" {
		fits := func(s Signal) bool { return strings.EqualFold(s.Part, part) && (into == "" || owner(s) == into) }
		if !slices.ContainsFunc(catalogue, fits) {
			return nil, t.lines.errorAt(t.Header.partLine, fmt.Errorf("the trace was recorded from a part %q, and goes into no such part; attach one", part))
		}
	}
	r := &Reader{table: t, catalogue: catalogue}
	for _, column := range t.values() {
		b, err := r.bind(column, into)
		if err != nil {
			return nil, t.columnError(column, err)
		}
		r.bindings = append(r.bindings, b)
	}
	r.position = len(r.bindings)
	return r, nil
}

// File is a Reader of a file that is open.
type File struct {
	*Reader
	io.Closer
}

// Open is NewTable and NewReader on a file.
func Open(path string, catalogue Catalogue, into string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, textfile.PathError(path, err)
	}
	f := &File{Closer: file}
	table, err := NewTable(path, file)
	if err == nil {
		f.Reader, err = NewReader(table, catalogue, into)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// owner returns the name under which a signal's part is attached.
func owner(s Signal) string {
	name, _, _ := strings.Cut(s.Name, ".")
	return name
}

func (r *Reader) bind(index int, into string) (binding, error) {
	column := r.table.Columns[index]
	i, unit, err := r.resolve(column, into)
	if err != nil {
		return binding{}, err
	}
	signal := &r.catalogue[i]
	if !signal.Driven() {
		return binding{}, fmt.Errorf("%s is an output, and cannot be driven", signal.Name)
	}
	if slices.ContainsFunc(r.bindings, func(b binding) bool { return b.signal == i }) {
		return binding{}, fmt.Errorf("an earlier column already drives %s", signal.Name)
	}
	from, err := signal.Unit.from(unit)
	return binding{column: index, signal: i, from: from}, err
}

// resolve finds a column's signal and unit. The unit may end the name, as in accel_x_g.
func (r *Reader) resolve(column Column, into string) (signal int, unit string, err error) {
	name, unit := words(column.Name), column.Unit
	matches := r.matches(name, into)
	if cut := strings.LastIndexByte(name, '_'); len(matches) == 0 && cut > 0 && unit == "" {
		unit = name[cut+1:]
		matches = slices.DeleteFunc(r.matches(name[:cut], into), func(i int) bool {
			_, err := r.catalogue[i].Unit.from(unit)
			return err != nil
		})
	}
	switch len(matches) {
	case 0:
		return 0, "", fmt.Errorf(`%w (to rename or drop columns, use "voln-vp trace convert --column")`, r.catalogue.unknown(column.Name))
	case 1:
		return matches[0], unit, nil
	}
	first, second := r.catalogue[matches[0]], r.catalogue[matches[1]]
	return 0, "", fmt.Errorf(`it fits both %s and %s; say which, as in "replay FILE into %s"`, first.Name, second.Name, owner(first))
}

// matches returns the signals that a name stands for, in full or without the part's name.
func (r *Reader) matches(name, into string) []int {
	squeeze := func(s string) string { return strings.ReplaceAll(words(s), "_", "") }
	name = squeeze(name)
	var matches []int
	for i, s := range r.catalogue {
		if squeeze(s.Name) == name {
			return []int{i}
		}
		_, quantity, _ := strings.Cut(s.Name, ".")
		recorded := r.table.Header.Part
		if s.Driven() && quantity != "" && squeeze(quantity) == name &&
			(into == "" || owner(s) == into) && (recorded == "" || strings.EqualFold(s.Part, recorded)) {
			matches = append(matches, i)
		}
	}
	return matches
}

// Next returns the next sample, or io.EOF after the last one of a sound file.
// An empty cell is no sample: its signal keeps its value.
func (r *Reader) Next() (Sample, error) {
	for {
		if r.position == len(r.bindings) {
			if err := r.nextRow(); err != nil {
				return Sample{}, err
			}
		}
		b := &r.bindings[r.position]
		r.position++
		if cell := r.cells[b.column]; cell != "" {
			value, err := r.value(b, cell)
			if err != nil {
				return Sample{}, r.table.lines.errorf("%w", err)
			}
			b.filled = true
			return Sample{At: r.at, Signal: b.signal, Value: value}, nil
		}
	}
}

func (r *Reader) nextRow() (err error) {
	if r.at, r.cells, err = r.table.next(); err == nil {
		r.position = 0
	}
	if errors.Is(err, io.EOF) {
		if i := slices.IndexFunc(r.bindings, func(b binding) bool { return !b.filled }); i >= 0 {
			return r.table.columnError(r.bindings[i].column, errors.New("it has no values"))
		}
	}
	return err
}

func (r *Reader) value(b *binding, cell string) (Value, error) {
	signal := &r.catalogue[b.signal]
	cell, err := r.table.number(cell)
	if err != nil {
		return Value{}, err
	}
	if signal.Kind == Quantity {
		if n, ok := parseNumber(cell); ok {
			return signal.inRange(b.from.apply(n))
		}
	}
	return signal.Parse(cell)
}

// Summary is what reading a whole file found.
type Summary struct {
	Samples     int
	First, Last time.Duration
}

// Check reads the rest of the file, so that no fault in it is found in mid-run.
func (r *Reader) Check() (Summary, error) {
	var summary Summary
	for {
		sample, err := r.Next()
		if errors.Is(err, io.EOF) {
			return summary, nil
		}
		if err != nil {
			return Summary{}, err
		}
		if summary.Samples == 0 {
			summary.First = sample.At
		}
		summary.Samples++
		summary.Last = sample.At
	}
}
