package coverage

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// maxRecord limits one line of a text format.
const maxRecord = 1 << 20

// One short record can stand for many lines or outcomes. These limit how many in a report.
const maxExpanded, expandedPerRecord = 1 << 18, 64

// Unite reads reports in any of the formats, as streams, and returns their
// union. A file that cannot be read is a result.BadInput.
func Unite(ctx context.Context, tree Tree, reports ...string) (*Set, error) {
	const mostWorkers = 4 // each holds a union of its own
	sets := make([]Set, max(1, min(len(reports), runtime.GOMAXPROCS(0), mostWorkers)))
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for i := range sets {
		group.Go(func() error {
			r := newReader(&sets[i], tree)
			for n := int(next.Add(1)); n <= len(reports); n = int(next.Add(1)) {
				if err := r.readFile(ctx, reports[n-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i := range sets[1:] {
		sets[0].Merge(&sets[i+1])
	}
	return &sets[0], nil
}

// Read adds one report to s. Errors start with name, and leave s with a part of it.
func (s *Set) Read(tree Tree, name string, report io.Reader) error {
	return newReader(s, tree).read(name, report)
}

// reader adds reports to a set, one after another.
type reader struct {
	set     *Set
	paths   *resolver
	raw, in *bufio.Reader // before and after decoding, which reads little at a time
	memos   map[*File]*lcovMemo

	// The report being read:
	name     string
	files    map[string]*File
	metrics  metricSet // those that it has details of
	hasLines bool
	bareFile string // a file of which it has only a summary
	expanded int    // see expand
}

func newReader(set *Set, tree Tree) *reader {
	return &reader{
		set: set, paths: newResolver(tree), memos: map[*File]*lcovMemo{},
		raw: bufio.NewReaderSize(nil, 64<<10), in: bufio.NewReaderSize(nil, maxRecord),
	}
}

func (r *reader) readFile(ctx context.Context, name string) error {
	f, err := os.Open(name)
	if err != nil {
		return result.Errorf(result.BadInput, "%w", textfile.PathError(name, err))
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	err = r.read(name, f)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *reader) read(name string, report io.Reader) error {
	r.name, r.files, r.metrics, r.hasLines, r.bareFile, r.expanded = name, map[string]*File{}, 0, false, "", 0
	r.raw.Reset(report)
	r.in.Reset(textfile.NewReader(r.raw))
	if err := r.readAnyFormat(); err != nil {
		if at, ok := errors.AsType[*lineError](err); ok {
			return result.Errorf(result.BadInput, "%s:%d: %w", name, at.line, at.error)
		}
		return result.Errorf(result.BadInput, "%w", textfile.PathError(name, err))
	}
	if !r.hasLines {
		r.problem("has no line records, so nothing was measured; check that the tests ran, that not every file is ignored, and that more than a summary was exported")
	} else if r.bareFile != "" {
		r.problem("has only a summary for %s; export the details", r.bareFile)
	}
	for path, f := range r.files {
		f.measured |= r.metrics & vouchable(path)
	}
	return nil
}

func (r *reader) readAnyFormat() error {
	head, err := r.in.Peek(4096)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch head = bytes.TrimSpace(head); {
	case bytes.HasPrefix(head, []byte("{")):
		return r.readJSON()
	case bytes.HasPrefix(head, []byte("<")):
		return r.readCobertura()
	case bytes.ContainsRune(head, '\r') && !bytes.ContainsRune(head, '\n'):
		return errors.New("lines end in CR alone; save the report with LF or CRLF")
	case bytes.HasPrefix(head, []byte("mode:")):
		return r.readGoProfile()
	default:
		return r.readLCOV()
	}
}

// vouchable returns the metrics that a report without spans can give in full for a file.
func vouchable(path string) metricSet {
	if isRust(path) {
		// Such a report leaves out the branches of unused generics, and may count
		// those of each instantiation apart.
		return 0
	}
	return 1<<Branches | 1<<MCDC
}

// file returns the entry for a file that has in the report all that the report measures.
func (r *reader) file(path string) *File {
	f := r.set.File(path)
	r.files[path] = f
	return f
}

// expand accounts for a record that stands for n lines or outcomes, so that a small report cannot fill memory.
func (r *reader) expand(n int) error {
	if r.expanded += n - expandedPerRecord; r.expanded > maxExpanded {
		return fmt.Errorf("its records stand for more lines or outcomes than the limit of %d, and %d for each record; leave generated files out of the report", maxExpanded, expandedPerRecord)
	}
	return nil
}

func (r *reader) problem(format string, args ...any) {
	r.set.problems = append(r.set.problems, r.name+" "+fmt.Sprintf(format, args...))
}

// eachLine calls visit with each line that is not blank, without surrounding
// space. A shortcut, if given, may first take whole lines from what is buffered.
func (r *reader) eachLine(visit func(line []byte) error, shortcut func(text []byte) (rest []byte, lines int)) error {
	for number := 1; ; number++ {
		if shortcut != nil {
			text, _ := r.in.Peek(r.in.Buffered()) // Neither this nor Discard can fail within the buffer.
			rest, lines := shortcut(text)
			_, _ = r.in.Discard(len(text) - len(rest))
			number += lines
		}
		line, err := r.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return &lineError{fmt.Errorf("line is longer than the limit of %d MiB", maxRecord>>20), number}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := visit(line); err != nil {
				return &lineError{err, number}
			}
		}
		if err != nil {
			return nil
		}
	}
}

// lineError is a fault in one line of a report.
type lineError struct {
	error
	line int
}

func checkLine(number uint64) (uint32, error) {
	if number > MaxLine {
		return 0, fmt.Errorf("line number %d is above the limit of %d", number, MaxLine)
	}
	return uint32(number), nil
}

// newSpan checks a span's line and column, and end line and column.
func newSpan(n []uint64) (Span, error) {
	if n[2] < n[0] || max(n[1], n[3]) >= 1<<32 {
		return Span{}, fmt.Errorf("%d:%d-%d:%d is not a span of source", n[0], n[1], n[2], n[3])
	}
	end, err := checkLine(n[2])
	return Span{uint32(n[0]), uint32(n[1]), end, uint32(n[3])}, err
}
