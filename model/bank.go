package model

import (
	"fmt"
	"math/bits"
)

// Layout says how a [Bank] is accessed. The zero Layout takes aligned words only.
type Layout struct {
	// Widths is the set of widths allowed, out of Byte, Half and Word.
	Widths Width

	// AliasStride, if set, repeats the registers three times at this distance, as atomic
	// aliases: a write to the first flips bits, to the second sets them, and to the third
	// clears them. It is 0x1000 for most blocks of RP1 and of the RP2040.
	AliasStride uint64

	// AliasesReadZero makes a read of an alias give zero, rather than the register.
	AliasesReadZero bool

	// GapsReadZero is for a block whose specification says that absent registers read zero
	// and ignore writes, as PCI's does. Otherwise they are rejected.
	GapsReadZero bool
}

type alias uint64

const (
	plain alias = iota
	flipAlias
	setAlias
	clearAlias
)

// A Bank is a [Device] made of 32-bit registers. It rejects every access that its
// [Layout] and [Register]s do not describe.
type Bank struct {
	env    *Env
	layout Layout
	regs   []*Reg
	index  map[uint64]*Reg
	gap    Reg // stands for every absent register; it has no writable bits
}

// NewBank returns a bank with no registers.
func NewBank(env *Env, layout Layout) *Bank {
	if layout.Widths == 0 {
		layout.Widths = Word
	}
	if layout.Widths&^(Byte|Half|Word) != 0 {
		panic(fmt.Sprintf("model: %s: a bank takes accesses of at most 32 bits", env.name))
	}
	b := &Bank{env: env, layout: layout, index: map[uint64]*Reg{}}
	env.parts = append(env.parts, b)
	return b
}

// Add adds a register. It panics if the offset is unaligned or taken.
func (b *Bank) Add(spec Register) *Reg {
	if spec.Offset%4 != 0 || b.index[spec.Offset] != nil {
		panic(fmt.Sprintf("model: %s.%s: offset %#x is unaligned or taken", b.env.name, spec.Name, spec.Offset))
	}
	r := &Reg{spec: spec, value: spec.Reset}
	b.regs = append(b.regs, r)
	b.index[spec.Offset] = r
	return r
}

// Store adds a register that only remembers what is written to it.
func (b *Bank) Store(name string, offset uint64, reset uint32) *Reg {
	return b.Add(Register{Name: name, Offset: offset, Reset: reset, Writable: All})
}

// Offsets lists where the bank has something, aliases included, for tests to aim at.
func (b *Bank) Offsets() []uint64 {
	var offsets []uint64
	for _, r := range b.regs {
		offsets = append(offsets, r.spec.Offset)
		for a := flipAlias; b.layout.AliasStride != 0 && a <= clearAlias; a++ {
			offsets = append(offsets, r.spec.Offset+uint64(a)*b.layout.AliasStride)
		}
	}
	return offsets
}

// decode finds an access's register, and the reason to reject it if there is one.
func (b *Bank) decode(offset uint64, width Width) (r *Reg, via alias, problem string) {
	if stride := b.layout.AliasStride; stride != 0 && offset/stride <= uint64(clearAlias) {
		via, offset = alias(offset/stride), offset%stride
	}
	if r = b.index[offset&^3]; r == nil && b.layout.GapsReadZero {
		r = &b.gap
	}
	switch {
	case r == nil:
		problem = "no register is modelled here"
	case b.layout.Widths&width == 0 || bits.OnesCount8(uint8(width)) != 1:
		problem = "this width is not supported"
	case offset%uint64(width) != 0:
		problem = "the access is unaligned"
	}
	return r, via, problem
}

func (b *Bank) reject(r *Reg, e AccessError) error {
	e.Device = b.env.name
	if r != nil {
		e.Register = r.spec.Name
	}
	return &e
}

// Read implements [Device].
func (b *Bank) Read(offset uint64, width Width) (uint64, error) {
	r, via, problem := b.decode(offset, width)
	if problem == "" && r.spec.WriteOnly {
		problem = "the register is write-only"
	}
	if problem != "" {
		return 0, b.reject(r, AccessError{Offset: offset, Width: width, Reason: problem})
	}
	if via != plain && b.layout.AliasesReadZero {
		return 0, nil
	}
	value := r.value
	if r.spec.Read != nil {
		value = r.spec.Read()
	}
	return uint64(value) >> (offset % 4 * 8) & width.Mask(), nil
}

// Stable implements [Device].
func (b *Bank) Stable(offset uint64, width Width) bool {
	r, _, problem := b.decode(offset, width)
	if problem != "" || r.spec.WriteOnly {
		return false
	}
	return r.spec.Read == nil || r.spec.Stable != nil && r.spec.Stable()
}

// Write implements [Device].
func (b *Bank) Write(offset uint64, width Width, value uint64) error {
	r, via, problem := b.decode(offset, width)
	var word uint32
	if problem == "" {
		shift := offset % 4 * 8
		lanes := uint32(width.Mask() << shift)
		word = r.merge(via, uint32(value<<shift)&lanes, lanes)
		problem = r.check(word)
	}
	if problem != "" {
		return b.reject(r, AccessError{Offset: offset, Width: width, Write: true, Value: value, Reason: problem})
	}
	old := r.value
	stored := r.spec.Writable &^ r.spec.ClearOnOne
	r.value = (old&^stored | word&stored) &^ (word & r.spec.ClearOnOne)
	if r.spec.Write != nil {
		r.spec.Write(old, word)
	}
	return nil
}

// merge returns the word that a plain write would carry to have the same effect.
func (r *Reg) merge(via alias, written, lanes uint32) uint32 {
	held := r.value & r.spec.Writable &^ r.spec.ClearOnOne
	switch via {
	case flipAlias:
		return held ^ written
	case setAlias:
		return held | written
	case clearAlias:
		return held&^written | written&r.spec.ClearOnOne
	default:
		return held&^lanes | written
	}
}

func (r *Reg) check(word uint32) (problem string) {
	if r.spec.ReadOnly {
		return "the register is read-only"
	}
	if unsupported := word & r.spec.Unsupported; unsupported != 0 {
		return fmt.Sprintf("bits %#x are not modelled", unsupported)
	}
	if r.spec.Check != nil {
		if err := r.spec.Check(word); err != nil {
			return err.Error()
		}
	}
	return ""
}

func (b *Bank) reset() {
	for _, r := range b.regs {
		r.value = r.spec.Reset
	}
}

func (b *Bank) save(e *encoder) {
	for _, r := range b.regs {
		e.uint(uint64(r.value))
	}
}

func (b *Bank) load(d *decoder) {
	for _, r := range b.regs {
		r.value = uint32(d.uint())
	}
}
