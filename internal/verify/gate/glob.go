package gate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

// Glob returns the files that a pattern matches, or that lie in a directory
// which it matches. ** stands for any number of directories.
func (s *Session) Glob(pattern string) ([]string, error) {
	dir, rest := s.base(pattern)
	files, err := glob(dir, rest)
	if err == nil && len(files) == 0 {
		err = result.Errorf(result.NotVerified, "%s is missing: there is no such file in %s", pattern, s.Relative(dir)+"/")
	}
	return files, err
}

func glob(dir, pattern string) (files []string, err error) {
	matches := []string{resolve(dir, pattern)}
	if _, err := os.Stat(matches[0]); err == nil {
		dir = matches[0]
	} else {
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
	return withoutRecords(dir, slices.Compact(files)), nil
}

// withoutRecords drops the files in receipts and in our own directory, where those lie below top.
// A pattern such as **/*.log would else be met by a gate's own logs, and failed by an earlier run's.
func withoutRecords(top string, files []string) []string {
	known := map[string]bool{}
	var inRecord func(dir string) bool
	inRecord = func(dir string) bool {
		if len(dir) <= len(top) {
			return false
		}
		found, ok := known[dir]
		if !ok {
			found = inRecord(filepath.Dir(dir)) || filepath.Base(dir) == evidence.HomeName || isReceipt(dir)
			known[dir] = found
		}
		return found
	}
	return slices.DeleteFunc(files, func(file string) bool { return inRecord(filepath.Dir(file)) })
}

func isReceipt(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, result.ReceiptFile))
	return err == nil && evidence.IsRunDir(dir)
}
