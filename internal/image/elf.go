package image

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"slices"
)

func openELF(file io.ReaderAt) (*elf.File, error) {
	parsed, err := elf.NewFile(file)
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("truncated ELF file: it ends before its headers do; rebuild it or copy it again")
	case err != nil:
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	return parsed, nil
}

func readELF(file *io.SectionReader) (*Image, error) {
	parsed, err := openELF(file)
	if err != nil {
		return nil, err
	}
	img := &Image{Format: ELF, Arch: archOf(parsed), Entry: parsed.Entry, HasEntry: true}
	for _, prog := range parsed.Progs {
		if prog.Type != elf.PT_LOAD || prog.Memsz == 0 {
			continue
		}
		if prog.Filesz > prog.Memsz || prog.Paddr+prog.Memsz < prog.Paddr {
			return nil, fmt.Errorf("damaged ELF file: the segment at %#x has an impossible size", prog.Paddr)
		}
		if end := prog.Off + prog.Filesz; prog.Filesz > 0 && end > uint64(file.Size()) {
			return nil, truncated("ELF file", end, file.Size())
		}
		img.Segments = append(img.Segments, Segment{
			Address: prog.Paddr, Virtual: prog.Vaddr, Size: prog.Memsz,
			Offset: int64(prog.Off), FileSize: int64(prog.Filesz),
			Executable: prog.Flags&elf.PF_X != 0,
		})
	}
	if len(img.Segments) == 0 {
		return nil, errors.New("the ELF file has nothing to load; give the linked executable, not an object file")
	}
	slices.SortStableFunc(img.Segments, func(a, b Segment) int { return cmp.Compare(a.Address, b.Address) })
	img.Entry = physicalEntry(parsed.Entry, img.Segments)
	return img, nil
}

// physicalEntry translates the entry point of a kernel that is linked at a
// virtual address, since it starts with its MMU off.
func physicalEntry(entry uint64, segments []Segment) uint64 {
	for _, s := range segments {
		if s.Executable && entry-s.Virtual < s.Size {
			return s.Address + (entry - s.Virtual)
		}
	}
	return entry
}

func archOf(file *elf.File) Arch {
	switch file.Machine {
	case elf.EM_AARCH64:
		return AArch64
	case elf.EM_X86_64, elf.EM_386: // A Multiboot kernel is 32-bit even if it enters long mode.
		return X86_64
	case elf.EM_ARM:
		return ARM
	case elf.EM_RISCV:
		if file.Class == elf.ELFCLASS32 {
			return RISCV32
		}
		return RISCV64
	default:
		return ""
	}
}
