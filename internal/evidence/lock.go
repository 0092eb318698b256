package evidence

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// RunLock is held on a run directory by the command that writes it. The
// kernel lets go of it when that command dies, however it does.
func RunLock(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// Hold marks the directory as in use until release is called.
func (d *Dir) Hold() (release func()) {
	lock := RunLock(d.Path)
	// Where locks do not work, nobody else gets one either, and so nothing is pruned.
	_, _ = lock.TryRLock()
	return func() { _ = lock.Unlock() }
}

// Checkpoints returns where a project's checkpoints are kept between commands.
func Checkpoints(root string) string { return filepath.Join(root, HomeName, "checkpoints") }

// CheckpointLock is shared by the users of a kept checkpoint, and held alone to make or remove it.
func CheckpointLock(dir string) *flock.Flock { return flock.New(dir + ".lock") }
