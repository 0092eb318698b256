package gate

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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

// Glob returns the files that a pattern matches, or that lie in a directory
// which it matches. ** stands for any number of directories.
func (s *Session) Glob(pattern string) ([]string, error) {
	dir, rest := s.base(pattern)
	files, err := glob(dir, rest)
	if err == nil && len(files) == 0 {
		err = result.Errorf(result.NotVerified, "%s is missing", pattern)
	}
	return files, err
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

func glob(dir, pattern string) (files []string, err error) {
	matches := []string{resolve(dir, pattern)}
	if _, err := os.Stat(matches[0]); err != nil {
		// The directory's own name is no pattern, whatever it holds.
		fixed, wild := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
		dir = resolve(dir, fixed)
		if matches, err = doublestar.Glob(os.DirFS(dir), wild, doublestar.WithNoFollow()); err != nil {
			return nil, result.Errorf(result.BadInput, "%s: %w", pattern, err)
		}
		for i := range matches {
			matches[i] = filepath.Join(dir, matches[i])
		}
	}
	for _, match := range matches {
		if info, err := os.Stat(match); err == nil && info.IsDir() {
			match += string(filepath.Separator) // Enter it even if it is a link.
		}
		err := filepath.WalkDir(match, func(path string, _ fs.DirEntry, err error) error {
			if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() {
				files = append(files, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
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
	kept := filepath.Join(s.home, "artifacts", artifact.Path)
	if strings.HasPrefix(path, s.run.Receipt+string(filepath.Separator)) {
		artifact.Path, kept = s.InReceipt(path), path
	}
	artifact.Kept = s.InReceipt(kept)

	file, err := os.Open(path)
	if err != nil {
		return artifact, textfile.PathError(artifact.Path, err)
	}
	defer file.Close()
	hash, secrets := digest.New(), s.run.Masker.Detector()
	from := io.TeeReader(file, io.MultiWriter(hash, secrets))
	if info, err := os.Lstat(path); kept == path && err == nil && info.Mode().IsRegular() {
		artifact.Bytes, err = io.Copy(io.Discard, from) // Close masks it where it lies.
		if err != nil {
			return artifact, err
		}
	} else if artifact.Bytes, err = s.writeMasked(kept, from); err != nil {
		return artifact, err
	}
	artifact.SHA256, artifact.Masked = hash.Sum().String(), secrets.Found()

	s.Record.Artifacts = slices.DeleteFunc(s.Record.Artifacts, func(a result.Artifact) bool { return a.Kept == artifact.Kept })
	s.Record.Artifacts = append(s.Record.Artifacts, artifact)
	return artifact, nil
}

// writeMasked replaces path, and so never writes through a link to a file of the user's.
func (s *Session) writeMasked(path string, from io.Reader) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".copy")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	masked := s.run.Masker.Writer(file)
	size, err = io.Copy(masked, from)
	if err = cmp.Or(err, masked.Close(), file.Chmod(0o644), file.Close()); err != nil {
		return 0, err
	}
	return size, os.Rename(file.Name(), path)
}

// Close masks the secrets that the gate wrote to its VOLN_VP_OUT.
func (s *Session) Close() error {
	return filepath.WalkDir(s.Out, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if found, err := holdsSecret(s.run.Masker, file); err != nil || !found {
			return err
		}
		s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "masked", Text: "a secret was removed from " + s.InReceipt(path)})
		if _, err = file.Seek(0, io.SeekStart); err == nil {
			_, err = s.writeMasked(path, file)
		}
		return err
	})
}

func holdsSecret(masker *evidence.Masker, r io.Reader) (bool, error) {
	secrets := masker.Detector()
	_, err := io.Copy(secrets, r)
	return secrets.Found(), err
}
