// Package object turns what an emulator saw of an unmodified ELF image into
// coverage: of its source lines and functions, and of its branch instructions.
package object

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/voln-vp/voln-vp/internal/isa"
)

// Program is an image's instructions, and the source that each came from.
// It is safe for concurrent use.
type Program struct {
	sha256  string
	machine elf.Machine
	code    isa.Code
	loaded  []relocation
	debugInfo
}

// relocation is code that is loaded at one address and linked at another. A
// kernel runs some of it before it turns its MMU on.
type relocation struct{ physical, virtual, size uint64 }

// Load reads an ELF image. Its errors do not name the file.
func Load(path string) (*Program, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	image, err := elf.NewFile(file)
	if err != nil {
		return nil, errors.New("not an ELF file, so it has no debug information; give the ELF that the image was made from")
	}
	p := &Program{machine: image.Machine}
	if p.code, err = isa.Load(image); err != nil {
		return nil, err
	}
	for i := 1; i < len(p.code); i++ {
		if at := p.code[i].Address; at < p.code[i-1].End() {
			return nil, fmt.Errorf("has overlays at %#x, whose lines the debug information does not tell apart; link each at an address of its own", at)
		}
	}
	if p.debugInfo, err = readDebugInfo(image, p.code); err != nil {
		return nil, err
	}
	for _, segment := range image.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 && segment.Paddr != segment.Vaddr {
			p.loaded = append(p.loaded, relocation{segment.Paddr, segment.Vaddr, segment.Filesz})
		}
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil, fmt.Errorf("read: %w", err)
	}
	p.sha256 = hex.EncodeToString(hash.Sum(nil))
	return p, nil
}

// SHA256 returns the hash of the file that was read.
func (p *Program) SHA256() string { return p.sha256 }

// id tells the program's branches from those of other builds of its source.
func (p *Program) id() string { return p.sha256[:16] }

// Machine returns the image's architecture.
func (p *Program) Machine() elf.Machine { return p.machine }

// Block is consecutive instructions of a program, of which only the last may
// branch. It is empty for code that is not the program's.
type Block struct {
	code     isa.Code
	from, to int
	shift    uint64 // from the addresses at which it runs to those of the program
}

// Block returns at most count instructions from the address start. They are
// the program's only if memory there holds its opcode, since firmware or a
// user process may run at the same addresses.
func (p *Program) Block(start uint64, opcode uint32, count int) Block {
	b, found := p.blockAt(start, 0, opcode)
	for _, r := range p.loaded {
		if !found && start-r.physical < r.size {
			b, found = p.blockAt(start, r.virtual-r.physical, opcode)
		}
	}
	if !found {
		return Block{}
	}
	for b.Len() < count && b.to < len(p.code) && (b.Len() == 0 || p.fallsInto(b.to)) {
		b.to++
	}
	return b
}

// BlockBefore returns at most count instructions that lead up to the one at end, which has the given opcode.
func (p *Program) BlockBefore(end uint64, opcode uint32, count int) Block {
	b := p.Block(end, opcode, 0)
	for b.Len() < count && b.from > 0 && p.fallsInto(b.from) {
		b.from--
	}
	return b
}

func (p *Program) blockAt(start, shift uint64, opcode uint32) (Block, bool) {
	i, found := p.code.Find(start + shift)
	if found && p.code[i].Size == 2 {
		opcode &= 0xffff
	}
	return Block{p.code, i, i, shift}, found && p.code[i].Bits == opcode
}

// fallsInto reports whether the instruction before the i-th always goes on to it.
func (p *Program) fallsInto(i int) bool {
	return p.code[i-1].Flow == isa.Next && p.code[i-1].End() == p.code[i].Address
}

// Len returns the number of instructions.
func (b Block) Len() int { return b.to - b.from }

// Before returns the instructions that start below an address.
func (b Block) Before(address uint64) Block {
	for b.Len() > 0 && b.code[b.to-1].Address-b.shift >= address {
		b.to--
	}
	return b
}

// Last returns the instruction that ends the block, at the addresses at which it runs.
func (b Block) Last() (isa.Instruction, bool) {
	if b.Len() == 0 {
		return isa.Instruction{}, false
	}
	last := b.code[b.to-1]
	last.Address -= b.shift
	last.Target -= b.shift
	return last, true
}

// Branch is Last, if that is a conditional branch.
func (b Block) Branch() (isa.Instruction, bool) {
	last, ok := b.Last()
	return last, ok && last.IsBranch()
}
