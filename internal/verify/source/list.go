// Package source records the files that a receipt is about, and notices when they change.
package source

import (
	"bytes"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Scope says which files are a project's source: those that Git tracks, and
// those that neither Git nor Ignore ignores.
type Scope struct {
	Root string // absolute
	// Ignore has patterns, from Root, of untracked files and directories that are output.
	Ignore []string
	// Always has files that are source even if ignored. The first tells whether
	// a repository around Root is the project's or just ignores it.
	Always []string
}

// Exclude adds a pattern to Ignore, unless it lies outside the project or is all of it.
func (s *Scope) Exclude(pattern string) {
	if filepath.IsLocal(pattern) && pattern != "." && !slices.Contains(s.Ignore, pattern) {
		s.Ignore = append(s.Ignore, pattern)
	}
}

// ExcludePath is Exclude for one file or directory, by any of its absolute names.
func (s *Scope) ExcludePath(file string) {
	root, err := filepath.EvalSymlinks(s.Root)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err == nil {
		file, err = filepath.Rel(root, file)
	}
	if err == nil {
		s.Exclude(Literal(filepath.ToSlash(file)))
	}
}

// IgnorePattern turns a pattern in the style of .gitignore into one for Scope.Ignore.
func IgnorePattern(pattern string) string {
	if pattern = strings.TrimSuffix(pattern, "/"); !strings.Contains(pattern, "/") {
		return "**/" + pattern
	}
	return strings.TrimPrefix(path.Clean(pattern), "/")
}

// Literal returns the pattern that matches exactly name.
func Literal(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(name)
}

type listed struct {
	path      string
	untracked bool
}

// Tree is the names of a project's source at one moment.
type Tree struct {
	Scope
	// Secrets are the credentials in Git's settings.
	Secrets []string

	files   []listed // sorted; a repository inside the project is one name
	inGit   bool
	remotes map[string]string
}

// List finds the names of the source.
func List(ctx context.Context, scope Scope) (*Tree, error) {
	t := &Tree{Scope: scope}
	var group errgroup.Group
	group.Go(func() (err error) {
		t.remotes, t.Secrets, err = remotes(ctx, scope.Root)
		return err
	})
	group.Go(func() (err error) {
		t.files, err = listGit(ctx, scope.Root)
		t.inGit = !isOutsideGit(err) && (err != nil || slices.ContainsFunc(t.files, func(f listed) bool {
			return !f.untracked || slices.Contains(scope.Always, f.path)
		}))
		if !t.inGit {
			t.files, err = listPlain(ctx, scope.Root)
		}
		return err
	})
	err := group.Wait()
	t.files = t.tidy(t.files)
	return t, err
}

// relist returns the names as they are now.
func (t *Tree) relist(ctx context.Context) (files []listed, err error) {
	if t.inGit {
		files, err = listGit(ctx, t.Root)
	} else {
		files, err = listPlain(ctx, t.Root)
	}
	return t.tidy(files), err
}

// listInner returns the names in a repository inside the project, from the project root.
func (t *Tree) listInner(ctx context.Context, dir listed) (files []listed, checkedOut bool, err error) {
	full := filepath.Join(t.Root, dir.path)
	if _, err := os.Lstat(filepath.Join(full, ".git")); err == nil {
		checkedOut = true
	}
	if checkedOut {
		files, err = listGit(ctx, full)
	} else {
		// Git passes over files that were put in the place of a submodule, but compilers do not.
		files, err = listPlain(ctx, full)
	}
	for i := range files {
		files[i].path = dir.path + "/" + files[i].path
	}
	return sorted(t.withoutOutput(files)), checkedOut, err
}

func (t *Tree) tidy(files []listed) []listed {
	files = t.withoutOutput(files)
	for _, name := range t.Always {
		files = append(files, listed{path: name, untracked: true})
	}
	return sorted(files)
}

// sorted orders names and drops repeats, of which it keeps a tracked one.
func sorted(files []listed) []listed {
	slices.SortFunc(files, func(a, b listed) int {
		if order := strings.Compare(a.path, b.path); order != 0 || a.untracked == b.untracked {
			return order
		}
		if a.untracked {
			return 1
		}
		return -1
	})
	return slices.CompactFunc(files, func(a, b listed) bool { return a.path == b.path })
}

// withoutOutput drops the untracked files that are ignored or lie in a directory that marks itself as output.
func (t *Tree) withoutOutput(files []listed) []listed {
	marked := map[string]bool{}
	for _, f := range files {
		if f.untracked && marksOutput(t.Root, f.path) {
			marked[path.Dir(f.path)] = true
		}
	}
	patterns := make([]string, len(t.Ignore))
	for i, pattern := range t.Ignore {
		patterns[i] = pattern + "/**" // This matches the name itself too.
	}
	return slices.DeleteFunc(files, func(f listed) bool {
		if !f.untracked {
			return false
		}
		if isLitter(f.path) {
			return true
		}
		for dir := path.Dir(f.path); len(marked) > 0 && dir != "."; dir = path.Dir(dir) {
			if marked[dir] {
				return true
			}
		}
		return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, f.path) })
	})
}

