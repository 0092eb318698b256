package gate

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// ReadFiles calls read with the contents of the files, such as a command's
// logs, one after another and each starting a line.
func ReadFiles[T any](read func(io.Reader) (T, error), paths ...string) (T, error) {
	var parts []io.Reader
	for i, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			var none T
			return none, err
		}
		defer file.Close()
		if i > 0 {
			parts = append(parts, strings.NewReader("\n"))
		}
		parts = append(parts, file)
	}
	return read(io.MultiReader(parts...))
}

// Ancestors returns dir and each directory above it, where tools look for their settings.
func Ancestors(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dir; dir, parent = parent, filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}
