package renode

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	csharp "github.com/voln-vp/voln-vp/backends/renode"
	"github.com/voln-vp/voln-vp/internal/proc"
)

// The files of a home.
const (
	sourceFile  = "host.cs"
	hookFile    = "host.dll"
	profileFile = "jit-profile"
)

// includeVariable holds the Monitor command that compiles a home's source.
const includeVariable = "VOLN_VP_INCLUDE"

// settings make every log line reach the host at the access that caused it.
const settings = `[general]
compiler-cache-enabled = True
use-synchronous-logging = True
collapse-repeated-log-entries = False
`

// home is the private directory of one Renode process. It holds Renode's
// settings and temporary files, so that the user's are neither read nor touched.
type home struct {
	dir    string
	remove func()
}

func newHome() (*home, error) {
	dir, remove, err := proc.TempDir("voln-vp-renode-*")
	if err != nil {
		return nil, err
	}
	h := &home{remove: sync.OnceFunc(remove)}
	if h.dir, err = filepath.Abs(dir); err == nil {
		err = errors.Join(
			os.MkdirAll(filepath.Dir(h.compiled("")), 0o700),
			os.WriteFile(h.path("renode/config"), []byte(settings), 0o600),
		)
	}
	if err != nil {
		h.remove()
		return nil, err
	}
	return h, nil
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
		includeVariable + "=include " + csharp.Quote(h.path(sourceFile)),
		"DOTNET_EnableDiagnostics=0", // or .NET listens on a socket
	})
}
