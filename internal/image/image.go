// Package image identifies guest images and says how to load them. It reads
// headers only: a segment's bytes stay in the file until someone asks for them.
package image

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// Format is the kind of file that an image is.
type Format string

// The formats that Read tells apart.
const (
	ELF   Format = "elf"
	Linux Format = "linux"
	Hex   Format = "intel-hex"
	Raw   Format = "raw"
)

// Arch is an instruction set, spelt as on the command line.
type Arch string

// The architectures that have a name here. ARM is 32-bit Arm, Cortex-M included.
const (
	AArch64 Arch = "aarch64"
	X86_64  Arch = "x86_64"
	RISCV64 Arch = "riscv64"
	RISCV32 Arch = "riscv32"
	ARM     Arch = "arm"
)

// ErrEmpty is the error for a file with no bytes in it.
var ErrEmpty = errors.New("the file is empty; rebuild it")

// Image describes a guest image.
type Image struct {
	Format Format
	// Arch is empty where the file does not say, or names one unknown here.
	Arch Arch
	// Entry is the physical address of the first instruction, if HasEntry.
	Entry    uint64
	HasEntry bool
	// Relative images, Linux and raw ones, go where the board puts them: Entry
	// and the segments' addresses are offsets from that place.
	Relative bool
	// Segments are in address order. An x86 bzImage has none, because only its
	// own boot protocol can load it.
	Segments []Segment
}

// Segment is a range of guest memory that the image occupies.
type Segment struct {
	// Address is physical; Virtual is where the image was linked to see it.
	Address, Virtual uint64
	// Size counts the bytes of memory. Those past FileSize start as zero.
	Size uint64
	// FileSize bytes come from Data if it is set, or else from the file at Offset.
	Offset, FileSize int64
	Data             []byte
	Executable       bool
}

// Open returns the segment's initialised bytes, given the file that Read saw.
func (s Segment) Open(file io.ReaderAt) *io.SectionReader {
	if s.Data != nil {
		return io.NewSectionReader(bytes.NewReader(s.Data), 0, s.FileSize)
	}
	return io.NewSectionReader(file, s.Offset, s.FileSize)
}

// headerSize covers every magic number that Read looks for.
const headerSize = 1024

// Read identifies the image in the first size bytes of file. Its errors do not
// name the file, which is left to the caller.
func Read(file io.ReaderAt, size int64) (*Image, error) {
	if size == 0 {
		return nil, ErrEmpty
	}
	section := io.NewSectionReader(file, 0, size)
	header := make([]byte, min(size, headerSize))
	if _, err := section.ReadAt(header, 0); err != nil {
		return nil, fmt.Errorf("reading the header: %w", err)
	}
	switch {
	case hasMagic(header, 0, "\x7fELF"):
		return readELF(section)
	case hasMagic(header, flatMagicOffset, "ARM\x64"):
		return readFlatLinux(AArch64, header, section)
	case hasMagic(header, flatMagicOffset, "RSC\x05"):
		return readFlatLinux(RISCV64, header, section)
	case hasMagic(header, bzMagicOffset, "HdrS"):
		return readBzImage(header, size)
	case looksLikeHex(header):
		return readHex(section)
	}
	return &Image{
		Format: Raw, HasEntry: true, Relative: true,
		Segments: []Segment{{Size: uint64(size), FileSize: size, Executable: true}},
	}, nil
}

// ReadFile is Read for the file at path.
func ReadFile(path string) (*Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Read(file, info.Size())
}

func hasMagic(header []byte, offset int, magic string) bool {
	return len(header) > offset && bytes.HasPrefix(header[offset:], []byte(magic))
}

func truncated(what string, need uint64, have int64) error {
	return fmt.Errorf("truncated %s: it needs %d bytes but has %d; rebuild it or copy it again", what, need, have)
}
