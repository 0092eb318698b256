package execlog

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/voln-vp/voln-vp/internal/coverage/object"
)

// What QEMU must be told to log: with blocks chained, and stepped.
const (
	Chained = "in_asm,int,cpu_reset,trace:translate_block,trace:exec_tb,trace:exec_tb_exit"
	Stepped = Chained + ",exec,nochain"
)

// Log reads QEMU's log, a line at a time.
type Log struct {
	follower
	// A block is named by the address of its descriptor or of its host code.
	// Both are reused, so the map is bounded by QEMU's own cache.
	blocks map[uint64]*block
	steps  int
	err    error

	// The block that was translated last. Versions of QEMU log its two parts in either order.
	listing              listing
	descriptor, hostCode uint64

	pending *exception // its address may be on a later line
}

// listing is the disassembly of the block being translated.
type listing struct {
	start, last uint64
	opcode      uint32
	count       int
	wait        uint64 // see block
}

// New returns a reader of the log of a QEMU that has not run yet.
func New(program *object.Program) *Log {
	return &Log{follower: newFollower(program), blocks: map[uint64]*block{}}
}

// Steps returns how many blocks were logged one by one.
func (l *Log) Steps() int { return l.steps }

// End returns what the log has shown, once it has no more lines.
func (l *Log) End() (*object.Record, error) {
	l.raisePending()
	l.raise(exception{})
	return l.record, l.err
}

// Line reads the next line. One that is not about execution is passed over.
func (l *Log) Line(line []byte) {
	word, rest, _ := bytes.Cut(line, []byte(" "))
	switch string(word) {
	case "Trace": // Trace 0: 0x7f3c08000100 [00000000/40080000/00000061/ff000201] main
		l.steps++
		l.step(l.block(hexAfter(rest, ": 0x"), line), hexAfter(rest, "/"))
	case "exec_tb": // exec_tb tb:0x7f3c08000040 pc=0x40080000
		l.raisePending()
		descriptor := hexAfter(rest, "tb:0x")
		if descriptor == l.descriptor {
			l.addTranslated()
		}
		l.enter(l.block(descriptor, line), hexAfter(rest, "pc=0x"))
	case "exec_tb_exit": // exec_tb_exit tb:0x7f3c08000040 flags=0x1
		const lastDirectExit = 1
		l.exit(l.blocks[hexAfter(rest, "tb:0x")], hexAfter(rest, "flags=0x") <= lastDirectExit)
	case "IN:":
		l.listing = listing{}
	case "translate_block": // translate_block tb:0x7f3c08000040, pc:0x40080000, tb_code:0x7f3c08000100
		l.descriptor, l.hostCode = hexAfter(rest, "tb:0x"), hexAfter(rest, "tb_code:0x")
	case "Taking": // Taking exception 4 [Data Abort] on CPU 0
		l.raisePending()
		l.pending = armException(rest)
	case "...with": // ...with ELR 0x40080010
		if l.pending != nil && bytes.HasPrefix(rest, []byte("ELR ")) {
			l.pending.address, l.pending.hasAddress = hexAfter(rest, "0x"), true
		}
	case "riscv_cpu_do_interrupt:": // riscv_cpu_do_interrupt: hart:0, async:0, cause:0000000000000005, epc:0x0000000080200010, ...
		l.raise(exception{address: hexAfter(rest, "epc:0x"), hasAddress: true, synchronous: hexAfter(rest, "async:") == 0})
	case "CPU": // CPU Reset (CPU 0)
		l.raisePending()
		l.raise(exception{})
	default: // 0x08000104:  f000 f802  bl       #0x800010c
		if bytes.HasPrefix(word, []byte("0x")) && bytes.HasSuffix(word, []byte(":")) {
			l.listing.add(hexAfter(word, "0x"), bytes.Fields(rest))
		}
	}
}

func (l *Log) block(name uint64, line []byte) *block {
	b := l.blocks[name]
	if b == nil {
		l.fail(fmt.Errorf("QEMU's log names a block that it never listed: %.100q", line))
		return new(block)
	}
	return b
}

func (l *Log) addTranslated() {
	from := l.listing
	if from.count == 0 {
		l.fail(errors.New("this QEMU cannot list the guest's instructions; use one that was built with Capstone, as distributions' are"))
	}
	b := &block{Block: l.record.Block(from.start, from.opcode, from.count).Before(from.last + 1), start: from.start, last: from.last, wait: from.wait}
	l.blocks[l.descriptor], l.blocks[l.hostCode] = b, b
	l.listing, l.descriptor = listing{}, 0
}

func (l *Log) raisePending() {
	if l.pending != nil {
		l.raise(*l.pending)
		l.pending = nil
	}
}

func (l *Log) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// add takes an instruction's address, and its opcode and text.
func (s *listing) add(address uint64, fields [][]byte) {
	if len(fields) < 2 {
		return
	}
	opcode := uint32(hexAfter(fields[0], ""))
	mnemonic := fields[1]
	if second, err := strconv.ParseUint(string(mnemonic), 16, 16); err == nil && len(mnemonic) == 4 && len(fields) > 2 {
		opcode, mnemonic = opcode|uint32(second)<<16, fields[2] // the second halfword of Thumb
	}
	if s.count == 0 {
		s.start, s.opcode = address, opcode
	}
	s.last = address
	s.count++
	if s.wait == 0 && (bytes.HasPrefix(mnemonic, []byte("wf")) || string(mnemonic) == "ebreak") {
		s.wait = address
	}
}

// armException classifies by the names in QEMU's target/arm.
func armException(text []byte) *exception {
	_, name, _ := bytes.Cut(text, []byte("["))
	name, _, _ = bytes.Cut(name, []byte("]"))
	switch string(name) {
	case "IRQ", "FIQ", "Virtual IRQ", "Virtual FIQ":
		return &exception{}
	case "QEMU v7M exception exit":
		return &exception{synchronous: true, endsBlock: true, isReturn: true}
	case "Undefined Instruction", "SVC", "Prefetch Abort", "Breakpoint", "Hypervisor Call", "Secure Monitor Call", "Semihosting call":
		return &exception{synchronous: true, endsBlock: true}
	default:
		return &exception{synchronous: true}
	}
}

// hexAfter returns the hexadecimal number that follows label, or 0.
func hexAfter(text []byte, label string) (n uint64) {
	_, digits, _ := bytes.Cut(text, []byte(label))
	for _, c := range digits {
		switch {
		case '0' <= c && c <= '9':
			n = n<<4 | uint64(c-'0')
		case 'a' <= c && c <= 'f':
			n = n<<4 | uint64(c-'a'+10)
		default:
			return n
		}
	}
	return n
}
