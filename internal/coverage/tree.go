package coverage

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
)

// Tree says where sources are, so that reports which spell a file differently
// still unite. Files below Root are known by their slash-separated paths
// relative to it, and others by their absolute paths.
type Tree struct {
	Root string // absolute; if empty, paths are only cleaned
	Dir  string // what relative paths in reports start from; by default, Root
}

// Namer returns a function from a path, as a tool spells it, to the file's name
// in a Set. The function is not safe for concurrent use.
func (t Tree) Namer() func(spelling string) string { return newResolver(t).name }

// Locate returns the path on this machine of a file of a Set.
func (t Tree) Locate(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return filepath.Join(t.Root, name)
}

func isRust(name string) bool { return path.Ext(name) == ".rs" }

// resolver remembers what it has asked the file system.
type resolver struct {
	Tree
	realRoot string
	names    map[string]string
	realDirs map[string]string
	modules  map[string]string // Go module paths, to their directories
}

func newResolver(t Tree) *resolver {
	t.Dir = cmp.Or(t.Dir, t.Root)
	r := &resolver{Tree: t, names: map[string]string{}, realDirs: map[string]string{}}
	r.realRoot = r.realDir(t.Root)
	return r
}

func (r *resolver) name(spelling string) string {
	name, ok := r.names[spelling]
	if !ok {
		name = r.resolve(path.Clean(strings.ReplaceAll(spelling, `\`, "/")))
		r.names[spelling] = name
	}
	return name
}

func (r *resolver) resolve(name string) string {
	if r.Root == "" || strings.Index(name, ":/") == 1 { // a drive of another machine
		return name
	}
	if !path.IsAbs(name) {
		// Our own outputs are relative to the root, wherever they are read from.
		if inDir := path.Join(r.Dir, name); exists(inDir) || !exists(path.Join(r.Root, name)) {
			name = inDir
		} else {
			name = path.Join(r.Root, name)
		}
	}
	if rel, ok := below(r.realRoot, path.Join(r.realDir(path.Dir(name)), path.Base(name))); ok {
		return rel
	}
	if rel, ok := below(r.Root, name); ok {
		return rel
	}
	return name
}

func (r *resolver) realDir(dir string) string {
	real, ok := r.realDirs[dir]
	if !ok {
		real, _ = filepath.EvalSymlinks(dir) // What is not here keeps its spelling.
		real = cmp.Or(real, dir)
		r.realDirs[dir] = real
	}
	return real
}

// nameAmong names a file whose path is relative to one of several directories.
func (r *resolver) nameAmong(dirs []string, spelling string) string {
	if len(dirs) == 0 || path.IsAbs(spelling) {
		return r.name(spelling)
	}
	for _, dir := range dirs {
		if name := r.name(dir + "/" + spelling); exists(r.Locate(name)) {
			return name
		}
	}
	return r.name(dirs[0] + "/" + spelling)
}

// nameImported names a file that a Go profile gives by its package's import path.
func (r *resolver) nameImported(spelling string) string {
	if path.IsAbs(spelling) || strings.HasPrefix(spelling, ".") {
		return r.name(spelling)
	}
	if r.modules == nil {
		r.modules = findModules(r.Root)
	}
	for module := path.Dir(spelling); module != "."; module = path.Dir(module) {
		if dir, ok := r.modules[module]; ok {
			return r.name(dir + strings.TrimPrefix(spelling, module))
		}
	}
	return spelling
}

// findModules returns the Go modules in and below root, and the one that root is in.
func findModules(root string) map[string]string {
	modules := map[string]string{}
	if root == "" {
		return modules
	}
	visit := func(dir string) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			module := modfile.ModulePath(text)
			modules[module] = cmp.Or(modules[module], dir)
		}
	}
	_ = filepath.WalkDir(root+"/", func(dir string, entry fs.DirEntry, _ error) error { // What cannot be read has no modules.
		if entry == nil || !entry.IsDir() {
			return nil
		}
		if name := entry.Name(); dir != root+"/" && (name[0] == '.' || name == "testdata" || name == "node_modules" || name == "target") {
			return fs.SkipDir
		}
		visit(dir)
		return nil
	})
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		visit(filepath.Dir(dir))
	}
	return modules
}

func below(dir, name string) (string, bool) {
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
