package source

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// The files that hold a receipt's source.
const (
	IndexFile   = "source.index"
	ArchiveFile = "source.tar"
)

// Mode is the little that Git, and so we, keep of a file's mode.
type Mode uint8

// The modes. The hash of a link is that of its target's name.
const (
	Plain Mode = iota
	Executable
	Link
)

func (m Mode) String() string { return [...]string{"file", "exec", "link"}[m] }

// File is one line of an index.
type File struct {
	Path string
	Sum  digest.Sum
	Mode Mode
}

// Index is a source's files, sorted by name.
type Index []File

// Display returns a name as an index and messages show it: in Go's quotes if
// it holds a control character, a quote, a backslash or bytes that are no UTF-8.
func Display(name string) string {
	isPlain := !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' })
	if isPlain {
		return name
	}
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

// write writes "HASH MODE NAME" for each file, and returns the hash of it all.
func (index Index) write(w io.Writer) (digest.Sum, error) {
	hash := digest.New()
	buffered := bufio.NewWriterSize(io.MultiWriter(w, hash), 64<<10)
	for i := range index {
		f := &index[i]
		line := append(hex.AppendEncode(buffered.AvailableBuffer(), f.Sum[:]), ' ')
		line = append(append(line, f.Mode.String()...), ' ')
		_, _ = buffered.Write(append(append(line, Display(f.Path)...), '\n')) // Flush reports a failure.
	}
	err := buffered.Flush()
	return hash.Sum(), err
}

// ReadIndex returns the index in a receipt's directory, and its hash.
func ReadIndex(dir string) (Index, digest.Sum, error) {
	file, err := os.Open(filepath.Join(dir, IndexFile))
	if err != nil {
		return nil, digest.Sum{}, err
	}
	defer file.Close()
	hash := digest.New()
	index, err := parseIndex(io.TeeReader(file, hash))
	return index, hash.Sum(), err
}

func parseIndex(r io.Reader) (Index, error) {
	var index Index
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 64<<10)
	for lines.Scan() {
		f, ok := parseLine(lines.Bytes())
		if !ok || len(index) > 0 && index[len(index)-1].Path >= f.Path {
			return nil, fmt.Errorf("%s:%d: not a hash, a mode and a name, in order of names", IndexFile, len(index)+1)
		}
		index = append(index, f)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", IndexFile, err)
	}
	return index, nil
}

func parseLine(line []byte) (f File, ok bool) {
	sum, rest, _ := bytes.Cut(line, []byte(" "))
	mode, name, _ := bytes.Cut(rest, []byte(" "))
	for f.Mode = Plain; f.Mode.String() != string(mode); f.Mode++ {
		if f.Mode == Link {
			return f, false
		}
	}
	var err error
	if f.Sum, err = digest.Parse(sum); err != nil {
		return f, false
	}
	if f.Path = string(name); strings.HasPrefix(f.Path, `"`) {
		f.Path, err = strconv.Unquote(f.Path)
	}
	return f, err == nil && f.Path != ""
}

// Compare lists how the files of to differ from those of from.
func Compare(from, to Index) []result.FileChange {
	var changes []result.FileChange
	note := func(f File, change result.Change) {
		changes = append(changes, result.FileChange{Path: Display(f.Path), Change: change})
	}
	for len(from) > 0 || len(to) > 0 {
		switch {
		case len(to) == 0 || len(from) > 0 && from[0].Path < to[0].Path:
			note(from[0], result.Removed)
			from = from[1:]
		case len(from) == 0 || to[0].Path < from[0].Path:
			note(to[0], result.Added)
			to = to[1:]
		default:
			if from[0] != to[0] {
				note(to[0], result.Modified)
			}
			from, to = from[1:], to[1:]
		}
	}
	return changes
}

// Describe words changes for a message, naming the first few.
func Describe(changes []result.FileChange) string {
	const mostNamed = 20
	var names []string
	for _, c := range changes {
		how := string(c.Change)
		if c.Change == result.Touched {
			how = "written or moved, and the same again"
		}
		names = append(names, c.Path+" ("+how+")")
	}
	return textfile.Some(names, mostNamed, ", ")
}
