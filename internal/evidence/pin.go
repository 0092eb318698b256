package evidence

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// CheckInput refuses what cannot be an input file. Errors start with the path.
func CheckInput(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.IsDir():
		err = errors.New("is a directory, not a file")
	case !info.Mode().IsRegular():
		err = errors.New("is not a regular file")
	case info.Size() == 0:
		err = errors.New("is empty")
	default:
		var file *os.File
		if file, err = os.Open(path); err == nil {
			return file.Close()
		}
	}
	return textfile.PathError(path, err)
}

// Hash returns the record of a file that is used where it lies.
func Hash(ctx context.Context, path string) (result.InputFile, error) {
	return readInput(ctx, path, func([]byte, int64) error { return nil })
}

// Pin copies a file into the empty directory dir, and returns the copy's path
// and record. Booting the copy makes the hash true whatever becomes of the original.
func Pin(ctx context.Context, path, dir string) (string, result.InputFile, error) {
	pinned, err := os.OpenFile(filepath.Join(dir, filepath.Base(path)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return "", result.InputFile{}, err
	}
	record, err := readInput(ctx, path, func(block []byte, offset int64) error {
		if block[0] == 0 && bytes.Equal(block[1:], block[:len(block)-1]) {
			return nil // Disk images are mostly holes, and stay so.
		}
		_, err := pinned.WriteAt(block, offset)
		return err
	})
	return pinned.Name(), record, errors.Join(err, pinned.Truncate(record.Size), pinned.Close())
}

func readInput(ctx context.Context, path string, keep func(block []byte, offset int64) error) (result.InputFile, error) {
	record := result.InputFile{}
	file, err := os.Open(path)
	if err != nil {
		return record, result.Errorf(result.BadInput, "%w", textfile.PathError(path, err))
	}
	defer file.Close()
	hash, block := sha256.New(), make([]byte, 256<<10)
	for ctx.Err() == nil {
		n, err := file.Read(block)
		if errors.Is(err, io.EOF) {
			record.SHA256 = hex.EncodeToString(hash.Sum(nil))
			record.Path, err = filepath.Abs(path)
			return record, err
		}
		if err == nil {
			err = keep(block[:n], record.Size)
		}
		if err != nil {
			return record, err
		}
		hash.Write(block[:n])
		record.Size += int64(n)
	}
	return record, context.Cause(ctx)
}
