package trace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

const (
	magic   = "voln-vp trace"
	version = "1"
)

// Header describes a recording. A CSV has none.
type Header struct {
	Part     string `json:"part,omitempty"`     // the kind of part that was recorded
	Rate     string `json:"rate,omitempty"`     // the nominal sample rate; the timestamps govern
	Recorded string `json:"recorded,omitempty"` // where, when and how
	SHA256   string `json:"sha256,omitempty"`   // of every other line that is not blank, ended with LF

	partLine, checksumLine int
}

// checksum sums the lines of a trace.
type checksum struct {
	hash    hash.Hash
	pending []byte
}

func newChecksum() *checksum { return &checksum{hash: sha256.New()} }

func (c *checksum) add(line string) {
	if c.pending = append(append(c.pending, line...), '\n'); len(c.pending) >= maxLine {
		c.flush()
	}
}

func (c *checksum) flush() {
	c.hash.Write(c.pending)
	c.pending = c.pending[:0]
}

func (c *checksum) String() string {
	c.flush()
	return hex.EncodeToString(c.hash.Sum(nil))
}

// readHeader reads from a trace's first line up to its checksum, which ends the header.
func (t *Table) readHeader(foundVersion string) error {
	if foundVersion != version {
		return t.lines.errorf("this is a trace of version %q, and this voln-vp reads version %s", foundVersion, version)
	}
	t.sum = newChecksum()
	h := &t.Header
	keys := []string{"part", "rate", "recorded", "sha256"}
	fields := []*string{&h.Part, &h.Rate, &h.Recorded, &h.SHA256}
	for h.checksumLine == 0 {
		t.sum.add(t.lines.text)
		err := t.lines.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		key, value, found := strings.Cut(t.lines.text, ":")
		if err != nil || !found {
			return t.lines.errorf(`the header must end with a line "sha256: CHECKSUM"; "voln-vp trace convert" makes a trace from a CSV`)
		}
		i := slices.Index(keys, key)
		if i < 0 {
			return t.lines.errorf("unknown header key %q%s", key, textfile.Suggest(key, keys))
		}
		if *fields[i] != "" {
			return t.lines.errorf("the header has %q twice", key)
		}
		*fields[i] = strings.TrimSpace(value)
		switch key {
		case "part":
			h.partLine = t.lines.number
		case "sha256":
			h.checksumLine = t.lines.number
		}
	}
	return nil
}

// verify compares the checksum once every line has been read.
func (t *Table) verify() error {
	if t.sum == nil {
		return nil
	}
	if sum := t.sum.String(); !strings.EqualFold(sum, t.Header.SHA256) {
		return t.lines.errorAt(t.Header.checksumLine, fmt.Errorf(
			"wrong checksum: the content sums to %s; the trace was cut short or edited, so fetch or convert it again", sum))
	}
	return nil
}

// lines returns the header up to its checksum.
func (h *Header) lines() []string {
	lines := []string{magic + " " + version}
	for _, field := range [][2]string{{"part", h.Part}, {"rate", h.Rate}, {"recorded", h.Recorded}} {
		if value := strings.Join(strings.Fields(field[1]), " "); value != "" {
			lines = append(lines, field[0]+": "+value)
		}
	}
	return lines
}
