package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// watch stamps what a change could come through, other than the files themselves.
func (r *Record) watch() {
	r.watched = map[string]digest.Stamp{}
	stamp := func(name string) { r.watched[name], _ = digest.StampOf(filepath.Join(r.tree.Root, name)) }
	realRoot, _ := filepath.EvalSymlinks(r.tree.Root)
	for _, f := range r.Index {
		for dir := parent(f.Path); dir != ""; dir = parent(dir) {
			if _, known := r.watched[dir]; known {
				break
			}
			stamp(dir)
		}
	}
	for _, f := range r.Index {
		if f.Mode != Link {
			continue
		}
		target, err := filepath.EvalSymlinks(filepath.Join(r.tree.Root, f.Path))
		if err != nil {
			continue // It leads nowhere, so nothing is read through it.
		}
		target, _ = filepath.Rel(realRoot, target)
		if _, isFile := r.Index.find(target); !isFile && target != "." && !r.watched[target].IsDir() {
			r.Summary.OutsideLinks = append(r.Summary.OutsideLinks, Display(f.Path))
			// A link to something that is ignored leads to output, which may change.
			if !filepath.IsLocal(target) {
				stamp(f.Path)
			}
		}
	}
}

func parent(name string) string {
	dir, _ := path.Split(name)
	return strings.TrimSuffix(dir, "/")
}

// Settle waits until the file system's clock, which moves in ticks, has passed
// since and the last change to the source. Any later write then gets a later time.
func (r *Record) Settle(since time.Time) {
	tick, newest, wholeSeconds := 11*time.Millisecond, int64(0), true
	for _, stamp := range r.stamps {
		newest, wholeSeconds = max(newest, stamp.Changed), wholeSeconds && stamp.Changed%int64(time.Second) == 0
	}
	if wholeSeconds {
		tick = 2 * time.Second
	}
	time.Sleep(min(tick, time.Until(time.Unix(0, max(newest, since.UnixNano())).Add(tick))))
}

// CheckKept makes sure that the index and the archive are still as they were written.
func (r *Record) CheckKept() error {
	for file, before := range r.written {
		if now, err := digest.StampOf(file); err != nil || now != before {
			return result.Errorf(result.NotVerified, "the receipt's own files were changed or removed during the run; "+
				"if a gate cleans the project, give an --output outside it")
		}
	}
	return nil
}

// Drift lists the files that were added or removed since the record was made,
// and those that were written to, even if they are the same again.
func (r *Record) Drift(ctx context.Context) ([]result.FileChange, error) {
	root, err := os.Open(r.tree.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var mu sync.Mutex
	var changes []result.FileChange
	note := func(name string, change result.Change) {
		mu.Lock()
		defer mu.Unlock()
		changes = append(changes, result.FileChange{Path: Display(name), Change: change})
	}

	var group errgroup.Group
	group.Go(func() error { return r.findAdded(ctx, &reader{root: root}, note) })
	share := len(r.Index)/runtime.GOMAXPROCS(0) + 1
	for start := 0; start < len(r.Index); start += share {
		group.Go(func() error {
			files := &reader{root: root, masker: &evidence.Masker{}}
			for i := start; i < min(start+share, len(r.Index)); i++ {
				if stamp, _ := files.lstat(r.Index[i].Path); stamp != r.stamps[i] {
					note(r.Index[i].Path, howChanged(files, r.Index[i]))
				}
			}
			return nil
		})
	}
	for name, before := range r.watched {
		now, _ := digest.StampOf(filepath.Join(r.tree.Root, name))
		switch {
		case now == before:
		case !before.IsDir():
			note(name, result.Modified)
		case now.Inode == before.Inode && now.Changed != now.Modified:
			// New output in a directory sets both of its times. Moving it away and back sets one.
			note(name+"/", result.Touched)
		}
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("check the source for drift: %w", err)
	}
	slices.SortFunc(changes, func(a, b result.FileChange) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(changes, func(a, b result.FileChange) bool { return a.Path == b.Path }), nil
}

func howChanged(files *reader, was File) result.Change {
	now, err := files.read(listed{path: was.Path})
	switch {
	case errors.Is(err, errAbsent):
		return result.Removed
	case err == nil && now.File == was:
		return result.Touched
	default:
		return result.Modified
	}
}

func (r *Record) findAdded(ctx context.Context, files *reader, note func(string, result.Change)) error {
	pending, err := r.tree.relist(ctx)
	for at := 0; err == nil && len(pending) > 0; at, pending = at+1, pending[1:] {
		f := pending[0]
		if at < len(r.Index) && r.Index[at].Path == f.path { // Most names are in the index's order.
			continue
		}
		var known bool
		if at, known = r.Index.find(f.path); known {
			continue
		}
		if stamp, absent := files.lstat(f.path); absent == nil && stamp.IsDir() {
			var inner []listed
			inner, _, err = r.tree.listInner(ctx, f)
			pending = append(pending, inner...)
		} else if absent == nil {
			note(f.path, result.Added)
		}
	}
	return err
}
