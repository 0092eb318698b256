package renode

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// The files of a home.
const (
	sourceFile  = "host.cs"
	hookFile    = "host.dll"
	profileFile = "jit-profile"
	lockFile    = "lock"
)

const homePattern = "voln-vp-renode-*"

// settings make every log line reach the host at the access that caused it.
const settings = `[general]
compiler-cache-enabled = True
use-synchronous-logging = True
collapse-repeated-log-entries = False
`

// home is the private directory of one Renode process. It holds Renode's
// settings and temporary files, so that the user's are neither read nor touched.
type home struct {
	dir  string
	lock *flock.Flock
}

func newHome() (*home, error) {
	removeAbandonedHomes()
	dir, err := os.MkdirTemp("", homePattern)
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	h := &home{dir: dir, lock: flock.New(filepath.Join(dir, lockFile))}
	err = errors.Join(
		h.lock.Lock(),
		os.MkdirAll(filepath.Dir(h.compiled("")), 0o700),
		os.WriteFile(h.path("renode/config"), []byte(settings), 0o600),
	)
	if err != nil {
		h.remove()
		return nil, err
	}
	return h, nil
}

// removeAbandonedHomes clears up after commands that were killed.
func removeAbandonedHomes() {
	locks, _ := filepath.Glob(filepath.Join(os.TempDir(), homePattern, lockFile))
	for _, path := range locks {
		// A home that was made just now may not be locked yet.
		if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		h := home{dir: filepath.Dir(path), lock: flock.New(path)}
		if free, _ := h.lock.TryLock(); free {
			h.remove()
		}
	}
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

// compiled returns where Renode keeps the assembly of a source.
func (h *home) compiled(source string) string {
	return filepath.Join(h.dir, "renode", "compiler-cache", strings.ToUpper(digest(source)))
}

// unite returns a new directory that links to all that dirs hold. The last to have a name wins.
func (h *home) unite(dirs []string) (string, error) {
	union, err := os.MkdirTemp(h.dir, "files-")
	if err != nil {
		return "", err
	}
	for _, dir := range slices.Backward(dirs) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			err := os.Symlink(filepath.Join(dir, entry.Name()), filepath.Join(union, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrExist) {
				return "", err
			}
		}
	}
	return union, nil
}

func (h *home) environ(in Install) []string {
	// These only save time, so the user's own settings win.
	tuning := []string{
		"DOTNET_TieredPGO=0", "DOTNET_EnableWriteXorExecute=0", "DOTNET_gcConcurrent=0", "DOTNET_GCgen0size=4000000",
		// Optimise what the guest keeps calling, but not what builds each machine.
		"DOTNET_TC_CallCountThreshold=1000",
		// The next machine takes over the last one's memory, rather than fault it in again.
		"GLIBC_TUNABLES=glibc.malloc.trim_threshold=0x40000000:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.top_pad=0x4000000",
		"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY=0",
	}
	return slices.Concat(tuning, os.Environ(), in.Env, []string{
		"XDG_CONFIG_HOME=" + h.dir, "TMPDIR=" + h.dir,
		"DOTNET_EnableDiagnostics=0", // or .NET listens on a socket
	})
}

func (h *home) remove() {
	_ = os.RemoveAll(h.dir) // The next command tries again.
	_ = h.lock.Close()
}
