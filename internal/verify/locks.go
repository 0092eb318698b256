package verify

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
)

// findLocks hashes the declared lock files, and those of the common wrappers that lie where they look for them.
func findLocks(m *manifest.Manifest) ([]result.HashedFile, error) {
	var locks []result.HashedFile
	add := func(file string) error {
		sum, err := digest.File(file)
		name, _ := filepath.Rel(m.Root, file)
		if lock := (result.HashedFile{Path: filepath.ToSlash(name), SHA256: sum.String()}); err == nil && !slices.Contains(locks, lock) {
			locks = append(locks, lock)
		}
		return err
	}
	sh := m.Shell("")
	for _, name := range m.Run.Locks {
		if err := add(sh.Resolve(name)); err != nil {
			return nil, result.Errorf(result.BadInput, "%w", m.Errorf([]string{"run", "locks"}, "run.locks: %w", textfile.PathError(name, err)))
		}
	}
	for _, setting := range settings(m) {
		if setting.Wrapper == nil || len(*setting.Wrapper) == 0 {
			continue
		}
		for _, name := range []string{"flake.lock", "devenv.lock", "devbox.lock", "pixi.lock", "conda-lock.yml", "mise.lock", "uv.lock", "poetry.lock"} {
			_ = add(filepath.Join(m.Root, name)) // Most are absent.
		}
		if wrapper := *setting.Wrapper; filepath.Base(wrapper[0]) == "nix" {
			_ = add(filepath.Join(flakeDir(m.Root, wrapper), "flake.lock")) // A remote flake has none here.
		}
	}
	slices.SortFunc(locks, func(a, b result.HashedFile) int { return strings.Compare(a.Path, b.Path) })
	return locks, nil
}

// flakeDir returns where Nix finds its flake: at the path in its arguments, or above it within the repository.
func flakeDir(root string, wrapper []string) string {
	dir := root
	for _, arg := range wrapper[1:] {
		if place, _, _ := strings.Cut(strings.TrimPrefix(arg, "path:"), "#"); strings.HasPrefix(place, ".") {
			dir = filepath.Join(root, place)
		} else if filepath.IsAbs(place) {
			dir = place
		}
	}
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	for !has("flake.nix") && !has("flake.lock") && !has(".git") && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}
