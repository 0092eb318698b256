package gate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// Fresh checks that a file was made in this run. An incremental gate accepts an older one.
func (s *Session) Fresh(name string) error {
	_, err := s.checkAge(s.Path(name))
	return err
}

// Input returns the path of a file to judge, which this gate or an earlier one
// made in this run. An older file is refused, unless the gate is incremental or
// a gate that it needs kept that very file; the receipt then marks it as not rebuilt.
func (s *Session) Input(name string) (string, error) {
	path := s.Path(name)
	stale, err := s.checkAge(path)
	if stale && (s.incremental || s.keptBefore(path)) {
		_, err = s.keep(path, stale)
	}
	return path, err
}

func (s *Session) keptBefore(path string) bool {
	return slices.ContainsFunc(s.Needed, func(needed Finished) bool {
		return slices.ContainsFunc(needed.Record.Artifacts, func(a result.Artifact) bool { return a.Path == s.Relative(path) })
	})
}

// Keep copies a file that Fresh accepts into the receipt, and records it.
func (s *Session) Keep(name string) (result.Artifact, error) {
	path := s.Path(name)
	stale, err := s.checkAge(path)
	if err != nil {
		return result.Artifact{}, err
	}
	return s.keep(path, stale)
}

// KeepAll keeps the files of every pattern, as far as it can, and returns the first failure.
func (s *Session) KeepAll(patterns []string) error {
	var first error
	for _, pattern := range patterns {
		files, err := s.Glob(pattern)
		first = cmp.Or(first, err)
		for _, file := range files {
			_, err := s.Keep(file)
			first = cmp.Or(first, err)
		}
	}
	return first
}

// checkAge reports whether a file is from before the run, which is an error unless the gate is incremental.
func (s *Session) checkAge(path string) (stale bool, err error) {
	stamp, err := digest.StampOf(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, result.Errorf(result.NotVerified, "%s is missing", s.Relative(path))
	case err != nil:
		return false, textfile.PathError(s.Relative(path), err)
	case !stamp.IsRegular():
		return false, result.Errorf(result.NotVerified, "%s is not a regular file", s.Relative(path))
	}
	// Both times, since a leftover may be dated in the future, or be linked into place anew.
	stale = min(stamp.Modified, stamp.Changed) < s.run.Started.UnixNano()
	if stale && !s.incremental {
		err = result.Errorf(result.NotVerified,
			"%s is older than this run, so it is left over from an earlier build; build it afresh, or set incremental = true", s.Relative(path))
	}
	return stale, err
}

func (s *Session) keep(path string, stale bool) (result.Artifact, error) {
	artifact := result.Artifact{Path: s.Relative(path), NotRebuilt: stale}
	artifact.Kept = s.InReceipt(filepath.Join(s.home, "artifacts", artifact.Path))
	if _, inOut := below(s.run.Work, path); inOut {
		artifact.Path, artifact.Kept = s.InReceipt(path), s.InReceipt(path)
	}
	hash, kept := digest.New(), filepath.Join(s.run.Receipt, artifact.Kept)
	var err error
	if info, statErr := os.Lstat(path); kept == path && statErr == nil && info.Mode().IsRegular() {
		err = evidence.CopyTo(hash, path)
	} else {
		artifact.Masked, err = s.copyMasked(kept, path, hash)
	}
	info, statErr := os.Stat(path)
	if err = cmp.Or(err, statErr); err != nil {
		return artifact, textfile.PathError(artifact.Path, err)
	}
	artifact.SHA256, artifact.Bytes = hash.Sum().String(), info.Size()

	if at, again := s.kept[artifact.Kept]; again {
		s.Record.Artifacts[at] = artifact
	} else {
		s.kept[artifact.Kept], s.Record.Artifacts = len(s.Record.Artifacts), append(s.Record.Artifacts, artifact)
	}
	return artifact, nil
}
