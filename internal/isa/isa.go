// Package isa decodes as much of AArch64, Thumb and RISC-V machine code as
// tells where each instruction ends and where control can go from it.
package isa

// Flow is what an instruction does with control.
type Flow uint8

// The kinds of flow.
const (
	Next         Flow = iota // goes on to the instruction after it
	Jump                     // goes to Target
	Call                     // calls Target
	IndirectJump             // goes to an address in a register or in memory
	IndirectCall
	Return
	Table // goes through a table of offsets that follows it: Thumb's TBB and TBH
)

// Instruction is one decoded instruction.
type Instruction struct {
	Address uint64
	Target  uint64 // of a Jump or a Call
	// Bits is the encoding, as a little-endian load of Size bytes gives it.
	Bits uint32
	Size uint8
	Flow Flow
	// Conditional is set if the instruction may do nothing: a conditional
	// branch, or any instruction in an IT block of Thumb.
	Conditional bool
	// Predicated is set in an IT block, where the condition was decided before the instruction.
	Predicated bool
}

// End returns the address that follows the instruction.
func (in Instruction) End() uint64 { return in.Address + uint64(in.Size) }

// IsBranch reports whether the instruction chooses between two ways on.
func (in Instruction) IsBranch() bool {
	return in.Conditional && in.Flow != Next && (in.Flow != Jump || in.Target != in.End())
}

// IsDirect reports whether the instruction has a Target.
func (in Instruction) IsDirect() bool { return in.Flow == Jump || in.Flow == Call }

// decoder reads consecutive instructions, and may remember those before.
type decoder interface {
	// size returns the length of the instruction that starts with a halfword.
	size(first uint16) uint8
	// decode fills in Flow, Target and Conditional.
	decode(in *Instruction)
}

// field returns bits high to low of word, inclusive.
func field(word uint32, high, low uint) uint32 { return word >> low & (1<<(high-low+1) - 1) }

// signed extends a two's complement number of the given width.
func signed(value uint32, width uint) uint64 {
	return uint64(int64(value) << (64 - width) >> (64 - width))
}
