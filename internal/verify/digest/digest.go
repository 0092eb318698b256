// Package digest tells files apart: by their contents, and by what the file system remembers of them.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"golang.org/x/sys/unix"

	"github.com/voln-vp/voln-vp/internal/evidence"
)

// Sum is a SHA-256 hash.
type Sum [sha256.Size]byte

func (s Sum) String() string { return hex.EncodeToString(s[:]) }

// Parse is the inverse of String.
func Parse(text []byte) (sum Sum, err error) {
	if len(text) != hex.EncodedLen(len(sum)) {
		return sum, fmt.Errorf("%.80q is not a SHA-256 hash", text)
	}
	_, err = hex.Decode(sum[:], text)
	return sum, err
}

// Of hashes data.
func Of(data []byte) Sum { return sha256.Sum256(data) }

// File hashes a file's contents.
func File(path string) (Sum, error) {
	h := New()
	if err := evidence.CopyTo(h, path); err != nil {
		return Sum{}, err
	}
	return h.Sum(), nil
}

// Hash is a writer that hashes.
type Hash struct{ state hash.Hash }

// New returns an empty Hash.
func New() Hash { return Hash{sha256.New()} }

func (h Hash) Write(p []byte) (int, error) { return h.state.Write(p) }

// Reset forgets what was written.
func (h Hash) Reset() { h.state.Reset() }

// Sum returns the hash of what was written.
func (h Hash) Sum() (sum Sum) {
	h.state.Sum(sum[:0])
	return sum
}

// Stamp differs after any write to a file, even one that is undone: a program
// can put back the contents and the modification time, but not Changed.
type Stamp struct {
	Inode    uint64
	Size     int64
	Modified int64 // in nanoseconds since 1970
	Changed  int64 // likewise, for the inode
	Mode     uint32
}

// StampOf returns the stamp of a file, following links.
func StampOf(path string) (Stamp, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return StampFrom(&stat), err
}

// StampFrom takes a stamp from the result of a system call.
func StampFrom(stat *unix.Stat_t) Stamp {
	return Stamp{
		Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim.Nano(), Changed: stat.Ctim.Nano(),
		Mode: uint32(stat.Mode), //nolint:unconvert // It has 16 bits on macOS.
	}
}

// IsRegular reports whether the stamp is that of an ordinary file.
func (s Stamp) IsRegular() bool { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// IsDir reports whether the stamp is that of a directory.
func (s Stamp) IsDir() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
