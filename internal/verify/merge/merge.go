// Package merge joins the shards of `verify` or of `test` into what one unsharded run would have left.
package merge

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Find returns the directories that paths name, and whether they are receipts
// rather than runs. A path may also be the parent of some, as --artifacts is.
func Find(paths []string) (dirs []string, receipts bool, err error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, false, result.Errorf(result.BadInput, "%w", textfile.PathError(path, err))
		}
		found := []string{path}
		if !evidence.IsRunDir(path) {
			found = evidence.RunDirsIn(path)
		}
		if len(found) == 0 {
			return nil, false, result.Errorf(result.BadInput, "%s holds no %s and no %s", path, result.ReceiptFile, result.RunFile)
		}
		dirs = append(dirs, found...)
	}
	isReceipt := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, result.ReceiptFile))
		return err == nil
	}
	for _, dir := range dirs {
		if isReceipt(dir) != isReceipt(dirs[0]) {
			return nil, false, result.Errorf(result.BadInput, "of %s and %s, one is from verify and one from test; merge each kind by itself", dirs[0], dir)
		}
	}
	return dirs, isReceipt(dirs[0]), nil
}

// refuse reports shards that do not make a whole.
func refuse(format string, args ...any) error {
	return result.Errorf(result.NotVerified, "cannot merge: "+format, args...)
}

// part is one shard and where it lies.
type part[T any] struct {
	dir   string
	shard *result.Shard
	value T
}

// arrange sorts parts by their index, and makes sure that they are all the shards of one selection, each once.
func arrange[T any](parts []part[T]) error {
	first := parts[0]
	for _, p := range parts {
		switch {
		case p.shard == nil || p.shard.Index < 1 || p.shard.Index > p.shard.Count:
			return refuse("%s is not a shard; run each part with --shard I/N", p.dir)
		case p.shard.Count != first.shard.Count:
			return refuse("%s is one of %d shards, and %s one of %d", first.dir, first.shard.Count, p.dir, p.shard.Count)
		case !slices.Equal(p.shard.Listing, first.shard.Listing):
			return refuse("%s and %s are shards of different selections", first.dir, p.dir)
		}
	}
	slices.SortStableFunc(parts, func(a, b part[T]) int { return a.shard.Index - b.shard.Index })
	for i, p := range parts[1:] {
		if p.shard.Index == parts[i].shard.Index {
			return refuse("shard %d of %d is repeated, in %s and %s", p.shard.Index, p.shard.Count, parts[i].dir, p.dir)
		}
	}
	const mostNamed = 10
	var missing []string
	for index := 1; index <= first.shard.Count && len(missing) < mostNamed; index++ {
		if !slices.ContainsFunc(parts, func(p part[T]) bool { return p.shard.Index == index }) {
			missing = append(missing, fmt.Sprintf("shard %d of %d is missing", index, first.shard.Count))
		}
	}
	if len(missing) > 0 {
		return refuse("%s", strings.Join(missing, "; "))
	}
	return nil
}

// inListingOrder orders the records of all shards, which must be exactly those of the listing.
func inListingOrder[T any](listing []string, records []T, nameOf func(*T) string) ([]T, error) {
	byName := map[string][]int{}
	for i := range records {
		byName[nameOf(&records[i])] = append(byName[nameOf(&records[i])], i)
	}
	ordered := make([]T, len(listing))
	for i, name := range listing {
		if len(byName[name]) == 0 {
			return nil, refuse("no shard has %s", name)
		}
		ordered[i], byName[name] = records[byName[name][0]], byName[name][1:]
	}
	if len(listing) == 0 || len(records) != len(listing) {
		return nil, refuse("the shards have %d results for a selection of %d", len(records), len(listing))
	}
	return ordered, nil
}

// create makes the merged directory, which must lie in no shard.
func create[T any](output, first string, parts []part[T]) (*evidence.Dir, error) {
	absolute, err := filepath.Abs(output)
	if err != nil {
		return nil, err
	}
	for _, p := range parts {
		dir, _ := filepath.Abs(p.dir) // It worked just now.
		if name, err := filepath.Rel(dir, absolute); err == nil && filepath.IsLocal(name) {
			return nil, result.Errorf(result.BadInput, "--output %s lies in the shard %s, which would change it", output, p.dir)
		}
	}
	return evidence.CreateAt(output, "merge", first)
}

// copyFiles copies the ordinary files below from that wanted accepts, and overwrites none.
func copyFiles(to, from string, wanted func(name string) bool) error {
	top := filepath.Clean(from) + string(filepath.Separator) // The slash enters it even if it is a link.
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		name, err := filepath.Rel(top, path)
		if err != nil || !wanted(filepath.ToSlash(name)) {
			return err
		}
		return copyFile(filepath.Join(to, name), path)
	})
}

func copyFile(to, from string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(evidence.CopyTo(out, from), out.Close())
}

// union appends those of more that all lacks.
func union[T any](all, more []T) []T {
	for _, item := range more {
		if !slices.ContainsFunc(all, func(known T) bool { return reflect.DeepEqual(known, item) }) {
			all = append(all, item)
		}
	}
	return all
}
