// Package prune removes old run directories and kept checkpoints. It touches
// only what it can prove that voln-vp made and named, and nothing that is in use.
package prune

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Options say where to look, and what is old.
type Options struct {
	Root      string
	Artifacts string // the parent of the runs, if it is not the project's own
	// Before is the time from which on all is spared: a run that ended, or a checkpoint that was used, since then.
	Before time.Time
	// Keep is how many of the newest runs are spared, and likewise of the checkpoints.
	Keep   int
	DryRun bool
}

// Kind tells what a directory holds.
type Kind string

// The kinds.
const (
	Run        Kind = "run"
	Checkpoint Kind = "checkpoint"
)

// Entry is a directory of ours.
type Entry struct {
	Path    string    `json:"path"`
	Kind    Kind      `json:"kind"`
	Changed time.Time `json:"changed"`
	Bytes   int64     `json:"bytes,omitempty"` // of those that are removed
}

// Report is what was done or, in a dry run, would be.
type Report struct {
	DryRun  bool    `json:"dry_run"`
	Removed []Entry `json:"removed"`
	InUse   []Entry `json:"in_use"`
	Spared  int     `json:"spared"` // for being recent
}

// Prune removes what options call old. It goes on past what it cannot remove, and then returns an error too.
func Prune(ctx context.Context, options Options) (*Report, error) {
	report := &Report{DryRun: options.DryRun, Removed: []Entry{}, InUse: []Entry{}}
	var failures []error
	for _, s := range stores(options) {
		entries, err := s.list()
		if err != nil {
			return report, result.Errorf(result.BadSetting, "cannot read the artifact directory %w", textfile.PathError(s.dir, err))
		}
		for place, entry := range entries {
			if ctx.Err() != nil {
				return report, context.Cause(ctx)
			}
			if place < options.Keep || entry.Changed.After(options.Before) {
				report.Spared++
			} else if err := report.remove(entry, s.lock(entry.Path)); err != nil {
				failures = append(failures, err)
			}
		}
	}
	return report, errors.Join(failures...)
}

// store is a directory in which ours lie, perhaps among others.
type store struct {
	dir      string
	optional bool
	kind     Kind
	isOurs   func(dir string) bool
	lock     func(dir string) *flock.Flock
}

func stores(options Options) []store {
	runs := store{dir: options.Artifacts, kind: Run, isOurs: evidence.IsOwnNamed, lock: evidence.RunLock}
	if runs.dir == "" {
		runs.dir, runs.optional = filepath.Join(options.Root, evidence.HomeName), true
	}
	return []store{runs, {dir: evidence.Checkpoints(options.Root), optional: true, kind: Checkpoint, isOurs: isCheckpoint, lock: evidence.CheckpointLock}}
}

// isCheckpoint knows one by its name, which is a hash, and by the lock that was made for it.
func isCheckpoint(dir string) bool {
	_, err := os.Lstat(evidence.CheckpointLock(dir).Path())
	return err == nil && strings.Trim(filepath.Base(dir), "0123456789abcdef") == ""
}

// list returns our directories, the newest first. It follows no link among them.
func (s store) list() (entries []Entry, err error) {
	all, err := os.ReadDir(s.dir)
	if s.optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, one := range all {
		path := filepath.Join(s.dir, one.Name())
		if info, err := one.Info(); err == nil && info.IsDir() && s.isOurs(path) {
			entries = append(entries, Entry{Path: path, Kind: s.kind, Changed: info.ModTime()})
		}
	}
	slices.Reverse(entries) // Names start with the time, and so settle a tie.
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.Changed.Compare(a.Changed) })
	return entries, err
}

func (r *Report) remove(entry Entry, lock *flock.Flock) error {
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("cannot tell whether %s is in use: %w", entry.Path, err)
	} else if !locked {
		r.InUse = append(r.InUse, entry)
		return nil
	}
	defer lock.Close()
	entry.Bytes = sizeOf(entry.Path)
	if !r.DryRun {
		if err := removeProofLast(entry.Path); err != nil {
			return fmt.Errorf("cannot remove %s: %w", entry.Path, err)
		}
	}
	r.Removed = append(r.Removed, entry)
	return nil
}

// sizeOf adds up the files that it can see.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// removeProofLast removes dir so that, if it is cut short, what is left is still known as ours.
func removeProofLast(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); err == nil && name != result.RunFile && name != result.ReceiptFile {
			err = os.RemoveAll(filepath.Join(dir, name))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(dir)
}
