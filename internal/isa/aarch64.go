package isa

// aarch64 follows "Branches, Exception Generating and System instructions" in
// the Arm Architecture Reference Manual for A-profile.
type aarch64 struct{}

func (aarch64) size(uint16) uint8 { return 4 }

func (aarch64) decode(in *Instruction) {
	word := in.Bits
	relative := func(flow Flow, high, low uint, conditional bool) {
		in.Flow, in.Conditional = flow, conditional
		in.Target = in.Address + signed(field(word, high, low), high-low+1)*4
	}
	switch {
	case word&0xfc000000 == 0x14000000: // B
		relative(Jump, 25, 0, false)
	case word&0xfc000000 == 0x94000000: // BL
		relative(Call, 25, 0, false)
	case word&0xff000000 == 0x54000000: // B.cond, BC.cond; the last two conditions always hold
		relative(Jump, 23, 5, field(word, 3, 0) < 14)
	case word&0x7e000000 == 0x34000000: // CBZ, CBNZ
		relative(Jump, 23, 5, true)
	case word&0x7e000000 == 0x36000000: // TBZ, TBNZ
		relative(Jump, 18, 5, true)
	case word&0xfe1f0000 == 0xd61f0000: // to a register, with or without authentication
		switch field(word, 23, 21) {
		case 0:
			in.Flow = IndirectJump
		case 1:
			in.Flow = IndirectCall
		default: // RET, ERET, DRPS
			in.Flow = Return
		}
	}
}
