package model

import "math/bits"

// A Field is a run of bits in a register, held as their mask, so that it can be a constant:
//
//	const ctrlMode model.Field = 0x7 << 4
type Field = uint32

// Bits returns the field from bit high down to bit low, as datasheets write it.
func Bits(high, low int) Field { return (1<<(high-low+1) - 1) << low }

// Extract returns the number that a field of value holds.
func Extract(value uint32, f Field) uint32 { return value & f >> bits.TrailingZeros32(f) }

// Insert returns value with a field set to n.
func Insert(value uint32, f Field, n uint32) uint32 {
	return value&^f | n<<bits.TrailingZeros32(f)&f
}

// Flag returns f if on, and otherwise zero. Status registers are sums of these.
func Flag(on bool, f Field) uint32 {
	if on {
		return f
	}
	return 0
}

// All is the field of a whole register.
const All Field = 0xffff_ffff

// Always is the [Register.Stable] of a Read that only looks at state.
func Always() bool { return true }

// A Register describes one 32-bit register of a [Bank]. Only Name is required.
type Register struct {
	Name   string
	Offset uint64
	Reset  uint32 // the value after a reset

	Writable    Field // bits that a write stores; the others ignore it
	ClearOnOne  Field // bits that a written one clears, through any alias
	Unsupported Field // bits that are not modelled: a write that sets one is rejected
	ReadOnly    bool  // every write is rejected
	WriteOnly   bool  // every read is rejected

	// Check may reject a write, with the reason. It must not change any state.
	Check func(value uint32) error

	// Write is called after a write is stored. old is what was stored before. value is the
	// whole word as written, with bits that are not stored, such as a self-clearing start
	// bit. For an alias or a narrow write, it is the word that a plain write would carry.
	Write func(old, value uint32)

	// Read gives the value in place of the stored one. It may have side effects.
	Read func() uint32

	// Stable says whether Read is free of side effects and of the time, for now: see
	// [Device]. Nil means never. A register with no Read is always stable.
	Stable func() bool
}

// A Reg is the stored value of a register, as its own device sees it: no mask applies,
// and no function of the [Register] is called.
type Reg struct {
	spec  Register
	value uint32
}

// Get returns the stored value.
func (r *Reg) Get() uint32 { return r.value }

// Set stores a value.
func (r *Reg) Set(value uint32) { r.value = value }

// Has reports whether any bit of f is set.
func (r *Reg) Has(f Field) bool { return r.value&f != 0 }

// Field returns the number that a field holds.
func (r *Reg) Field(f Field) uint32 { return Extract(r.value, f) }

// SetField stores a number in a field.
func (r *Reg) SetField(f Field, n uint32) { r.value = Insert(r.value, f, n) }

// SetBits sets or clears every bit of f.
func (r *Reg) SetBits(f Field, on bool) { r.value = r.value&^f | Flag(on, f) }
