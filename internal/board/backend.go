package board

import (
	"path/filepath"
	"slices"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

// The built-in backends.
const (
	QEMU   = "qemu"
	Renode = "renode"
)

// The verbs that a backend may serve.
const (
	VerbRun    = "run"
	VerbTest   = "test"
	VerbDoctor = "doctor"
)

func verbs() []string { return []string{VerbRun, VerbTest, VerbDoctor} }

// Backend is a built-in backend, or the manifest.toml of a project's adapter.
type Backend struct {
	Name        string   `toml:"name"`
	Description string   `toml:"description"`
	Verbs       []string `toml:"verbs"`
	Boards      []string `toml:"boards"`

	Origin Origin        `toml:"-"`
	File   textfile.TOML `toml:"-"`
	Dir    string        `toml:"-"`
}

// IsAdapter reports whether the project's scripts, not voln-vp, drive this backend.
func (b *Backend) IsAdapter() bool { return b.Origin != BuiltIn }

// Script returns the path of an adapter's executable for a verb.
func (b *Backend) Script(verb string) string { return filepath.Join(b.Dir, "adapters", verb+".sh") }

func parseBackend(file textfile.TOML, name, dir string) (*Backend, error) {
	b := &Backend{File: file, Dir: dir}
	if err := file.DecodeIgnoring(b, documentationIn(file)); err != nil {
		return nil, err
	}
	if err := checkName(file, b.Name, name); err != nil {
		return nil, err
	}
	at := []string{"verbs"}
	if len(b.Verbs) == 0 {
		return nil, file.Errorf(at, "verbs must list at least one of run, test and doctor")
	}
	for _, verb := range b.Verbs {
		if verb == "bench" {
			return nil, file.Errorf(at, `the verb "bench" is reserved; remove it`)
		}
		if !slices.Contains(verbs(), verb) {
			return nil, file.Errorf(at, "unknown verb %q%s", verb, textfile.Suggest(verb, verbs()))
		}
	}
	return b, nil
}
