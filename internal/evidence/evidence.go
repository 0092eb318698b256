// Package evidence is the only code that creates run directories. It also
// holds what keeps their content true: pinned inputs, atomic files and masking.
package evidence

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// HomeName is the default parent of run directories, in the project root.
const HomeName = ".voln-vp"

// Dir is a run directory that no other command has used.
type Dir struct {
	Path string // absolute
	ID   string
}

// NewID names a run after the time and its verb.
func NewID(verb string) string {
	return time.Now().UTC().Format("20060102-150405-") + verb + "-" + strings.ToLower(rand.Text()[:6])
}

// Create makes a fresh directory, in parent
// or, if that is empty, in the home below root. Failure is a result.BadSetting.
func Create(root, parent, verb string) (*Dir, error) {
	id := NewID(verb)
	var err error
	if parent == "" {
		parent, err = Home(root)
	} else {
		err = os.MkdirAll(parent, 0o777)
	}
	var path string
	if err == nil {
		path, err = filepath.Abs(filepath.Join(parent, id))
	}
	if err == nil {
		err = os.Mkdir(path, 0o777)
	}
	if err != nil {
		return nil, result.Errorf(result.BadSetting, "cannot use the artifact directory %w", textfile.PathError(parent, err))
	}
	return &Dir{Path: path, ID: id}, nil
}

// CreateAt makes path itself the run directory. It must be new or empty, else
// the failure is a result.BadInput. The JSON file first is made in it, so that
// of two commands with one path only one succeeds.
func CreateAt(path, verb, first string) (*Dir, error) {
	entries, err := os.ReadDir(path)
	if info, statErr := os.Stat(path); len(entries) > 0 || statErr == nil && !info.IsDir() {
		err = fs.ErrExist
	} else if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(path, 0o777)
	}
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(filepath.Join(path, first), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, result.Errorf(result.BadInput, "--output %s is not an empty directory; evidence is never overwritten, so name a new one", path)
	}
	if err != nil {
		return nil, result.Errorf(result.BadSetting, "cannot use the output directory %w", textfile.PathError(path, err))
	}
	defer file.Close()
	// Whoever finds the file before it is replaced must read no pass in it.
	if _, err := file.WriteString(`{"completed": false, "outcome": "fail"}` + "\n"); err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	return &Dir{Path: path, ID: NewID(verb)}, err
}

// Home returns the project's own directory for evidence, made so that it ignores itself in Git.
func Home(root string) (string, error) {
	home := filepath.Join(root, HomeName)
	if err := os.MkdirAll(home, 0o777); err != nil {
		return home, err
	}
	ignore := filepath.Join(home, ".gitignore")
	if _, err := os.Stat(ignore); !errors.Is(err, fs.ErrNotExist) {
		return home, err
	}
	return home, os.WriteFile(ignore, []byte("*\n"), 0o666)
}

// Replace gives path what write writes, whole or not at all. It does not wait
// for the disk, which would take longer than a small run: a host that loses
// power can lose the file, and a lost file is no pass.
func Replace(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return textfile.PathError(path, errors.New("is not a regular file"))
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if err != nil {
		return textfile.PathError(path, err)
	}
	defer pending.Cleanup()
	if err = errors.Join(write(pending), pending.Close()); err == nil {
		err = os.Rename(pending.Name(), path)
	}
	if err != nil {
		return textfile.PathError(path, err)
	}
	return nil
}

// CopyTo writes a file's content to w.
func CopyTo(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Copy replaces the file to with a copy of from.
func Copy(to, from string) error {
	return Replace(to, func(w io.Writer) error { return CopyTo(w, from) })
}

// WriteText replaces path with text.
func WriteText(path, text string) error {
	return Replace(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// WriteJSON replaces path with v as EncodeJSON writes it.
func WriteJSON(path string, v any) error {
	return Replace(path, func(w io.Writer) error { return EncodeJSON(w, v) })
}

// EncodeJSON writes v as one indented document.
func EncodeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// IsRunDir reports whether dir holds a result or a receipt of ours.
func IsRunDir(dir string) bool { return recordStartsWith(dir, `"run_id"`) }

// IsOwnNamed reports whether dir is a run directory that still has the name that Create gave it.
func IsOwnNamed(dir string) bool {
	return recordStartsWith(dir, `"run_id": "`+filepath.Base(dir)+`"`)
}

func recordStartsWith(dir, field string) bool {
	return slices.ContainsFunc([]string{result.RunFile, result.ReceiptFile}, func(name string) bool {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return false
		}
		defer file.Close()
		start, _ := io.ReadAll(io.LimitReader(file, 1<<10))
		return bytes.Contains(start, []byte(`"schema_version"`)) && bytes.Contains(start, []byte(field))
	})
}
