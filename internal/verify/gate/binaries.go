package gate

import (
	"path/filepath"
	"sync"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// Binaries hashes programs, each once for as long as it stays unchanged. The zero value is ready.
type Binaries struct{ known sync.Map }

// Identify returns the real path and the hash of a program, or nil if it cannot be read.
func (b *Binaries) Identify(program string) *result.HashedFile {
	path, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil
	}
	stamp, err := digest.StampOf(path)
	if err != nil {
		return nil
	}
	hash, _ := b.known.LoadOrStore(stamp, sync.OnceValues(func() (digest.Sum, error) { return digest.File(path) }))
	sum, err := hash.(func() (digest.Sum, error))()
	if err != nil {
		return nil
	}
	return &result.HashedFile{Path: path, SHA256: sum.String()}
}
