package image

import (
	"encoding/binary"
	"io"
)

// The header that arm64 and RISC-V share, from Linux's
// Documentation/arch/arm64/booting.rst and arch/riscv/boot-image-header.rst.
const (
	flatTextOffset  = 0x08
	flatImageSize   = 0x10
	flatMagicOffset = 0x38
	flatPEOffset    = 0x3c
	flatHeaderSize  = 0x40
)

// The x86 setup header, from Documentation/arch/x86/boot.rst.
const (
	bzSetupSectors = 0x1f1
	bzParagraphs   = 0x1f4
	bzMagicOffset  = 0x202
)

func readFlatLinux(arch Arch, header []byte, file *io.SectionReader) (*Image, error) {
	size := file.Size()
	if size <= flatHeaderSize {
		return nil, truncated("Linux image", flatHeaderSize+1, size)
	}
	if need := efiStubSize(header); need > uint64(size) {
		return nil, truncated("Linux image", need, size)
	}
	offset := binary.LittleEndian.Uint64(header[flatTextOffset:])
	inMemory := max(binary.LittleEndian.Uint64(header[flatImageSize:]), uint64(size))
	return &Image{
		Format: Linux, Arch: arch, Entry: offset, HasEntry: true, Relative: true,
		Segments: []Segment{{Address: offset, Virtual: offset, Size: inMemory, FileSize: size, Executable: true}},
	}, nil
}

// efiStubSize returns the file size that the kernel's PE section table
// promises, or 0 without one. Linux's own header gives only the size in memory.
func efiStubSize(header []byte) uint64 {
	const coffSize, sectionSize = 24, 40
	le := binary.LittleEndian
	pe := int(le.Uint32(header[flatPEOffset:]))
	if !hasMagic(header, 0, "MZ") || !hasMagic(header, pe, "PE\x00\x00") || pe+coffSize > len(header) {
		return 0
	}
	var end uint64
	table := header[min(pe+coffSize+int(le.Uint16(header[pe+20:])), len(header)):]
	for range min(int(le.Uint16(header[pe+6:])), len(table)/sectionSize) {
		rawSize, rawOffset := le.Uint32(table[16:]), le.Uint32(table[20:])
		end = max(end, uint64(rawOffset)+uint64(rawSize))
		table = table[sectionSize:]
	}
	return end
}

func readBzImage(header []byte, size int64) (*Image, error) {
	const sector, paragraph = 512, 16
	setup := (uint64(header[bzSetupSectors]) + 1) * sector
	kernel := uint64(binary.LittleEndian.Uint32(header[bzParagraphs:])) * paragraph
	// The count of paragraphs is rounded up, so the last may be short.
	if need := setup + kernel; need >= uint64(size)+paragraph {
		return nil, truncated("bzImage", need, size)
	}
	return &Image{Format: Linux, Arch: X86_64}, nil
}
