// Package textfile reads the files and values that users type.
package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the limit on a scenario or a manifest.
const MaxSize = 4 << 20

// NewReader returns r's text as UTF-8, following and dropping a byte order mark.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder()))
}

// Read returns the text of a file of at most MaxSize, as Decode does.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, PathError(path, err)
	}
	defer f.Close()
	return Decode(path, f)
}

// Decode returns at most MaxSize of text as UTF-8 with LF line ends. Errors start with name.
func Decode(name string, r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(NewReader(r), MaxSize+1))
	if err != nil {
		return nil, PathError(name, err)
	}
	if len(text) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxSize>>20)
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), nil
}

// PathError words a file error as "PATH: cause", without the name of the system call.
func PathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Suggest returns an ending for a message about an unknown word: the nearest
// valid one or, if none is near, the valid ones.
func Suggest(word string, valid []string) string {
	const mostListed, longestWord = 24, 100
	if len(valid) == 0 || len(word) > longestWord {
		return ""
	}
	distance := func(v string) int { return levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(v)) }
	// Of words equally near, one of the same length is likelier: two letters were swapped.
	stretch := func(v string) int { return max(len(v)-len(word), len(word)-len(v)) }
	nearest := slices.MinFunc(valid, func(a, b string) int { return cmp.Or(distance(a)-distance(b), stretch(a)-stretch(b)) })
	if distance(nearest) <= min(len(word)-1, max(2, len(word)/3)) || len(valid) > mostListed {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return "; expected one of: " + strings.Join(valid, ", ")
}
