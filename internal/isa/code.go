package isa

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// ErrUnsupported is wrapped by Load's error for code that this package cannot decode.
var ErrUnsupported = errors.New("only little-endian AArch64, Thumb and RISC-V code can be decoded")

// Code is the instructions of an image, in the order of their virtual addresses.
type Code []Instruction

// All yields every instruction.
func (c Code) All() iter.Seq[Instruction] { return slices.Values(c) }

// Between yields the instructions that start at or after start, and before end.
func (c Code) Between(start, end uint64) iter.Seq[Instruction] {
	from, to := c.Range(start, end)
	return c[from:to].All()
}

// Range returns the bounds in c of what Between yields.
func (c Code) Range(start, end uint64) (from, to int) {
	from, _ = c.Find(start)
	to, _ = c.Find(end)
	return from, max(from, to)
}

// Find returns the index of the instruction at address, or of the first one after it.
func (c Code) Find(address uint64) (index int, found bool) {
	index = sort.Search(len(c), func(i int) bool { return c[i].Address >= address })
	return index, index < len(c) && c[index].Address == address
}

// mark is a place where code starts, or data amid code.
type mark struct {
	offset uint64
	kind   byte // of a mapping symbol: 'd' is data, and 'a' is A32
}

// Load decodes the executable sections of a linked image. Literal pools and
// other data in them are passed over, as the symbol table marks them.
func Load(file *elf.File) (Code, error) {
	newDecoder, err := decoderFor(file)
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	if err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, fmt.Errorf("damaged ELF symbol table: %w", err)
	}
	var code Code
	for index, section := range file.Sections {
		const loadedCode = elf.SHF_ALLOC | elf.SHF_EXECINSTR
		if section.Type != elf.SHT_PROGBITS || section.Flags&loadedCode != loadedCode {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return nil, fmt.Errorf("damaged ELF section %s: %w", section.Name, err)
		}
		marks := marksOf(symbols, elf.SectionIndex(index), section.Addr, uint64(len(data)))
		for i, m := range marks[:len(marks)-1] {
			switch stretch := data[m.offset:marks[i+1].offset]; {
			case m.kind == 'a' && len(stretch) > 0:
				return nil, fmt.Errorf("there is A32 code at %#x; %w", section.Addr+m.offset, ErrUnsupported)
			case m.kind != 'd':
				code = code.appendDecoded(newDecoder(), section.Addr+m.offset, stretch)
			}
		}
	}
	slices.SortStableFunc(code, func(a, b Instruction) int { return cmp.Compare(a.Address, b.Address) })
	return code, nil
}

func decoderFor(file *elf.File) (func() decoder, error) {
	if file.Data == elf.ELFDATA2LSB {
		switch file.Machine {
		case elf.EM_AARCH64:
			return func() decoder { return aarch64{} }, nil
		case elf.EM_ARM:
			return func() decoder { return new(thumb) }, nil
		case elf.EM_RISCV:
			return func() decoder { return &riscv{is32: file.Class == elf.ELFCLASS32} }, nil
		}
	}
	return nil, fmt.Errorf("the image is for %s; %w", strings.TrimPrefix(file.Machine.String(), "EM_"), ErrUnsupported)
}

// marksOf returns a section's marks in order, from its start to its end.
func marksOf(symbols []elf.Symbol, section elf.SectionIndex, address, size uint64) []mark {
	marks := []mark{{0, 'x'}}
	for _, symbol := range symbols {
		offset, name := symbol.Value-address, symbol.Name
		switch {
		case symbol.Section != section || offset >= size:
		case elf.ST_TYPE(symbol.Info) == elf.STT_FUNC:
			// Decoding starts afresh, in case unmarked data came before. The lowest bit is Thumb's.
			marks = append(marks, mark{offset &^ 1, 'f'})
		case len(name) >= 2 && name[0] == '$' && strings.IndexByte("adtx", name[1]) >= 0:
			marks = append(marks, mark{offset, name[1]})
		}
	}
	// At one offset the last mark holds, and a mapping symbol knows more than a function's.
	isMapping := func(m mark) int { return strings.IndexByte("adt", m.kind) }
	slices.SortStableFunc(marks, func(a, b mark) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(isMapping(a), isMapping(b)))
	})
	return append(marks, mark{offset: size})
}

func (c Code) appendDecoded(d decoder, address uint64, data []byte) Code {
	for len(data) >= 2 {
		first := binary.LittleEndian.Uint16(data)
		in := Instruction{Address: address, Size: d.size(first), Bits: uint32(first)}
		if int(in.Size) > len(data) {
			break
		}
		if in.Size == 4 {
			in.Bits = binary.LittleEndian.Uint32(data)
		}
		d.decode(&in)
		c, address, data = append(c, in), in.End(), data[in.Size:]
	}
	return c
}
