package gate

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/voln-vp/voln-vp/internal/evidence"
	"github.com/voln-vp/voln-vp/internal/result"
)

// A gate is judged on what it really wrote, and a receipt never holds a secret,
// not even while the gate runs. So gates write below Run.Work, and this file
// has all that carries their bytes from there into the receipt.

// Publish copies what the gate wrote in its own directory into the receipt, masked.
func (s *Session) Publish() error {
	if s.run.Work == s.run.Receipt {
		return nil
	}
	return filepath.WalkDir(filepath.Dir(s.Out), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		kept := filepath.Join(s.run.Receipt, s.InReceipt(path))
		if entry.IsDir() {
			return os.MkdirAll(kept, 0o777)
		}
		if target, err := os.Readlink(path); err == nil {
			// Where it is an artifact, what it leads to has taken its place.
			if err := os.Symlink(s.run.Masker.String(target), kept); !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		masked, err := s.copyMasked(kept, path, io.Discard)
		if masked {
			s.Record.Notes = append(s.Record.Notes, result.Note{Topic: "masked", Text: "a secret was removed from " + s.InReceipt(path)})
		}
		return err
	})
}

// copyMasked copies a file, and writes its true contents to also. It replaces
// the file at to, and so never writes through a link to a file of the user's.
func (s *Session) copyMasked(to, from string, also io.Writer) (masked bool, err error) {
	info, err := os.Stat(from)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return false, err
	}
	file, err := os.CreateTemp(filepath.Dir(to), ".copy")
	if err != nil {
		return false, err
	}
	defer os.Remove(file.Name())
	secrets, writer := s.run.Masker.Detector(), s.run.Masker.Writer(file)
	err = evidence.CopyTo(io.MultiWriter(writer, secrets, also), from)
	if err = cmp.Or(err, writer.Close(), file.Chmod(info.Mode().Perm()|0o644), file.Close()); err != nil {
		return false, err
	}
	return secrets.Found(), os.Rename(file.Name(), to)
}

// stream takes one output of a command to its masked log. From the first secret
// on it also keeps the true text, outside the receipt, for the gate to judge.
type stream struct {
	log      *os.File
	masked   *evidence.MaskWriter
	secrets  *evidence.Detector
	work     string
	unmasked *os.File // nil while the log is the true text
}

// openStream creates the log at path. Its masked text also goes to echo.
func (r *Run) openStream(path string, echo io.Writer) (*stream, error) {
	log, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return &stream{log: log, masked: r.Masker.Writer(io.MultiWriter(log, echo)), secrets: r.Masker.Detector(), work: r.Work}, nil
}

func (s *stream) Write(p []byte) (n int, err error) {
	if _, _ = s.secrets.Write(p); s.secrets.Found() && s.unmasked == nil { // A detector never fails.
		if s.unmasked, err = os.CreateTemp(s.work, "output-"); err != nil {
			return 0, err
		}
		if err := evidence.CopyTo(s.unmasked, s.log.Name()); err != nil {
			return 0, err
		}
		if _, err := s.unmasked.Write(s.masked.Held()); err != nil {
			return 0, err
		}
	}
	if s.unmasked != nil {
		if _, err := s.unmasked.Write(p); err != nil {
			return 0, err
		}
	}
	return s.masked.Write(p)
}

// finish closes the stream and returns the file that has its true text.
func (s *stream) finish() (string, error) {
	err := cmp.Or(s.masked.Close(), s.log.Close())
	if s.unmasked == nil {
		return s.log.Name(), err
	}
	return s.unmasked.Name(), cmp.Or(err, s.unmasked.Close())
}

// below returns the name of a file from dir, if it lies there.
func below(dir, file string) (name string, ok bool) {
	return strings.CutPrefix(file, dir+string(filepath.Separator))
}
