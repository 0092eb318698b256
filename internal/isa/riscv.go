package isa

// riscv follows the base and compressed chapters of the RISC-V unprivileged specification.
type riscv struct {
	is32 bool
	// An AUIPC and the JALR after it are one direct jump or call.
	upperRegister uint32 // 0 unless the instruction before was an AUIPC
	upper         uint64
}

const riscvRA, riscvT0 = 1, 5 // the two link registers

func (*riscv) size(first uint16) uint8 {
	if first&3 == 3 {
		return 4
	}
	return 2
}

func (r *riscv) decode(in *Instruction) {
	if in.Size == 2 {
		r.upperRegister = 0
		r.compressed(in)
	} else {
		r.base(in)
	}
	if r.is32 {
		in.Target = uint64(uint32(in.Target))
	}
}

func (r *riscv) base(in *Instruction) {
	const opAUIPC, opBranch, opJALR, opJAL, mret, sret = 0x17, 0x63, 0x67, 0x6f, 0x30200073, 0x10200073
	w := in.Bits
	rd, rs1 := field(w, 11, 7), field(w, 19, 15)
	paired := rs1 != 0 && rs1 == r.upperRegister
	r.upperRegister = 0
	direct := Call
	if rd == 0 {
		direct = Jump
	}
	switch op := w & 0x7f; {
	case op == opAUIPC:
		r.upperRegister, r.upper = rd, in.Address+signed(w&0xfffff000, 32)
	case op == opBranch:
		in.Flow, in.Conditional = Jump, true
		in.Target = in.Address + signed(field(w, 31, 31)<<12|field(w, 7, 7)<<11|field(w, 30, 25)<<5|field(w, 11, 8)<<1, 13)
	case op == opJAL:
		in.Flow = direct
		in.Target = in.Address + signed(field(w, 31, 31)<<20|field(w, 19, 12)<<12|field(w, 20, 20)<<11|field(w, 30, 21)<<1, 21)
	case op == opJALR && paired:
		in.Flow, in.Target = direct, (r.upper+signed(field(w, 31, 20), 12))&^1
	case op == opJALR:
		in.Flow = throughRegister(rd, rs1)
	case w == mret, w == sret:
		in.Flow = Return
	}
}

func (r *riscv) compressed(in *Instruction) {
	h := in.Bits
	jump := signed(field(h, 12, 12)<<11|field(h, 8, 8)<<10|field(h, 10, 9)<<8|field(h, 6, 6)<<7|
		field(h, 7, 7)<<6|field(h, 2, 2)<<5|field(h, 11, 11)<<4|field(h, 5, 3)<<1, 12)
	switch {
	case h&0xe003 == 0xa001: // C.J
		in.Flow, in.Target = Jump, in.Address+jump
	case h&0xe003 == 0x2001 && r.is32: // C.JAL
		in.Flow, in.Target = Call, in.Address+jump
	case h&0xc003 == 0xc001: // C.BEQZ, C.BNEZ
		in.Flow, in.Conditional = Jump, true
		in.Target = in.Address + signed(field(h, 12, 12)<<8|field(h, 6, 5)<<6|field(h, 2, 2)<<5|field(h, 11, 10)<<3|field(h, 4, 3)<<1, 9)
	case h&0xe07f == 0x8002 && field(h, 11, 7) != 0: // C.JR, C.JALR
		in.Flow = throughRegister(field(h, 12, 12)*riscvRA, field(h, 11, 7))
	}
}

func throughRegister(rd, rs1 uint32) Flow {
	switch {
	case rd != 0:
		return IndirectCall
	case rs1 == riscvRA, rs1 == riscvT0:
		return Return
	default:
		return IndirectJump
	}
}
