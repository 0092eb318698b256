package isa

import "math/bits"

// thumb follows "The Thumb Instruction Set Encoding" in the Armv7-M Architecture Reference Manual.
type thumb struct {
	predicated int // how many more instructions the last IT makes conditional
}

const thumbSP, thumbLR, thumbPC = 13, 14, 15

func (*thumb) size(first uint16) uint8 {
	if first>>11 >= 0b11101 {
		return 4
	}
	return 2
}

func (t *thumb) decode(in *Instruction) {
	if t.predicated > 0 {
		t.predicated--
		in.Conditional, in.Predicated = true, true
	}
	if in.Size == 2 {
		t.narrow(in)
	} else {
		wideThumb(in)
	}
}

func thumbRelative(in *Instruction, flow Flow, offset uint64) {
	in.Flow, in.Target = flow, uint64(uint32(in.Address+4+offset))
}

func (t *thumb) narrow(in *Instruction) {
	switch h := in.Bits; {
	case h&0xf000 == 0xd000 && field(h, 11, 8) < 14: // B<c>; the other two are UDF and SVC
		thumbRelative(in, Jump, signed(field(h, 7, 0), 8)*2)
		in.Conditional = true
	case h&0xf800 == 0xe000: // B
		thumbRelative(in, Jump, signed(field(h, 10, 0), 11)*2)
	case h&0xf500 == 0xb100: // CBZ, CBNZ
		thumbRelative(in, Jump, uint64(field(h, 9, 9)<<6|field(h, 7, 3)<<1))
		in.Conditional = true
	case h&0xff80 == 0x4780: // BLX
		in.Flow = IndirectCall
	case h&0xff80 == 0x4700, h&0xff87 == 0x4687: // BX; MOV PC
		in.Flow = IndirectJump
		if field(h, 6, 3) == thumbLR {
			in.Flow = Return
		}
	case h&0xff87 == 0x4487: // ADD PC
		in.Flow = IndirectJump
	case h&0xff00 == 0xbd00: // POP with PC
		in.Flow = Return
	case h&0xff00 == 0xbf00 && h&0xf != 0 && field(h, 7, 4) < 14: // IT, other than "always"
		t.predicated = 4 - bits.TrailingZeros32(h)
	}
}

func wideThumb(in *Instruction) {
	first, second := in.Bits&0xffff, in.Bits>>16
	s, j1, j2 := field(first, 10, 10), field(second, 13, 13), field(second, 11, 11)
	far := signed(s<<23|(1^j1^s)<<22|(1^j2^s)<<21|field(first, 9, 0)<<11|field(second, 10, 0), 24) * 2
	isBranch := first&0xf800 == 0xf000
	loadsPC := first&0xff70 == 0xf850 && second>>12 == thumbPC || // LDR
		(first&0xffd0 == 0xe890 || first&0xffd0 == 0xe910) && second&(1<<thumbPC) != 0 // LDM, LDMDB
	switch {
	case isBranch && second&0xd000 == 0x8000 && field(first, 9, 6) < 14: // B<c>.W; the rest are system instructions
		thumbRelative(in, Jump, signed(s<<19|j2<<18|j1<<17|field(first, 5, 0)<<11|field(second, 10, 0), 20)*2)
		in.Conditional = true
	case isBranch && second&0xd000 == 0x9000: // B.W
		thumbRelative(in, Jump, far)
	case isBranch && second&0xd000 == 0xd000: // BL
		thumbRelative(in, Call, far)
	case first&0xfff0 == 0xe8d0 && second&0xffe0 == 0xf000: // TBB, TBH
		in.Flow = Table
	case loadsPC && first&0xf == thumbSP:
		in.Flow = Return
	case loadsPC:
		in.Flow = IndirectJump
	}
}
