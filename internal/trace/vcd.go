package trace

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

// Recording is the state of a Recorder, as plain data for a checkpoint.
type Recording struct {
	Initial, Current []Value // by signal
	Moved            []bool
	At               time.Duration // of the last change
}

// Recorder writes a value change dump. A VCD must declare its signals first,
// and only those that moved are wanted, so the changes go to a spool, and
// WriteVCD puts the declarations in front of them.
type Recorder struct {
	Recording
	catalogue Catalogue
	spool     *bufio.Writer
}

// NewRecorder starts a recording in which the signals have the values given.
func NewRecorder(spool io.Writer, catalogue Catalogue, initial []Value) *Recorder {
	return &Recorder{
		Recording: Recording{Initial: initial, Current: slices.Clone(initial), Moved: make([]bool, len(initial))},
		catalogue: catalogue,
		spool:     bufio.NewWriterSize(spool, 64<<10),
	}
}

// Record notes a signal's value, if that is a change. Time must not run backwards.
func (r *Recorder) Record(at time.Duration, signal int, v Value) {
	if r.Current[signal] == v {
		return
	}
	r.Current[signal], r.Moved[signal] = v, true
	line := r.spool.AvailableBuffer()
	if at > r.At {
		r.At = at
		line = append(strconv.AppendInt(append(line, '#'), int64(at), 10), '\n')
	}
	_, _ = r.spool.Write(r.appendChange(line, signal, v)) // Flush reports the error
}

// Flush brings the spool up to date, and returns the first error in writing it.
func (r *Recorder) Flush() error { return r.spool.Flush() }

// AnyMoved reports whether there is anything to show.
func (r *Recorder) AnyMoved() bool { return slices.Contains(r.Moved, true) }

// WriteVCD writes the dump, given what was flushed to the spool and the time at
// which the run ended. It holds no date, so equal runs give equal files.
func (r *Recorder) WriteVCD(w io.Writer, spooled io.Reader, end time.Duration) error {
	head := []byte("$version voln-vp $end\n$timescale 1ns $end\n$scope module board $end\n")
	var initial []byte
	for i, s := range r.catalogue {
		if !r.Moved[i] {
			continue
		}
		declaration := "real 64"
		switch s.Kind {
		case Pin:
			declaration = "wire 1"
		case Choice:
			declaration = "string 1"
		default:
			head = fmt.Appendf(head, "$comment unit %s %s $end\n", s.Name, s.Unit)
		}
		head = fmt.Appendf(head, "$var %s %s %s $end\n", declaration, appendCode(nil, i), s.Name)
		initial = r.appendChange(initial, i, r.Initial[i])
	}
	if _, err := fmt.Fprintf(w, "%s$upscope $end\n$enddefinitions $end\n#0\n$dumpvars\n%s$end\n", head, initial); err != nil {
		return err
	}
	if _, err := io.Copy(w, spooled); err != nil || end <= r.At {
		return err
	}
	_, err := fmt.Fprintf(w, "#%d\n", end)
	return err
}

func (r *Recorder) appendChange(line []byte, signal int, v Value) []byte {
	switch s := &r.catalogue[signal]; {
	case s.Kind == Pin:
		line = append(line, s.Format(v)...)
	case s.Kind == Choice:
		line = append(append(append(line, 's'), s.Format(v)...), ' ')
	case v.State == Known:
		line = append(strconv.AppendFloat(append(line, 'r'), v.Number, 'g', -1, 64), ' ')
	default:
		line = append(line, "rnan "...)
	}
	return append(appendCode(line, signal), '\n')
}

// appendCode appends a signal's identifier. Letters alone cannot be taken for a keyword or a time.
func appendCode(line []byte, signal int) []byte {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	for ; signal >= len(letters); signal /= len(letters) {
		line = append(line, letters[signal%len(letters)])
	}
	return append(line, letters[signal])
}
