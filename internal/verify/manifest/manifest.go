// Package manifest reads and checks verification.toml, and selects its gates.
package manifest

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/gate"
)

// FileName is the manifest's name in the project root.
const FileName = "verification.toml"

// version is the one format that we read.
const version = 1

// Manifest is a checked verification.toml.
type Manifest struct {
	Tables
	Root  string // the project root, absolute
	Gates map[string]gate.Kind
	// Order has the gates as the file lists them, each after those that it needs.
	Order []string

	doc textfile.TOML
}

// Tables is all of a manifest but its gates, whose keys depend on their kinds.
type Tables struct {
	Version   int                 `toml:"version"`
	Run       Run                 `toml:"run"`
	Source    Source              `toml:"source"`
	Tools     map[string]Tool     `toml:"tools"`
	Profiles  map[string][]string `toml:"profiles"`
	Inventory Inventory           `toml:"inventory"`
	Areas     map[string]Area     `toml:"areas"`
}

// Run has what applies to all gates.
type Run struct {
	gate.Setting
	Setup [][]string `toml:"setup"`
	// Locks pin the wrappers' environments, beside those that we know to look for.
	Locks []string `toml:"locks"`
	// Parallel is the number of gates that run at once; 0 is 1.
	Parallel int `toml:"parallel"`
	// Jobs caps the work of all running gates together; 0 for no cap.
	Jobs int `toml:"jobs"`
}

// Source adjusts what counts as the project's source.
type Source struct {
	// Ignore has patterns, as in .gitignore, of untracked files that are output.
	Ignore []string `toml:"ignore"`
}

// Tool is a program whose identity is recorded, and whose version may be pinned.
type Tool struct {
	gate.Setting
	Command []string `toml:"command"`
	Version string   `toml:"version"`
	Dir     string   `toml:"dir"`
}

// Inventory says where packages are found.
type Inventory struct {
	// Workspaces are directories with a Cargo.toml or go.mod; nil for the outermost ones.
	Workspaces *[]string `toml:"workspaces"`
	// Directories are patterns of directories, each of which is a package.
	Directories []string `toml:"directories"`
}

// Area is a part of the project.
type Area struct {
	Description string   `toml:"description"`
	Packages    []string `toml:"packages"`
	Assumptions []string `toml:"assumptions"`
	Gaps        []string `toml:"gaps"`
	Claims      []Claim  `toml:"claims"`
}

// Claim is a statement and its evidence.
type Claim struct {
	ID       string   `toml:"id"`
	Text     string   `toml:"text"`
	Evidence []string `toml:"evidence"`
}

// Load reads root's manifest. kinds has a value of each kind of gate. Any failure is a result.BadInput.
func Load(root string, kinds map[string]gate.Kind) (*Manifest, error) {
	doc, err := textfile.ReadTOML(filepath.Join(root, FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, result.Errorf(result.BadInput, "%s has no %s; `voln-vp init` writes one", root, FileName)
	}
	if err != nil {
		return nil, result.Errorf(result.BadInput, "%w", err)
	}
	doc.Name = FileName
	return Parse(root, doc, kinds)
}

// Parse is Load for a document that was read already.
func Parse(root string, doc textfile.TOML, kinds map[string]gate.Kind) (*Manifest, error) {
	m := &Manifest{Root: root, doc: doc}
	for _, step := range []func() error{func() error { return m.decode(kinds) }, m.checkRun, m.checkTools, m.checkGates, m.order, m.checkProfiles, m.checkAreas} {
		if err := step(); err != nil {
			return nil, result.Errorf(result.BadInput, "%w", err)
		}
	}
	return m, nil
}

// Unchanged reports whether the file still has the text that was loaded.
func (m *Manifest) Unchanged() bool {
	text, err := textfile.Read(filepath.Join(m.Root, FileName))
	return err == nil && slices.Equal(text, m.doc.Text)
}

// decode reads the document twice: for the kind of each gate, then strictly into
// a type made to fit, so that a wrong key of any kind is reported with its line.
func (m *Manifest) decode(kinds map[string]gate.Kind) error {
	var outline struct {
		Version *int `toml:"version"`
		Gates   map[string]struct {
			Kind string `toml:"kind"`
		} `toml:"gates"`
	}
	if err := m.doc.DecodeIgnoring(&outline, func([]string) bool { return true }); err != nil {
		return err
	}
	if outline.Version != nil && *outline.Version != version {
		return m.Errorf(key("version"), "version %d is not one that this voln-vp reads; it reads version %d", *outline.Version, version)
	}
	kindNames := slices.Sorted(maps.Keys(kinds))
	names := inFileOrder(m, "gates", outline.Gates)
	if err := m.checkNames("gates", names); err != nil {
		return err
	}
	fields := make([]reflect.StructField, len(names))
	for i, name := range names {
		kind := outline.Gates[name].Kind
		if kind == "" {
			return m.Errorf(key("gates", name), "gate %s needs a kind, one of: %s", name, strings.Join(kindNames, ", "))
		}
		if kinds[kind] == nil {
			return m.Errorf(key("gates", name, "kind"), "unknown kind %q%s", kind, textfile.Suggest(kind, kindNames))
		}
		fields[i] = field("Gate"+strconv.Itoa(i), name, reflect.TypeOf(kinds[kind]).Elem())
	}
	whole := reflect.New(reflect.StructOf([]reflect.StructField{
		{Name: "Tables", Type: reflect.TypeFor[Tables](), Anonymous: true},
		field("Gates", "gates", reflect.StructOf(fields)),
	}))
	if err := m.doc.Decode(whole.Interface()); err != nil {
		return err
	}
	m.Tables, _ = reflect.TypeAssert[Tables](whole.Elem().Field(0))
	m.Gates = map[string]gate.Kind{}
	for i, name := range names {
		m.Gates[name], _ = reflect.TypeAssert[gate.Kind](whole.Elem().Field(1).Field(i).Addr())
	}
	m.Order = names
	return nil
}

func field(name, key string, t reflect.Type) reflect.StructField {
	return reflect.StructField{Name: name, Type: t, Tag: reflect.StructTag("toml:" + strconv.Quote(key))}
}

// inFileOrder returns the names of a table's entries as the file lists them.
func inFileOrder[T any](m *Manifest, table string, entries map[string]T) []string {
	names := slices.Sorted(maps.Keys(entries))
	lines := m.doc.FirstLines(table)
	slices.SortStableFunc(names, func(a, b string) int { return lines[a] - lines[b] })
	return names
}

// AreaNames returns the areas as the file lists them.
func (m *Manifest) AreaNames() []string { return inFileOrder(m, "areas", m.Areas) }

// Errorf returns an error that starts with the manifest's name and the line of a key.
func (m *Manifest) Errorf(key []string, format string, args ...any) error {
	return m.doc.Errorf(key, format, args...)
}

func key(parts ...string) []string { return parts }

// Shell returns where commands run in dir, with the given settings over the run's.
func (m *Manifest) Shell(dir string, settings ...gate.Setting) gate.Shell {
	return gate.NewShell(m.Root, dir, append([]gate.Setting{m.Run.Setting}, settings...)...)
}
