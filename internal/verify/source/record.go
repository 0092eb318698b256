package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// Record is the source as it was read.
type Record struct {
	Summary result.Source
	Index   Index
	// Sums has the hashes of the files that were written for it.
	Sums map[string]digest.Sum

	tree    *Tree
	stamps  []digest.Stamp          // in step with Index
	watched map[string]digest.Stamp // directories, and the targets of links that leave the record
	written map[string]digest.Stamp // the index and the archive, by their paths
	inner   []listed                // repositories inside the project
}

// Record hashes the source, and writes its index and its archive to dir. A file
// that is a credential or holds one of masker's secrets is left out of the archive.
func (t *Tree) Record(ctx context.Context, dir string, masker *evidence.Masker) (*Record, error) {
	group, ctx := errgroup.WithContext(ctx)
	var state *result.GitState
	if t.inGit {
		group.Go(func() (err error) {
			state, err = status(ctx, t.Root)
			return err
		})
	}
	var r *recorder
	sums := map[string]digest.Sum{}
	group.Go(func() (err error) {
		sums[ArchiveFile], err = create(filepath.Join(dir, ArchiveFile), func(w io.Writer) (digest.Sum, error) {
			hash := digest.New()
			r, err = t.read(ctx, masker, io.MultiWriter(w, hash))
			return hash.Sum(), err
		})
		if err == nil {
			sums[IndexFile], err = create(filepath.Join(dir, IndexFile), r.Index.write)
		}
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("record the source: %w", err)
	}
	if state != nil {
		state.Remotes, state.Submodules, state.Untracked = t.remotes, r.submodules, r.untracked
		state.Dirty = state.Commit == "" || state.Modified+state.Untracked > 0
	}
	r.Sums, r.written = sums, map[string]digest.Stamp{}
	for name := range sums {
		r.written[filepath.Join(dir, name)], _ = digest.StampOf(filepath.Join(dir, name)) // CheckKept reports one that is gone.
	}
	r.Summary.Git, r.Summary.Digest, r.Summary.Files, r.Summary.Ignored = state, sums[IndexFile].String(), len(r.Index), t.Ignore
	r.watch()
	return &r.Record, nil
}

// Index hashes the source and keeps nothing.
func (t *Tree) Index(ctx context.Context) (Index, error) {
	r, err := t.read(ctx, &evidence.Masker{}, nil)
	if err != nil {
		return nil, err
	}
	return r.Index, nil
}

// Tree returns the listing that the record was made from.
func (r *Record) Tree() *Tree { return r.tree }

// Paths returns the names of the files, in order.
func (r *Record) Paths() []string {
	paths := make([]string, len(r.Index))
	for i := range r.Index {
		paths[i] = r.Index[i].Path
	}
	return paths
}

func create(path string, write func(io.Writer) (digest.Sum, error)) (digest.Sum, error) {
	file, err := os.Create(path)
	if err != nil {
		return digest.Sum{}, err
	}
	sum, err := write(file)
	return sum, cmp.Or(err, file.Close())
}

// recorder builds a Record.
type recorder struct {
	Record
	root       *os.File
	masker     *evidence.Masker
	archive    io.Writer // nil for none
	submodules []result.Submodule
	untracked  int
}

// read reads the project's files, then those of the repositories that it meets among them.
func (t *Tree) read(ctx context.Context, masker *evidence.Masker, archive io.Writer) (*recorder, error) {
	root, err := os.Open(t.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	r := &recorder{root: root, masker: masker, archive: archive}
	r.tree, r.Index, r.stamps = t, make(Index, 0, len(t.files)), make([]digest.Stamp, 0, len(t.files))
	if err := r.add(ctx, t.files); err != nil {
		return nil, err
	}
	for i := 0; i < len(r.inner); i++ { // It grows on the way.
		dir := r.inner[i]
		files, checkedOut, err := t.listInner(ctx, dir)
		if err != nil {
			return nil, err
		}
		if checkedOut {
			r.submodules = append(r.submodules, result.Submodule{Path: Display(dir.path), Commit: head(ctx, filepath.Join(t.Root, dir.path))})
		} else if len(files) == 0 {
			r.submodules = append(r.submodules, result.Submodule{Path: Display(dir.path)})
		}
		// Where a directory took a tracked file's place, Git has listed its files already.
		files = slices.DeleteFunc(files, func(f listed) bool {
			_, known := slices.BinarySearchFunc(t.files, f.path, func(f listed, name string) int { return strings.Compare(f.path, name) })
			return known
		})
		if err := r.add(ctx, files); err != nil {
			return nil, err
		}
	}
	if len(r.inner) > 0 {
		r.sort()
	}
	if archive != nil {
		err = endArchive(archive)
	}
	return r, err
}

func (r *Record) sort() {
	stamps := make(map[string]digest.Stamp, len(r.Index))
	for i, f := range r.Index {
		stamps[f.Path] = r.stamps[i]
	}
	slices.SortFunc(r.Index, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	for i, f := range r.Index {
		r.stamps[i] = stamps[f.Path]
	}
}

// A batch is files that one goroutine reads and packs while others do the same.
type batch struct {
	reader
	files    []listed
	readings []reading // in step with files; zero for an absent one
	packed   bytes.Buffer
	done     chan error
}

// batchSize bounds a batch's memory at batchSize * largestHeld, 16 MiB.
const batchSize = 64

// add reads files in parallel, and takes them into the record in order.
func (r *recorder) add(ctx context.Context, files []listed) error {
	// Beyond this, the one goroutine that writes and hashes the archive is the limit.
	const mostInFlight = 6
	var inFlight []*batch
	defer func() {
		for _, b := range inFlight {
			<-b.done
		}
	}()
	for len(files) > 0 || len(inFlight) > 0 {
		var b *batch
		if len(files) > 0 && len(inFlight) < min(runtime.GOMAXPROCS(0)+2, mostInFlight) {
			b = &batch{reader: reader{root: r.root, masker: r.masker}, done: make(chan error, 1)}
		} else {
			b, inFlight = inFlight[0], inFlight[1:]
			if err := cmp.Or(<-b.done, context.Cause(ctx)); err != nil {
				return err
			}
			if err := r.take(b); err != nil {
				return err
			}
		}
		if n := min(len(files), batchSize); n > 0 {
			b.files, files, inFlight = files[:n], files[n:], append(inFlight, b)
			go func() { b.done <- b.fill(r.archive != nil) }()
		}
	}
	return nil
}

func (b *batch) fill(pack bool) error {
	b.readings = b.readings[:0]
	b.packed.Reset()
	for _, f := range b.files {
		got, err := b.read(f)
		switch {
		case errors.Is(err, errAbsent):
			got, err = reading{}, nil
		case err == nil && pack && got.content != nil && !got.secret:
			err = writeEntry(&b.packed, &got, bytes.NewReader(got.content))
		}
		if err != nil {
			return textfile.PathError(Display(f.path), err)
		}
		b.readings = append(b.readings, got)
	}
	return nil
}

func (r *recorder) take(b *batch) error {
	if r.archive != nil {
		if _, err := b.packed.WriteTo(r.archive); err != nil {
			return err
		}
	}
	for i := range b.readings {
		got := &b.readings[i]
		if got.stamp.IsDir() {
			r.inner = append(r.inner, b.files[i])
		}
		if got.Path == "" || got.stamp.IsDir() {
			continue
		}
		r.Index, r.stamps = append(r.Index, got.File), append(r.stamps, got.stamp)
		r.Summary.Bytes += got.stamp.Size
		if b.files[i].untracked {
			r.untracked++
		}
		if got.secret {
			r.Summary.Withheld = append(r.Summary.Withheld, Display(got.Path))
		} else if got.content == nil && r.archive != nil {
			if err := r.copyLarge(got); err != nil {
				return textfile.PathError(Display(got.Path), err)
			}
		}
	}
	return nil
}

// copyLarge reads a file a second time, now that it is known to hold no secret.
func (r *recorder) copyLarge(got *reading) error {
	file, err := os.Open(filepath.Join(r.tree.Root, got.Path))
	if err != nil {
		return err
	}
	defer file.Close()
	return writeEntry(r.archive, got, io.LimitReader(file, got.stamp.Size))
}
