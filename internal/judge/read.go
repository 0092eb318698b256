package judge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// TestFormats lists the formats of test runners.
func TestFormats() []string {
	return []string{"libtest", "go-test", "tap", "unity", "ztest", "junit"}
}

// Formats lists every format that Read judges.
func Formats() []string { return append(TestFormats(), "miri", "kani", "cbmc") }

// IsProof reports whether format is a prover's.
func IsProof(format string) bool { return format == "kani" || format == "cbmc" }

// Policy is what a verdict demands beyond the rules of its format.
type Policy struct {
	// Require names cases that must pass.
	Require []string
	// Proof applies to Kani and CBMC.
	Proof ProofPolicy
}

// Read judges a tool's whole output. Output that is damaged, or of another
// format, gets a failing verdict: the error is for an unknown format or a
// failure to read.
func Read(format string, r io.Reader, policy Policy) (Verdict, error) {
	var (
		v   Verdict
		run ProofRun
		err error
	)
	switch format {
	case "libtest":
		v, err = readSuite(new(libtest), r)
	case "miri":
		v, err = readSuite(&miri{libtest: new(libtest)}, r)
	case "go-test":
		v, err = readSuite(newGoTest(), r)
	case "junit":
		v, err = readJUnit(r)
	case "kani":
		run, err = ReadKani(r)
		v = run.Judge(policy.Proof)
	case "cbmc":
		run, err = ReadCBMC(r)
		v = run.Judge(policy.Proof)
	default:
		suite, unknown := NewSuite(format)
		if unknown != nil {
			return v, fmt.Errorf("unknown format %q%s", format, textfile.Suggest(format, Formats()))
		}
		v, err = readSuite(suite, r)
	}
	if err != nil {
		return Verdict{}, err
	}
	return v.Require(policy.Require...), nil
}

func readSuite(suite Suite, r io.Reader) (Verdict, error) {
	err := Lines(r, func(line string) { suite.Line(line) })
	return suite.Verdict(), err
}

// maxLine is how much of a line is looked at.
const maxLine = 64 << 10

var colour = pattern(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)`)

// Lines calls each with every line of a tool's output, without its ending or
// its colour codes, and cut to 64 KiB.
func Lines(r io.Reader, each func(line string)) error { return scan(textfile.NewReader(r), each) }

func decode(r io.Reader) *bufio.Reader { return bufio.NewReader(textfile.NewReader(r)) }

func scan(r io.Reader, each func(line string)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, maxLine), maxLine)
	lines.Split(new(splitter).split)
	for lines.Scan() {
		line := lines.Text()
		if strings.Contains(line, "\x1b") {
			line = colour().ReplaceAllString(line, "")
		}
		each(line)
	}
	return lines.Err()
}

// splitter ends lines at LF, CRLF or, as some consoles do, CR. It drops what a
// line has beyond maxLine.
type splitter struct{ afterCR, overlong bool }

func (s *splitter) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	for advance < len(data) {
		rest := data[advance:]
		end := bytes.IndexAny(rest, "\r\n")
		unwanted := s.overlong || s.afterCR && end == 0
		switch {
		case end >= 0:
			advance, s.afterCR, s.overlong = advance+end+1, rest[end] == '\r', false
		case atEOF || len(rest) >= maxLine:
			end = len(rest)
			advance, s.afterCR, s.overlong = len(data), false, true
		default:
			return advance, nil, nil
		}
		if !unwanted {
			return advance, rest[:end], nil
		}
	}
	return advance, nil, nil
}

// opensWith reports whether r's text, white space aside, starts with one of the prefixes.
func opensWith(r *bufio.Reader, prefixes ...string) bool {
	head, _ := r.Peek(256) // a failure to read shows again at the next read
	text := strings.Join(strings.Fields(string(head)), "")
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// witness remembers a failure to read, which a decoder would report as the document's fault.
type witness struct {
	r       io.Reader
	readErr error
}

func (w *witness) Read(p []byte) (int, error) {
	if w.readErr != nil {
		return 0, w.readErr
	}
	n, err := w.r.Read(p)
	if !errors.Is(err, io.EOF) {
		w.readErr = err
	}
	return n, err
}

// maxValue bounds the one JSON value that a decoder holds at a time.
const maxValue = 64 << 20

var errValueTooLarge = fmt.Errorf("one element is larger than the limit of %d MiB", maxValue>>20)

// meter feeds a JSON decoder, and enforces maxValue between calls of reset.
type meter struct {
	witness
	// perObject is what an object costs beyond its text, where each is kept.
	perObject int
	used      int
}

func newMeter(r io.Reader, perObject int) *meter {
	return &meter{witness: witness{r: r}, perObject: perObject}
}

func (m *meter) reset() { m.used = 0 }

func (m *meter) Read(p []byte) (int, error) {
	if m.used > maxValue {
		return 0, errValueTooLarge
	}
	n, err := m.witness.Read(p[:min(len(p), maxLine)])
	m.used += n + m.perObject*bytes.Count(p[:n], []byte("{"))
	return n, err
}
