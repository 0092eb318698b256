package board

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/voln-vp/voln-vp/boards"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Catalog is the boards and backends of one project. It reads a manifest when
// that is first asked for, so a broken one stops only its own users.
// Every error is a result.Unresolved.
type Catalog struct {
	root string

	mu     sync.Mutex
	boards map[string]*Board
}

// NewCatalog returns the catalog of the project at root.
func NewCatalog(root string) *Catalog { return &Catalog{root: root, boards: map[string]*Board{}} }

// Root returns the project's root.
func (c *Catalog) Root() string { return c.root }

// BoardNames lists the boards in name order.
func (c *Catalog) BoardNames() ([]string, error) {
	builtIn, err := namesIn(boards.Files, ".", "board.toml")
	if err != nil {
		return nil, err
	}
	return c.withOwn(builtIn, "boards", "board.toml")
}

// BackendNames lists the backends in name order.
func (c *Catalog) BackendNames() ([]string, error) {
	return c.withOwn([]string{QEMU, Renode}, "backends", "manifest.toml")
}

func (c *Catalog) withOwn(builtIn []string, dir, manifest string) ([]string, error) {
	own, err := namesIn(os.DirFS(c.root), dir, manifest)
	names := append(own, builtIn...)
	slices.Sort(names)
	return slices.Compact(names), unresolved(err)
}

// namesIn lists the directories directly in dir that hold a manifest.
func namesIn(fsys fs.FS, dir, manifest string) ([]string, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if _, err := fs.Stat(fsys, path.Join(dir, entry.Name(), manifest)); !isAbsent(err) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Boards returns the boards that can be read, and the errors of the others.
func (c *Catalog) Boards() (sound []*Board, broken []error) {
	names, err := c.BoardNames()
	if err != nil {
		broken = append(broken, err)
	}
	for _, name := range names {
		if b, err := c.Board(name); err != nil {
			broken = append(broken, err)
		} else {
			sound = append(sound, b)
		}
	}
	return sound, broken
}

// Board returns the board with the given name.
func (c *Catalog) Board(name string) (*Board, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.boards[name]; b != nil {
		return b, nil
	}
	b, err := c.readBoard(name)
	c.boards[name] = b
	return b, unresolved(err)
}

func (c *Catalog) readBoard(name string) (*Board, error) {
	if err := isListed("board", name, "boards/NAME/board.toml", c.BoardNames); err != nil {
		return nil, err
	}
	dir, origin := filepath.Join(c.root, "boards", name), Project
	file, err := textfile.ReadTOML(filepath.Join(dir, "board.toml"))
	if text, missing := boards.Files.ReadFile(path.Join(name, "board.toml")); missing == nil {
		origin = Replacement
		if isAbsent(err) {
			file, dir, err = textfile.TOML{Name: "built-in boards/" + name + "/board.toml", Text: text}, "", nil
		}
		if bytes.Equal(file.Text, text) {
			origin = BuiltIn
		}
	}
	if err != nil {
		return nil, err
	}
	b, err := parseBoard(file, name, dir)
	if err != nil {
		return nil, err
	}
	b.Origin = origin
	return b, nil
}

// Backend returns the backend with the given name.
func (c *Catalog) Backend(name string) (*Backend, error) {
	if err := isListed("backend", name, "backends/NAME/manifest.toml", c.BackendNames); err != nil {
		return nil, unresolved(err)
	}
	dir := filepath.Join(c.root, "backends", name)
	file, err := textfile.ReadTOML(filepath.Join(dir, "manifest.toml"))
	if isAbsent(err) {
		return &Backend{Name: name, Verbs: verbs(), Origin: BuiltIn}, nil
	}
	if err != nil {
		return nil, unresolved(err)
	}
	b, err := parseBackend(file, name, dir)
	if err != nil {
		return nil, unresolved(err)
	}
	b.Origin = Project
	if name == QEMU || name == Renode {
		b.Origin = Replacement
	}
	return b, nil
}

func isListed(kind, name, manifest string, list func() ([]string, error)) error {
	names, err := list()
	if err != nil || slices.Contains(names, name) {
		return err
	}
	return fmt.Errorf("unknown %s %q%s (a project adds its own as %s)", kind, name, textfile.Suggest(name, names), manifest)
}

// Target is a board and a backend that agree on each other.
type Target struct {
	Board   *Board
	Backend *Backend
}

// Resolve pairs a board with a backend that serves verb. An empty backendName is the board's default.
func (c *Catalog) Resolve(boardName, backendName, verb string) (Target, error) {
	b, err := c.Board(boardName)
	if err != nil {
		return Target{}, err
	}
	backend, err := c.Backend(cmp.Or(backendName, b.DefaultBackend))
	switch {
	case err != nil:
	case !slices.Contains(b.Backends, backend.Name):
		err = b.File.Errorf([]string{"backends"}, "board %s does not list backend %s; it lists %s",
			b.Name, backend.Name, strings.Join(b.Backends, ", "))
	case backend.IsAdapter() && !slices.Contains(backend.Boards, b.Name):
		err = backend.File.Errorf([]string{"boards"}, "backend %s does not list board %s", backend.Name, b.Name)
	case !slices.Contains(backend.Verbs, verb):
		err = backend.File.Errorf([]string{"verbs"}, "backend %s does not list the verb %s", backend.Name, verb)
	}
	return Target{b, backend}, unresolved(err)
}

// Notes says which built-ins the project replaced.
func (t Target) Notes() []string {
	var notes []string
	if t.Board.Origin == Replacement {
		notes = append(notes, t.Board.File.Name+" replaces the built-in board "+t.Board.Name)
	}
	if t.Backend.Origin == Replacement {
		notes = append(notes, t.Backend.File.Name+" replaces the built-in backend "+t.Backend.Name)
	}
	return notes
}

func unresolved(err error) error {
	if err == nil {
		return nil
	}
	return &result.Error{Cause: result.Unresolved, Err: err}
}
