package report

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/voln-vp/voln-vp/internal/console"
)

// How much of a console a page holds.
const (
	wholeUpTo    = 400 // lines; of a longer log, the following parts
	headLines    = 20
	tailLines    = 80
	contextLines = 3       // on each side of a line that a step matched
	lineBytes    = 1 << 10 // of each line, before cleaning
)

// excerpt is a bounded part of a console log.
type excerpt struct {
	lines []logLine // in order
	total int       // lines in the log
	size  int64
}

type logLine struct {
	number int
	text   string
	cut    bool
}

func (e *excerpt) has(number int) bool {
	if e == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(e.lines, number, func(l logLine, n int) int { return l.number - n })
	return found
}

// readExcerpt reads a log's start, its end and what surrounds the marked lines, in constant memory.
func readExcerpt(log io.ReaderAt, size int64, marked []int) (*excerpt, error) {
	in := bufio.NewReaderSize(io.NewSectionReader(log, 0, size), int(min(max(size, lineBytes), 256<<10)))
	total, err := skipLines(in, int(size))
	if err != nil {
		return nil, err
	}
	e := &excerpt{total: total, size: size}
	in.Reset(io.NewSectionReader(log, 0, size))
	next := 1
	for _, number := range wantedLines(total, marked) {
		if _, err := skipLines(in, number-next); err != nil {
			return nil, err
		}
		start, _ := in.Peek(lineBytes) // An error other than the end comes again below.
		raw, _, whole := bytes.Cut(start, []byte{'\n'})
		e.lines = append(e.lines, logLine{number, console.Printable(console.Clean(raw)), !whole && len(raw) == lineBytes})
		next = number
	}
	return e, nil
}

// wantedLines returns the numbers of the lines to show, in order.
func wantedLines(total int, marked []int) (numbers []int) {
	add := func(first, last int) {
		for n := max(first, 1); n <= min(last, total); n++ {
			numbers = append(numbers, n)
		}
	}
	if total <= wholeUpTo {
		add(1, total)
		return numbers
	}
	add(1, headLines)
	add(total-tailLines+1, total)
	for _, n := range marked {
		add(n-contextLines, n+contextLines)
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// skipLines passes over up to most lines and counts them, an unfinished last one too.
func skipLines(in *bufio.Reader, most int) (skipped int, err error) {
	unfinished := false
	for skipped < most {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			if unfinished {
				skipped++
			}
			break
		} else if err != nil {
			return 0, err
		}
		chunk, _ := in.Peek(in.Buffered())
		if n := bytes.Count(chunk, []byte{'\n'}); skipped+n < most {
			skipped, unfinished = skipped+n, chunk[len(chunk)-1] != '\n'
		} else {
			end := 0
			for ; skipped < most; skipped++ {
				end += bytes.IndexByte(chunk[end:], '\n') + 1
			}
			chunk = chunk[:end]
		}
		_, _ = in.Discard(len(chunk)) // It is buffered.
	}
	return skipped, nil
}
