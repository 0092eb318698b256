package trace

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// maxLine is the limit on a line of a trace, in bytes.
const maxLine = 64 << 10

// lines reads a text file's lines that are not blank, and knows where it is.
type lines struct {
	name    string
	scanner *bufio.Scanner
	number  int
	text    string // the current line
	reread  bool   // next returns the current line once more
}

func newLines(name string, r io.Reader) *lines {
	scanner := bufio.NewScanner(textfile.NewReader(r))
	scanner.Buffer(make([]byte, maxLine), maxLine)
	scanner.Split(splitLine)
	return &lines{name: name, scanner: scanner}
}

// splitLine ends a line at LF, CRLF or CR.
func splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for end, c := range data {
		switch {
		case c > '\r':
		case c == '\r' && end+1 == len(data) && !atEOF:
			return 0, nil, nil // an LF may follow
		case bytes.HasPrefix(data[end:], []byte("\r\n")):
			return end + 2, data[:end], nil
		case c == '\r' || c == '\n':
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// next moves to the next line that is not blank, or returns io.EOF.
func (l *lines) next() error {
	if l.reread {
		l.reread = false
		return nil
	}
	for l.scanner.Scan() {
		l.number++
		if l.text = l.scanner.Text(); strings.TrimSpace(l.text) != "" {
			return nil
		}
	}
	switch err := l.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return l.errorAt(l.number+1, fmt.Errorf("the line is longer than the limit of %d KiB", maxLine>>10))
	case err != nil:
		return textfile.PathError(l.name, err)
	}
	return io.EOF
}

func (l *lines) errorAt(line int, err error) error {
	return fmt.Errorf("%s:%d: %w", l.name, line, err)
}

func (l *lines) errorf(format string, args ...any) error {
	return l.errorAt(l.number, fmt.Errorf(format, args...))
}

// splitCells appends a line's cells, trimmed, to cells. A space as the
// separator stands for any run of white space.
func splitCells(cells []string, line string, separator byte) ([]string, error) {
	switch {
	case strings.IndexByte(line, '"') >= 0:
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = rune(separator), separator != '\t'
		record, err := reader.Read()
		if err != nil {
			return cells, errors.New("a quote is out of place or is not closed on this line")
		}
		for _, cell := range record {
			cells = append(cells, strings.TrimSpace(cell))
		}
	case separator == ' ':
		cells = append(cells, strings.Fields(line)...)
	default:
		for end := strings.IndexByte(line, separator); end >= 0; end = strings.IndexByte(line, separator) {
			cells, line = append(cells, strings.TrimSpace(line[:end])), line[end+1:]
		}
		cells = append(cells, strings.TrimSpace(line))
	}
	return cells, nil
}
