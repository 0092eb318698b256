package object

import (
	"fmt"

	"github.com/voln-vp/voln-vp/internal/coverage"
)

// An image that copies itself elsewhere runs code that matches at none of its
// addresses. That code is not counted, since another program may hold the same
// library. But it is recognised, so that the report can say why lines are missed.

// Block is Program.Block for a block that an emulator ran, and remembers one that is not the program's.
func (r *Record) Block(start uint64, opcode uint32, count int) Block {
	const mostRemembered = 1 << 16
	b := r.program.Block(start, opcode, count)
	if b.Len() == 0 && len(r.others) < mostRemembered {
		r.others[start] = opcode
	}
	return b
}

// noteMove names the offset, if there is one, at which nearly all other code that ran looks like the program's.
func (r *Record) noteMove(set *coverage.Set) {
	const fewest = 4
	if len(r.others) < fewest {
		return
	}
	offset, code := r.likeliestOffset(), r.program.code
	var alike, within int
	for start, opcode := range r.others {
		if at := start - offset; code[0].Address <= at && at < code[len(code)-1].End() {
			within++
			if _, found := r.program.blockAt(at, 0, opcode); found {
				alike++
			}
		}
	}
	if alike >= fewest && alike >= within*9/10 {
		set.Note(fmt.Sprintf("Code like the image's ran %+#x from where it was linked. If the image moved itself, what it did there counts as missed; link it for that address.", int64(offset)))
	}
}

// likeliestOffset lets each other block vote for the places where the program has its opcode, if those are few.
func (r *Record) likeliestOffset() (best uint64) {
	const mostPlaces = 16
	places := map[uint32][]uint64{}
	for _, in := range r.program.code {
		if len(places[in.Bits]) <= mostPlaces {
			places[in.Bits] = append(places[in.Bits], in.Address)
		}
	}
	votes := map[uint64]int{}
	for start, opcode := range r.others {
		at := places[opcode]
		if at == nil {
			at = places[opcode&0xffff] // It may be a short instruction.
		}
		for i := 0; i < len(at) && len(at) <= mostPlaces; i++ {
			votes[start-at[i]]++
		}
	}
	for offset, n := range votes {
		if n > votes[best] || n == votes[best] && offset < best {
			best = offset
		}
	}
	return best
}
