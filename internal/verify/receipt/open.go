package receipt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
	"github.com/voln-vp/voln-vp/internal/verify/manifest"
	"github.com/voln-vp/voln-vp/internal/verify/source"
)

// largestDocument limits receipt.json, the hashes and the signature, each of which is read whole.
const largestDocument = 256 << 20

// Sealed is a receipt that was found intact. It need not have passed.
type Sealed struct {
	result.Receipt
	Dir   string
	Index source.Index
	// Sums has the hash of each file, by its name in Dir.
	Sums map[string]digest.Sum
}

// Open reads a receipt and checks every file of it. A path that is no directory
// is a result.BadInput; a receipt that is not intact, a result.NotVerified.
func Open(dir string) (*Sealed, error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, result.Errorf(result.BadInput, "%w", textfile.PathError(dir, err))
	} else if !info.IsDir() && filepath.Base(dir) == result.ReceiptFile {
		dir = filepath.Dir(dir)
	} else if !info.IsDir() {
		return nil, result.Errorf(result.BadInput, "%s is not the directory of a receipt", dir)
	}
	s := &Sealed{Dir: dir}
	if err := s.load(); err != nil {
		if inside := evidence.RunDirsIn(dir); len(inside) > 0 && !exists(filepath.Join(dir, result.ReceiptFile)) {
			err = fmt.Errorf("%w; name one of the directories in it, such as %s", err, inside[len(inside)-1])
		}
		return nil, result.Errorf(result.NotVerified, "%s is not an intact receipt: %w", dir, err)
	}
	return s, nil
}

func (s *Sealed) load() error {
	document, err := s.read(result.ReceiptFile)
	if err != nil {
		return err
	}
	// A type error leaves the other fields filled, and another version explains it best.
	err = json.Unmarshal(document, &s.Receipt)
	switch {
	case s.SchemaVersion != result.ReceiptSchemaVersion && s.SchemaVersion != 0:
		return fmt.Errorf("%s has schema version %d, and this voln-vp reads version %d", result.ReceiptFile, s.SchemaVersion, result.ReceiptSchemaVersion)
	case err != nil:
		return fmt.Errorf("%s: %w", result.ReceiptFile, err)
	case !s.Completed || s.SchemaVersion == 0:
		return errors.New("its run did not finish")
	}
	listing, err := s.read(SumsFile)
	if err != nil {
		return err
	}

	var sourceErr error
	var group errgroup.Group
	group.Go(func() (err error) {
		s.Sums, err = hashFiles(s.Dir, map[string]digest.Sum{result.ReceiptFile: digest.Of(document)})
		return err
	})
	if s.Source.Digest != "" { // A run may have failed to record it.
		sourceErr = s.loadSource()
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return cmp.Or(compareSums(listing, formatSums(s.Sums)), sourceErr, s.checkSignature(listing))
}

// read returns a file of the receipt, which must be an ordinary one.
func (s *Sealed) read(name string) ([]byte, error) {
	if err := s.checkOrdinary(name, largestDocument); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(s.Dir, name))
}

func (s *Sealed) checkOrdinary(name string, limit int64) error {
	info, err := os.Lstat(filepath.Join(s.Dir, name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s is missing", name)
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not an ordinary file", name)
	case limit > 0 && info.Size() > limit:
		return fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return nil
}

func (s *Sealed) loadSource() error {
	if err := cmp.Or(s.checkOrdinary(source.IndexFile, 0), s.checkOrdinary(source.ArchiveFile, 0)); err != nil {
		return err
	}
	index, sum, err := source.ReadIndex(s.Dir)
	if err != nil {
		return err
	}
	if sum.String() != s.Source.Digest {
		return fmt.Errorf("%s does not have the digest that %s gives", source.IndexFile, result.ReceiptFile)
	}
	s.Index = index
	return source.CheckArchive(s.Dir, index, s.Source.Withheld)
}

// compareSums names the files in which two listings differ.
func compareSums(sealed, found []byte) error {
	if bytes.Equal(sealed, found) {
		return nil
	}
	parse := func(listing []byte) (index source.Index) {
		for line := range bytes.SplitSeq(listing, []byte("\n")) {
			hash, name, _ := bytes.Cut(bytes.TrimPrefix(line, []byte(`\`)), []byte("  "))
			if sum, err := digest.Parse(hash); err == nil {
				index = append(index, source.File{Path: string(name), Sum: sum})
			}
		}
		slices.SortFunc(index, func(a, b source.File) int { return strings.Compare(a.Path, b.Path) })
		return index
	}
	changes := source.Compare(parse(sealed), parse(found))
	if len(changes) == 0 {
		changes = []result.FileChange{{Path: SumsFile, Change: result.Modified}}
	}
	return fmt.Errorf("files differ from those that were sealed: %s", source.Describe(changes))
}

// Scope returns the least that counts as the source in root: what Git shows,
// the manifest and its locks, but not the files to which our own output is redirected.
func Scope(root string, locks []result.HashedFile) source.Scope {
	scope := source.Scope{Root: root, Always: []string{manifest.FileName}}
	for _, lock := range locks {
		if filepath.IsLocal(lock.Path) {
			scope.Always = append(scope.Always, lock.Path)
		}
	}
	scope.ExcludePath("/dev/stdout")
	scope.ExcludePath("/dev/stderr")
	return scope
}

// CompareSource lists how the source in root differs from the receipt's.
func (s *Sealed) CompareSource(ctx context.Context, root string) ([]result.FileChange, error) {
	root, err := filepath.Abs(root)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, result.Errorf(result.BadInput, "%s is not a directory", root)
	}
	scope := Scope(root, s.Locks)
	scope.Ignore = append(scope.Ignore, s.Source.Ignored...)
	// What was tracked there may be untracked and ignored here, as in an unpacked source.tar.
	tree, err := source.List(ctx, scope)
	if err != nil {
		return nil, err
	}
	tree.Include(s.Index)
	index, err := tree.Index(ctx)
	if err != nil {
		return nil, err
	}
	return source.Compare(s.Index, index), nil
}
