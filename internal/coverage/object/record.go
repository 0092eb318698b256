package object

import "maps"

// Outcome is a way in which a conditional branch can go.
type Outcome uint8

// The outcomes.
const (
	Taken    = Outcome(taken)
	NotTaken = Outcome(notTaken)
)

// marks is what is known of one instruction.
type marks uint8

const (
	ran marks = 1 << iota
	taken
	notTaken
	doubtShift = iota // moves a mark to where it means "perhaps, unseen"
)

// Record is what has been seen of a program's execution.
type Record struct {
	program *Program
	marks   []marks           // for each instruction
	others  map[uint64]uint32 // the first opcode of each block that was not the program's, by its address
}

// NewRecord returns a record in which nothing has run.
func (p *Program) NewRecord() *Record {
	return &Record{p, make([]marks, len(p.code)), map[uint64]uint32{}}
}

// Program returns what the record is of.
func (r *Record) Program() *Program { return r.program }

// Merge adds a record of the same program.
func (r *Record) Merge(other *Record) {
	for i, m := range other.marks {
		r.marks[i] |= m
	}
	maps.Copy(r.others, other.others)
}

// Ran records that every instruction of a block was executed.
func (r *Record) Ran(b Block) { r.mark(b, ran) }

// MayHaveRun records a block of which the emulator did not say how far it got.
// It counts for nothing, but the report tells of it.
func (r *Record) MayHaveRun(b Block) { r.mark(b, ran<<doubtShift) }

func (r *Record) mark(b Block, m marks) {
	for i := b.from; i < b.to; i++ {
		r.marks[i] |= m
	}
}

// Left records that the very next instruction after a block was at next.
func (r *Record) Left(b Block, next uint64) {
	switch branch, ok := b.Branch(); {
	case !ok:
	case next == branch.End():
		r.Went(b, NotTaken)
	case next == branch.Target || !branch.IsDirect() && next != branch.Address:
		r.Went(b, Taken)
	}
}

// Went records an outcome of the branch that ends a block, if one does.
func (r *Record) Went(b Block, outcome Outcome) { r.markBranch(b, marks(outcome)) }

// MayHaveGone is MayHaveRun for an outcome.
func (r *Record) MayHaveGone(b Block, outcome Outcome) { r.markBranch(b, marks(outcome)<<doubtShift) }

func (r *Record) markBranch(b Block, m marks) {
	if _, ok := b.Branch(); ok {
		r.marks[b.to-1] |= m
	}
}
