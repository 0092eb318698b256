// Package textfile reads the files and values that users type, and words messages about them.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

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
