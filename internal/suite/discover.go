package suite

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/proc"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/scenario"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// source is a scenario file that the command covers.
type source struct {
	path  string
	name  string
	named bool // by the user, rather than found in a directory
}

// findSources lists the files that paths name or hold, each once, in order.
func findSources(ctx context.Context, root string, paths []string) ([]source, error) {
	var sources []source
	seen := map[string]bool{}
	add := func(path string, named bool) {
		if name := scenarioName(root, path); !seen[name+filepath.Ext(path)] {
			seen[name+filepath.Ext(path)] = true
			sources = append(sources, source{path, name, named})
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, result.Errorf(result.BadInput, "%w", textfile.PathError(path, err))
		}
		if !info.IsDir() {
			add(path, true)
			continue
		}
		found, err := scenariosIn(ctx, path)
		if err != nil {
			return nil, result.Errorf(result.BadInput, "search %s: %w", path, err)
		}
		if len(found) == 0 && len(paths) > 1 {
			return nil, result.Errorf(result.BadInput, "%s holds no *%s file", path, scenario.Extension)
		}
		for _, file := range found {
			add(file, false)
		}
	}
	return sources, nil
}

// scenarioName is a file's path from the root, or from the current directory if it lies outside.
func scenarioName(root, path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if inRoot, err := filepath.Rel(root, absolute); err == nil && filepath.IsLocal(inRoot) {
			path = inRoot
		}
	}
	return strings.TrimSuffix(filepath.ToSlash(filepath.Clean(path)), scenario.Extension)
}

// scenariosIn searches dir, outside hidden, Git-ignored and evidence directories.
func scenariosIn(ctx context.Context, dir string) (files []string, err error) {
	ignored := sync.OnceValue(func() map[string]bool { return ignoredByGit(ctx, dir) })
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path, hidden := filepath.Join(dir, name), strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (hidden || ignored()[name+"/"] || evidence.IsRunDir(path)):
			return fs.SkipDir
		case !entry.IsDir() && !hidden && strings.EqualFold(filepath.Ext(name), scenario.Extension):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// ignoredByGit returns the ignored paths below dir. Outside a repository, there are none.
func ignoredByGit(ctx context.Context, dir string) map[string]bool {
	out, _ := proc.Output(ctx, proc.Spec{Args: []string{"git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}, Dir: dir})
	ignored := map[string]bool{}
	for path := range strings.SplitSeq(string(out), "\x00") {
		ignored[path] = true
	}
	return ignored
}
