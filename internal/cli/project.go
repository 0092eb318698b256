package cli

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/result"
)

// projectRoot returns the absolute path of VOLN_VP_ROOT, else of the nearest
// ancestor that holds boards, backends or a manifest, else of the current directory.
func projectRoot() (string, error) {
	if root := os.Getenv("VOLN_VP_ROOT"); root != "" {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return "", result.Errorf(result.Unresolved, "VOLN_VP_ROOT: %s is not a directory", root)
		}
		return filepath.Abs(root)
	}
	current, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := current; ; dir = filepath.Dir(dir) {
		for _, sign := range []string{"verification.toml", "boards/*/board.toml", "backends/*/manifest.toml"} {
			if found, _ := fs.Glob(os.DirFS(dir), sign); len(found) > 0 {
				return dir, nil
			}
		}
		if dir == filepath.Dir(dir) {
			return current, nil
		}
	}
}