// isLitter recognises what editors, desktops, NFS and Python leave beside the source without being asked.
func isLitter(name string) bool {
	dir, base := path.Split(name)
	switch ext := path.Ext(base); {
	case base == "":
		return false
	case base[0] == '.':
		isVimSwap := len(ext) == len(".swp") && strings.HasPrefix(ext, ".sw")
		if isVimSwap || ext == ".kate-swp" || base == ".DS_Store" || strings.HasPrefix(base, ".#") || strings.HasPrefix(base, ".nfs0") {
			return true
		}
	case ext == ".pyc":
		return path.Base(dir) == "__pycache__"
	}
	return strings.HasSuffix(base, "~") || base[0] == '#' && strings.HasSuffix(base, "#")
}

// marksOutput recognises our own evidence, and the tag that Cargo and others put in their caches.
func marksOutput(root, name string) bool {
	const cacheSignature = "Signature: 8a477f597d28d172789f06886806bc55"
	// A result that was saved among the source must not hide it, so its companion is needed too.
	isEvidenceWith := func(companion string) bool {
		dir := filepath.Join(root, path.Dir(name))
		_, err := os.Stat(filepath.Join(dir, companion))
		return err == nil && evidence.IsRunDir(dir)
	}
	switch path.Base(name) {
	case result.ReceiptFile:
		return isEvidenceWith(ArchiveFile)
	case result.RunFile:
		return isEvidenceWith("report.html")
	case "CACHEDIR.TAG":
		tag, _ := textfile.Read(filepath.Join(root, name)) // One that cannot be read marks nothing.
		return bytes.HasPrefix(tag, []byte(cacheSignature))
	default:
		return false
	}
}

// DotEnv returns the NAME=VALUE entries of the untracked .env files and of the
// one in the root, from which a gate may take its environment.
func (t *Tree) DotEnv() (entries []string) {
	names := []string{".env"}
	for _, f := range t.files {
		if f.untracked && strings.HasPrefix(path.Base(f.path), ".env") {
			names = append(names, f.path)
		}
	}
	for _, name := range names {
		file := filepath.Join(t.Root, name)
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, _ := textfile.Read(file) // What we cannot read, a gate cannot print.
		for line := range strings.Lines(string(text)) {
			if key, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "="); ok {
				value, _, _ = strings.Cut(value, " #")
				entries = append(entries, strings.TrimSpace(key)+"="+strings.Trim(value, ` "'`))
			}
		}
	}
	return entries
}

// Paths returns the names, in order. Those in submodules are not among them.
func (t *Tree) Paths() []string {
	paths := make([]string, len(t.files))
	for i, f := range t.files {
		paths[i] = f.path
	}
	return paths
}

// Include adds the names of an index, whether they are ignored here or not.
func (t *Tree) Include(index Index) {
	files, at := t.files, 0
	for _, f := range index {
		for at < len(t.files) && t.files[at].path < f.Path {
			at++
		}
		if (at == len(t.files) || t.files[at].path != f.Path) && filepath.IsLocal(f.Path) {
			files = append(files, listed{path: f.Path})
		}
	}
	t.files = sorted(files)
}
