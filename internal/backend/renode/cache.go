package renode

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// cacheAge is how long an entry is kept after it was made.
const cacheAge = 30 * 24 * time.Hour

// cacheHome returns voln-vp's cache directory, or "" where the user has none.
func cacheHome() string {
	home, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, "voln-vp")
}

// entry is a file of the cache, which only ever saves time: one that is absent,
// damaged or cannot be written is simply made again. It starts with its
// content's digest and is replaced whole, so commands need no lock to share it.
type entry string

// cacheEntry names the entry that depends on the given texts and on nothing else.
func cacheEntry(kind string, dependsOn ...string) entry {
	return entry(kind + "-" + digest(strings.Join(dependsOn, "\x00"))[:32])
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func (e entry) path() string { return filepath.Join(cacheHome(), "renode", string(e)) }

func (e entry) load() ([]byte, bool) {
	stored, err := os.ReadFile(e.path())
	if cacheHome() == "" || err != nil || len(stored) < sha256.Size {
		return nil, false
	}
	content := stored[sha256.Size:]
	sum := sha256.Sum256(content)
	if !bytes.Equal(sum[:], stored[:sha256.Size]) {
		return nil, false
	}
	return content, true
}

func (e entry) store(content []byte) {
	dir := filepath.Dir(e.path())
	if cacheHome() == "" || os.MkdirAll(dir, 0o700) != nil {
		return
	}
	sum := sha256.Sum256(content)
	_ = renameio.WriteFile(e.path(), append(sum[:], content...), 0o600, renameio.WithTempDir(dir))
	others, _ := os.ReadDir(dir)
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > cacheAge {
			_ = os.Remove(filepath.Join(dir, other.Name()))
		}
	}
}
