// Package board finds boards and backends, built in and the project's own, and
// reads their manifests.
package board

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Origin says where a board or a backend comes from.
type Origin string

// The origins.
const (
	BuiltIn     Origin = "built-in"
	Project     Origin = "project"
	Replacement Origin = "project, replaces the built-in"
)

// Board is a board.toml.
type Board struct {
	Name           string           `toml:"name"`
	Description    string           `toml:"description"`
	Memory         hardware.Value   `toml:"memory"` // for people to read
	Backends       []string         `toml:"backends"`
	DefaultBackend string           `toml:"default_backend"`
	Machine        hardware.Machine `toml:"machine"`

	Origin Origin        `toml:"-"`
	File   textfile.TOML `toml:"-"`
}

// parseBoard reads the board.toml in the directory called name. A built-in board has no dir.
func parseBoard(file textfile.TOML, name, dir string) (*Board, error) {
	b := &Board{File: file}
	if err := file.DecodeIgnoring(b, documentationIn(file)); err != nil {
		return nil, err
	}
	b.Machine.Source = hardware.Source{Board: name, File: file.Name, Dir: dir, Text: file.Text}
	if err := checkName(file, b.Name, name); err != nil {
		return nil, err
	}
	switch {
	case len(b.Backends) == 0:
		return nil, file.Errorf([]string{"backends"}, `backends must list at least one backend, such as ["qemu"]`)
	case !slices.Contains(b.Backends, b.DefaultBackend):
		return nil, file.Errorf([]string{"default_backend"}, "default_backend %q is not in backends (%s)",
			b.DefaultBackend, strings.Join(b.Backends, ", "))
	}
	b.Machine.AdoptHandWrittenPlatform()
	return b, b.Machine.Check()
}

// documentationIn returns a test for the keys that lie in a table other than [machine].
func documentationIn(file textfile.TOML) func(key []string) bool {
	document := sync.OnceValue(func() (document map[string]any) {
		_ = toml.Unmarshal(file.Text, &document) // The caller's decoding reports it.
		return document
	})
	return func(key []string) bool {
		return !strings.EqualFold(key[0], "machine") && holdsTable(document()[key[0]])
	}
}

func holdsTable(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return true
	case []any:
		return slices.ContainsFunc(value, holdsTable)
	default:
		return false
	}
}

func checkName(file textfile.TOML, name, dirName string) error {
	if name == dirName {
		return nil
	}
	found := ""
	if name != "" {
		found = fmt.Sprintf("is %q", name)
	}
	return file.Errorf([]string{"name"}, "name %s; it must be %q, as its directory is called", cmp.Or(found, "is missing"), dirName)
}
