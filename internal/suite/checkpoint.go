package suite

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

const (
	// maxKept bounds a project's kept checkpoints. Those least lately used go first.
	maxKept  = 4 << 30
	sealFile = "seal.json"
)

// checkpoint is where a prefix's final state lies for its dependants.
type checkpoint struct {
	dir scenario.Checkpoint
	// lock is held on one that outlasts the command, and keeps other commands from evicting it.
	lock *flock.Flock
	// keptFrom is the earlier run that made it, if one did.
	keptFrom string
}

// seal marks a kept checkpoint as whole, and finds any later damage.
type seal struct {
	RunID  string `json:"run_id"`
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
}

func (c *checkpoint) isKept() bool { return c.keptFrom != "" }

// checkpointFor returns a checkpoint that an earlier command kept for j, or else an empty one.
func (e *execution) checkpointFor(ctx context.Context, j *job) (*checkpoint, error) {
	// What an earlier run executed does not count as coverage, and no key can tell whether
	// a device's program, such as "go run", still does what it did.
	if e.options.KeepCheckpoints && !e.options.Coverage.On && !j.target.Spec.Board.Machine.HasPrograms() {
		if c, err := e.keptCheckpoint(ctx, j); c != nil || err != nil {
			return c, err
		}
	}
	dir, err := os.MkdirTemp(e.work, "checkpoint-")
	return &checkpoint{dir: scenario.Checkpoint(dir)}, err
}

// keptCheckpoint returns nil where another command is making the same one just now.
func (e *execution) keptCheckpoint(ctx context.Context, j *job) (*checkpoint, error) {
	key, err := e.checkpointKey(ctx, j)
	if err != nil {
		return nil, err
	}
	if _, err := evidence.Home(e.options.Root); err != nil {
		return nil, err
	}
	dir := filepath.Join(evidence.Checkpoints(e.options.Root), key)
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil { // It holds the guest's memory.
		return nil, err
	}
	c := &checkpoint{dir: scenario.Checkpoint(dir), lock: evidence.CheckpointLock(dir)}
	if locked, err := c.lock.TryRLock(); !locked {
		return nil, err
	}
	stored := readSeal(dir)
	if found, err := measure(ctx, dir); err == nil && found.SHA256 == stored.SHA256 {
		now := time.Now()
		_ = os.Chtimes(dir, now, now) // It only orders eviction.
		if j.onlyPrefix {
			c.keptFrom = stored.RunID
			return c, nil
		}
		// A listed prefix runs anyway, so its dependants may as well start from what this run saw.
		return nil, c.lock.Unlock()
	}
	if err := c.lock.Unlock(); err != nil {
		return nil, err
	}
	if locked, err := c.lock.TryLock(); !locked {
		return nil, err
	}
	return c, os.RemoveAll(dir)
}

// checkpointKey covers all that the state follows from.
func (e *execution) checkpointKey(ctx context.Context, j *job) (string, error) {
	version, err := e.versions.of(ctx, j)
	if err != nil {
		return "", err
	}
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	self, err := evidence.Hash(ctx, executable)
	if err != nil {
		return "", err
	}
	spec := j.target.Spec
	boardText := spec.Board.File.Text
	spec.Board = nil
	hash := sha256.New()
	err = json.NewEncoder(hash).Encode([]any{self.SHA256, version, j.target.Backend, boardText, spec, j.record.Inputs, j.scenario.Variables})
	return fmt.Sprintf("%.16x", hash.Sum(nil)), err
}

// readSeal returns the zero seal, which matches nothing, for a checkpoint that has none.
func readSeal(dir string) (s seal) {
	text, _ := os.ReadFile(filepath.Join(dir, sealFile))
	_ = json.Unmarshal(text, &s)
	return s
}

func measure(ctx context.Context, dir string) (seal, error) {
	var s seal
	hash := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == sealFile {
			return err
		}
		file, err := evidence.Hash(ctx, filepath.Join(dir, name))
		fmt.Fprintln(hash, name, file.SHA256)
		s.Size += file.Size
		return err
	})
	s.SHA256 = fmt.Sprintf("%x", hash.Sum(nil))
	return s, err
}

// publish lets later commands use a checkpoint whose prefix has passed.
func (c *checkpoint) publish(ctx context.Context, runID string) error {
	if c.lock == nil || !c.dir.IsComplete() {
		return nil
	}
	s, err := measure(ctx, string(c.dir))
	if err != nil {
		return err
	}
	s.RunID = runID
	return evidence.WriteJSON(filepath.Join(string(c.dir), sealFile), s)
}

// release is called after the last dependant. Space that it fails to free is freed by a later run.
func (c *checkpoint) release() {
	switch {
	case c == nil:
	case c.lock == nil:
		_ = os.RemoveAll(string(c.dir))
	default:
		_ = c.lock.Unlock()
		evict(filepath.Dir(string(c.dir)), maxKept)
	}
}

// evict removes unsealed checkpoints, and the oldest beyond limit, unless they are in use.
func evict(store string, limit int64) {
	entries, _ := os.ReadDir(store)
	var kept []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() {
			kept = append(kept, info)
		}
	}
	slices.SortFunc(kept, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range kept {
		dir := filepath.Join(store, info.Name())
		s := readSeal(dir)
		if limit -= s.Size; limit >= 0 && s.RunID != "" {
			continue
		}
		lock := evidence.CheckpointLock(dir)
		if locked, _ := lock.TryLock(); locked {
			_ = os.RemoveAll(dir)
			_ = lock.Unlock()
		}
	}
}
