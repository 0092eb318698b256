package verify

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/receipt"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// scope says what a manifest counts as source. What gates declare as their
// artifacts is output, whether they are selected or not.
func scope(m *manifest.Manifest, locks []result.HashedFile) source.Scope {
	s := receipt.Scope(m.Root, locks)
	for _, pattern := range m.Source.Ignore {
		s.Ignore = append(s.Ignore, source.IgnorePattern(pattern))
	}
	for _, name := range m.Order {
		keys := m.Gates[name].Keys()
		sh := m.Shell(keys.Dir, keys.Setting)
		for _, pattern := range slices.Concat(keys.Artifacts, m.Gates[name].Outputs()) {
			if pattern != "" && !strings.HasPrefix(pattern, "${") && !path.IsAbs(pattern) {
				s.Exclude(path.Join(source.Literal(sh.Relative(sh.Dir)), pattern))
			}
		}
		if target := sh.Getenv("CARGO_TARGET_DIR"); target != "" {
			s.Exclude(source.Literal(sh.Relative(sh.Resolve(target))))
		}
	}
	return s
}

func (r *runner) recordSource(ctx context.Context, key *receipt.Key) error {
	m := r.manifest
	s := scope(m, r.receipt.Locks)
	s.ExcludePath(r.shared.Receipt)
	tree, err := source.List(ctx, s)
	r.shared.Masker = newMasker(m, slices.Concat(tree.DotEnv(), r.wrappersEnv(ctx)), slices.Concat(tree.Secrets, key.Secrets())...)
	if err != nil {
		return err
	}
	record, err := tree.Record(ctx, r.shared.Receipt, r.shared.Masker)
	if err != nil {
		return err
	}
	r.source, r.receipt.Source, r.shared.Sources = record, record.Summary, record.Paths()
	if !m.Unchanged() {
		r.receipt.Source.Drift = []result.FileChange{{Path: manifest.FileName, Change: result.Modified}}
	}
	return nil
}

func (r *runner) checkDrift(ctx context.Context) {
	drift, err := r.source.Drift(ctx)
	if err = cmp.Or(err, r.source.CheckKept()); err != nil {
		r.fail(err)
	}
	for _, lock := range r.receipt.Locks {
		if sum, _ := digest.File(filepath.Join(r.manifest.Root, lock.Path)); !filepath.IsLocal(lock.Path) && sum.String() != lock.SHA256 {
			drift = append(drift, result.FileChange{Path: lock.Path, Change: result.Modified})
		}
	}
	if drift = slices.Concat(r.receipt.Source.Drift, drift); len(drift) == 0 {
		return
	}
	r.receipt.Source.Drift = drift
	const advice = "; write source before the run, and list output in .gitignore or under ignore in [source]"
	r.fail(result.Errorf(result.NotVerified, "source drift: files changed during the run: %s%s", source.Describe(drift), advice))
}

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
