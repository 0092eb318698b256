// Package receipt concludes, seals, signs, re-checks and compares receipts.
package receipt

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// The files that seal a receipt.
const (
	// SumsFile has the hash of every other file but the signature, as sha256sum writes them.
	SumsFile = "SHA256SUMS"
	// SignatureFile is a DSSE envelope around an in-toto statement.
	SignatureFile = "receipt.dsse.json"
)

// WriteUnfinished saves a receipt whose run goes on. Whatever it holds, it reads as a failure.
func WriteUnfinished(dir string, r *result.Receipt) error {
	unfinished := *r
	unfinished.Completed, unfinished.Outcome, unfinished.ExitCode, unfinished.Reason = false, result.Fail, 1, "the run did not finish"
	return evidence.WriteJSON(filepath.Join(dir, result.ReceiptFile), &unfinished)
}

// Sealer closes a receipt's directory.
type Sealer struct {
	Dir string
	Key *Key // nil for no signature
	// Known has the hashes that files had when they were written, by name.
	Known map[string]digest.Sum
}

// Seal writes the views, the hashes, the signature and, last and atomically,
// receipt.json. A run that is killed before that leaves the unfinished one.
func (s Sealer) Seal(r *result.Receipt) error {
	if err := s.seal(r); err != nil {
		return fmt.Errorf("seal the receipt: %w", err)
	}
	return nil
}

func (s Sealer) seal(r *result.Receipt) error {
	if s.Key != nil {
		r.Signer = s.Key.signer()
	}
	if err := flatten(s.Dir); err != nil {
		return err
	}
	// The logs come first, since they may take long and no view may tell of a pass meanwhile.
	sums, err := hashFiles(s.Dir, s.Known)
	if err != nil {
		return err
	}
	if err := writeViews(s.Dir, r); err != nil {
		return err
	}
	// The views lie at the top, and may have replaced earlier ones.
	maps.DeleteFunc(sums, func(name string, _ digest.Sum) bool { return !strings.Contains(name, "/") })
	maps.Copy(sums, s.Known)
	var document bytes.Buffer
	if err := evidence.EncodeJSON(&document, r); err != nil {
		return err
	}
	sums[result.ReceiptFile] = digest.Of(document.Bytes())
	if sums, err = hashFiles(s.Dir, sums); err != nil {
		return err
	}
	listing := formatSums(sums)
	if err := os.WriteFile(filepath.Join(s.Dir, SumsFile), listing, 0o666); err != nil {
		return err
	}
	if s.Key != nil {
		envelope, err := s.Key.sign(r, document.Bytes(), listing)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(s.Dir, SignatureFile), envelope, 0o666); err != nil {
			return err
		}
	}
	return evidence.Replace(filepath.Join(s.Dir, result.ReceiptFile), func(w io.Writer) error {
		_, err := document.WriteTo(w)
		return err
	})
}

// flatten leaves only ordinary files, which any archive or upload carries
// unchanged. A link that a gate made becomes NAME.link, holding its target.
func flatten(dir string) error {
	return walk(dir, func(name string, entry fs.DirEntry) error {
		if entry.Type().IsRegular() {
			return nil
		}
		path := filepath.Join(dir, name)
		if target, err := os.Readlink(path); err == nil {
			note := path + ".link"
			for exists(note) {
				note += ".link"
			}
			if err := os.WriteFile(note, []byte(target+"\n"), 0o666); err != nil {
				return err
			}
		}
		return os.Remove(path)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// walk visits all below dir but its directories, by their names from dir.
func walk(dir string, visit func(name string, entry fs.DirEntry) error) error {
	top := filepath.Clean(dir) + string(filepath.Separator) // The slash enters dir even if it is a link.
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, err := filepath.Rel(top, path)
		if err != nil {
			return err
		}
		return visit(filepath.ToSlash(name), entry)
	})
}

// hashFiles returns the hash of each file that SumsFile covers, and reads only those not known.
// Anything but an ordinary file gets the zero hash, which no file has.
func hashFiles(dir string, known map[string]digest.Sum) (map[string]digest.Sum, error) {
	sums := map[string]digest.Sum{}
	var unknown []string
	err := walk(dir, func(name string, entry fs.DirEntry) error {
		if (name == SumsFile || name == SignatureFile) && entry.Type().IsRegular() {
			return nil
		}
		sum, isKnown := known[name]
		if sums[name] = sum; !isKnown && entry.Type().IsRegular() {
			unknown = append(unknown, name)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	found := make([]digest.Sum, len(unknown))
	for i, name := range unknown {
		group.Go(func() (err error) {
			found[i], err = digest.File(filepath.Join(dir, name))
			return err
		})
	}
	err = group.Wait()
	for i, name := range unknown {
		sums[name] = found[i]
	}
	return sums, err
}

func formatSums(sums map[string]digest.Sum) []byte {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)
	var listing bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		escaped := escape.Replace(name)
		if escaped != name {
			listing.WriteByte('\\')
		}
		fmt.Fprintf(&listing, "%s  %s\n", sums[name], escaped)
	}
	return listing.Bytes()
}
