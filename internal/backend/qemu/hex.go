package qemu

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"

	"github.com/voln-vp/voln-vp/internal/image"
)

// loadableKernel returns a file for -kernel, which takes all that we do but
// Intel HEX. That is rewritten in dir as an ELF, so it boots as any other.
func loadableKernel(path string, arch image.Arch, dir string) (string, error) {
	img, err := image.ReadFile(path)
	if err != nil || img.Format != image.Hex {
		return path, err
	}
	entry := img.Segments[0].Address
	if img.HasEntry {
		entry = img.Entry
	}

	is32 := arch == image.ARM || arch == image.RISCV32
	headerSize, progSize := binary.Size(elf.Header64{}), binary.Size(elf.Prog64{})
	ident := [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}
	if is32 {
		headerSize, progSize, ident[elf.EI_CLASS] = binary.Size(elf.Header32{}), binary.Size(elf.Prog32{}), byte(elf.ELFCLASS32)
	}
	cpu := map[image.Arch]elf.Machine{image.AArch64: elf.EM_AARCH64, image.ARM: elf.EM_ARM, image.RISCV32: elf.EM_RISCV, image.RISCV64: elf.EM_RISCV}[arch]

	var out bytes.Buffer
	put := func(narrow, wide any) {
		if is32 {
			wide = narrow
		}
		_ = binary.Write(&out, binary.LittleEndian, wide) // Fixed sizes into a buffer cannot fail.
	}
	const executable, load, anyAccess = uint16(elf.ET_EXEC), uint32(elf.PT_LOAD), uint32(elf.PF_R | elf.PF_W | elf.PF_X)
	count := uint16(len(img.Segments))
	put(elf.Header32{Ident: ident, Type: executable, Machine: uint16(cpu), Version: 1, Entry: uint32(entry), Phoff: uint32(headerSize), Phentsize: uint16(progSize), Phnum: count},
		elf.Header64{Ident: ident, Type: executable, Machine: uint16(cpu), Version: 1, Entry: entry, Phoff: uint64(headerSize), Phentsize: uint16(progSize), Phnum: count})
	offset := uint64(headerSize + len(img.Segments)*progSize)
	for _, s := range img.Segments {
		address, size := uint32(s.Address), uint32(s.Size)
		put(elf.Prog32{Type: load, Flags: anyAccess, Off: uint32(offset), Vaddr: address, Paddr: address, Filesz: size, Memsz: size},
			elf.Prog64{Type: load, Flags: anyAccess, Off: offset, Vaddr: s.Address, Paddr: s.Address, Filesz: s.Size, Memsz: s.Size})
		offset += s.Size
	}
	for _, s := range img.Segments {
		out.Write(s.Data)
	}
	converted := filepath.Join(dir, "kernel.elf")
	return converted, os.WriteFile(converted, out.Bytes(), 0o600)
}
