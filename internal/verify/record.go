package verify

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/result"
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
			needed, _, hasColon := strings.Cut(pattern, ":")
			inOut := strings.HasPrefix(pattern, "${") || hasColon && m.Gates[needed] != nil
			if pattern != "" && !inOut && !path.IsAbs(pattern) {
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
