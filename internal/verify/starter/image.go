package starter

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/voln-vp/voln-vp/internal/image"
)

// guestImage is what the first scenario boots.
type guestImage struct{ Board, Path string }

// findImage returns the first ELF image that was built already, or else an example.
func findImage(root string) guestImage {
	const deepest = 4
	found := guestImage{Board: "virt", Path: "build/kernel.elf"}
	// What cannot be read is no candidate.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name != "." && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || strings.Count(name, "/") >= deepest) {
			return fs.SkipDir
		}
		if filepath.Ext(name) != ".elf" || !entry.Type().IsRegular() {
			return nil
		}
		read, err := image.ReadFile(filepath.Join(root, name))
		if err != nil {
			return nil
		}
		switch read.Arch {
		case image.ARM:
			found = guestImage{Board: "stm32f405", Path: name}
		case image.AArch64, image.RISCV64, image.X86_64:
			found.Path = name
		default:
			return nil
		}
		return fs.SkipAll
	})
	return found
}
