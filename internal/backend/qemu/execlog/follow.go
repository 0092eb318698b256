// Package execlog learns from the debug log of a stock QEMU which instructions
// a guest executed, and which way its branches went.
//
// QEMU runs translated blocks. While it is stepped, it logs each block as it
// enters it: that is exact, and slow. Once it may chain blocks, it logs only
// its returns to the main loop. Every block starts there the first time, and
// returns there the first time that it leaves by each direct exit, so this shows
// nearly as much at no cost. It does not show a later jump to another page or
// through a register, nor where in a block a Cortex-M faulted. Those are
// recorded as doubts, never as hits.
package execlog

import (
	"debug/elf"

	"github.com/voln-vp/voln-vp/internal/coverage/object"
	"github.com/voln-vp/voln-vp/internal/isa"
)

// block is one translation.
type block struct {
	object.Block
	start, last uint64 // the addresses of its first and last instructions
	wait        uint64 // that of the first one that can leave it with nothing logged, or 0
	finished    bool   // it has run to its end
	// alias is how far from start it was last entered. QEMU shares a block among all mappings of its memory.
	alias uint64
}

// exception is a trap, an interrupt, or anything else that ends a block with no exit logged.
type exception struct {
	address     uint64 // of the faulting instruction, or of the next to run
	hasAddress  bool
	synchronous bool
	endsBlock   bool // only a block's last instruction raises it
	isReturn    bool // Cortex-M's return from a handler
}

// follower keeps track of where the one CPU is.
type follower struct {
	record   *object.Record
	pageSize uint64 // QEMU chains blocks only within a page

	running  *block // entered last; others may have followed it, unless it is stepped
	stepped  bool   // running's entry was logged as a step
	unlogged int    // blocks that ran without a step

	// left ended last, and whatever runs next is where it went. For a stepped
	// block that holds only if the next one is stepped too.
	left        *block
	leftStepped bool
	next        uint64
	hasNext     bool
}

func newFollower(program *object.Program) follower {
	f := follower{record: program.NewRecord(), pageSize: 4096}
	if program.Machine() == elf.EM_ARM {
		f.pageSize = 1024
	}
	return f
}

// enter is the main loop starting a block.
func (f *follower) enter(b *block, address uint64) {
	if f.running != nil {
		f.raise(exception{address: address, hasAddress: true})
	}
	f.arrive(address)
	b.alias = address - b.start
	f.running, f.stepped = b, false
}

// step is any entry to a block while QEMU is stepped.
func (f *follower) step(b *block, address uint64) {
	if f.running != nil && f.stepped {
		f.finish(f.running)
		f.went(f.running, address)
	} else if f.left != nil && f.hasNext {
		f.went(f.left, f.next)
	}
	b.alias = address - b.start
	f.running, f.stepped, f.left, f.hasNext = b, true, nil, false
}

func (f *follower) went(b *block, address uint64) { f.record.Left(b.Block, address-b.alias) }

// arrive notes the address at which the CPU stands in the main loop.
func (f *follower) arrive(address uint64) {
	switch {
	case f.left == nil || f.hasNext:
	case f.leftStepped:
		f.next, f.hasNext = address, true
	default:
		f.went(f.left, address)
		f.left = nil
	}
}

// exit is a return to the main loop: from the end of b, or before it began.
// After a jump whose target QEMU had to look up, b is nil.
func (f *follower) exit(b *block, began bool) {
	f.forgetLeft()
	first := f.running
	f.running = nil
	if first != nil && (b != first || began) {
		isNew := !first.finished
		f.finish(first)
		if f.stepped {
			f.left, f.leftStepped = first, true
			return
		}
		// The first such block may have been translated before chaining was allowed.
		if f.unlogged++; isNew && b != first && f.unlogged > 1 {
			f.leftPage(first)
		}
	}
	if b != nil && began {
		f.finish(b)
		f.left, f.leftStepped = b, false
	}
}

// leftPage credits the branch of a new block that left by no direct exit.
func (f *follower) leftPage(b *block) {
	if taken, notTaken := f.unchained(b); taken && !notTaken {
		f.record.Went(b.Block, object.Taken)
	} else if notTaken && !taken {
		f.record.Went(b.Block, object.NotTaken)
	}
}

// unchained reports which outcomes of a block's branch have no direct exit.
func (f *follower) unchained(b *block) (taken, notTaken bool) {
	branch, ok := b.Branch()
	if !ok {
		return false, false
	}
	return f.leavesUnseen(b, branch)
}

// leavesUnseen reports whether a block's last instruction can jump, or go on to the next, by no direct exit.
func (f *follower) leavesUnseen(b *block, last isa.Instruction) (jumps, goesOn bool) {
	page := b.start / f.pageSize
	jumps = last.Flow != isa.Next && (!last.IsDirect() || last.Target/f.pageSize != page)
	goesOn = (last.Flow == isa.Next || last.Conditional) && last.End()/f.pageSize != page
	return jumps, goesOn
}

func (f *follower) finish(b *block) {
	if b.finished {
		return
	}
	b.finished = true
	f.record.Ran(b.Block)
	if taken, notTaken := f.unchained(b); !f.stepped {
		f.doubt(b, taken, notTaken)
	}
}

func (f *follower) doubt(b *block, taken, notTaken bool) {
	if taken {
		f.record.MayHaveGone(b.Block, object.Taken)
	}
	if notTaken {
		f.record.MayHaveGone(b.Block, object.NotTaken)
	}
}

// forgetLeft gives up on learning where a block went.
func (f *follower) forgetLeft() {
	if f.left != nil {
		f.doubt(f.left, true, true)
	}
	f.left, f.hasNext = nil, false
}

// doubtRest is for a block that was left early. It is chained now, so if it
// has no direct exit, it can run to its end later with nothing logged.
func (f *follower) doubtRest(b *block) {
	last, ok := b.Last()
	if !ok || f.stepped {
		return
	}
	if jumps, goesOn := f.leavesUnseen(b, last); jumps || goesOn {
		f.record.MayHaveRun(b.Block)
	}
}

func (f *follower) raise(e exception) {
	if e.hasAddress && f.running == nil {
		f.arrive(e.address)
	} else if !f.hasNext {
		f.forgetLeft()
	}
	b := f.running
	if b == nil {
		return
	}
	f.running = nil
	asleep := b.wait != 0 && !e.synchronous
	switch e.address -= b.alias; {
	case e.hasAddress && b.start <= e.address && e.address <= b.last:
		if e.synchronous {
			e.address++ // The instruction that faults is the last to count.
		}
		f.record.Ran(b.Before(e.address))
		f.doubtRest(b)
	case e.hasAddress, e.endsBlock, asleep && b.wait == b.last, b.start == b.last:
		f.finish(b)
		if e.isReturn && f.stepped {
			f.record.Went(b.Block, object.Taken)
		}
	case asleep: // On RISC-V that does not end a block.
		f.record.Ran(b.Before(b.wait + 1))
	default:
		f.record.Ran(b.Before(b.start + 1))
		f.record.MayHaveRun(b.Block)
	}
}
