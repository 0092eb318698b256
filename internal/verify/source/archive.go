package source

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/voln-vp/voln-vp/internal/verify/digest"
)

// writeEntry appends one file to a tar archive. The entries of one archive can so be made apart.
func writeEntry(w io.Writer, got *reading, content io.Reader) error {
	header := tar.Header{
		Name: got.Path, Mode: 0o644, Size: got.stamp.Size, ModTime: time.Unix(got.stamp.Modified/int64(time.Second), 0),
		Format: tar.FormatGNU, // It takes names of any length and encoding.
	}
	switch got.Mode {
	case Executable:
		header.Mode = 0o755
	case Link:
		header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, string(got.content), 0
	}
	archive := tar.NewWriter(w)
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	if header.Size > 0 {
		if _, err := io.Copy(archive, content); err != nil {
			return err
		}
	}
	return archive.Flush()
}

func endArchive(w io.Writer) error { return tar.NewWriter(w).Close() }

// CheckArchive makes sure that the archive in a receipt's directory holds
// exactly the files of index, but for those withheld.
func CheckArchive(dir string, index Index, withheld []string) error {
	file, err := os.Open(filepath.Join(dir, ArchiveFile))
	if err != nil {
		return err
	}
	defer file.Close()
	archive := tar.NewReader(bufio.NewReaderSize(file, 256<<10))
	hash, buffer := digest.New(), make([]byte, 64<<10)
	seen := make([]bool, len(index))
	for at := 0; ; at++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("%s: %w", ArchiveFile, err)
		}
		hash.Reset()
		if _, err := io.CopyBuffer(hash, archive, buffer); err != nil {
			return fmt.Errorf("%s: %w", ArchiveFile, err)
		}
		got := File{Path: header.Name, Sum: hash.Sum()}
		if header.Typeflag == tar.TypeSymlink {
			got.Mode, got.Sum = Link, digest.Of([]byte(header.Linkname))
		} else if header.Mode&0o100 != 0 {
			got.Mode = Executable
		}
		if at >= len(index) || index[at].Path != got.Path { // Most entries are in the index's order.
			at, _ = index.find(got.Path)
		}
		if at == len(index) || index[at] != got || seen[at] || got.Mode != Link && header.Typeflag != tar.TypeReg {
			return fmt.Errorf("%s: %s is not as %s lists it", ArchiveFile, Display(got.Path), IndexFile)
		}
		seen[at] = true
	}
	withheld = slices.Sorted(slices.Values(withheld))
	for i, f := range index {
		if seen[i] {
			continue
		}
		if _, excused := slices.BinarySearch(withheld, Display(f.Path)); !excused {
			return fmt.Errorf("%s lacks %s", ArchiveFile, Display(f.Path))
		}
	}
	return nil
}

func (index Index) find(name string) (at int, found bool) {
	return slices.BinarySearchFunc(index, name, func(f File, name string) int { return strings.Compare(f.Path, name) })
}
