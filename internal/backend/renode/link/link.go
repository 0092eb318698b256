// Package link carries calls between voln-vp and the C# inside Renode.
//
// The two share one message slot in memory and take turns to fill it, so a
// call costs no system call while both are awake. A side that waits long sleeps
// on a pipe, which also tells it when the other has died. Whoever is waiting for
// an answer serves the other's calls, to any depth.
package link

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Capacity is the most data that a message holds.
const Capacity = 1 << 20

// Size is the size of the shared file.
const Size = int64(unsafe.Sizeof(slot{}))

// ErrClosed says that the other side has gone.
var ErrClosed = errors.New("the link to Renode is closed")

// Refusal is the text of a Fail.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Handler answers a call. Its error goes to the caller as a Fail.
type Handler func(call Message) (Message, error)

// side numbers the ends of a link. Renode has the first turn.
type side uint32

const (
	renodeSide side = iota
	goSide
)

// slot is the layout of the shared memory. All but the data shares a cache line.
type slot struct {
	turn                   atomic.Uint32
	goAsleep, renodeAsleep atomic.Uint32
	interrupted            atomic.Uint32
	op                     Op
	length                 uint32
	words                  [5]uint64
	data                   [Capacity]byte
}

// Link is one end. It is not safe for concurrent use.
type Link struct {
	memory             []byte
	slot               *slot
	side               side
	asleep, peerAsleep *atomic.Uint32
	bellIn             io.Reader
	bellOut            io.Writer
	rings              [64]byte
	sleepsOwed         int
	closed             bool
}

// New maps a shared file of [Size] zeros, which the caller may then close.
func New(shared *os.File, bellIn io.Reader, bellOut io.Writer) (*Link, error) {
	if info, err := shared.Stat(); err != nil || info.Size() != Size {
		return nil, fmt.Errorf("%s is not the memory of this version's bridge; run `voln-vp board render` again", shared.Name())
	}
	memory, err := unix.Mmap(int(shared.Fd()), 0, int(Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", shared.Name(), err)
	}
	s := (*slot)(unsafe.Pointer(&memory[0]))
	return &Link{
		memory: memory, slot: s, side: goSide, asleep: &s.goAsleep, peerAsleep: &s.renodeAsleep,
		bellIn: bellIn, bellOut: bellOut,
	}, nil
}

// Close unmaps the memory. Nothing may be using the link.
func (l *Link) Close() error {
	l.closed = true
	return unix.Munmap(l.memory)
}

// Interrupt asks Renode to end this Run and every later one. It alone may be called during a call.
func (l *Link) Interrupt() { l.slot.interrupted.Store(1) }

// Accept waits for the other side's first call.
func (l *Link) Accept() (Message, error) { return l.receive() }

// Call sends a call, and serves the other side's calls until its answer comes.
func (l *Link) Call(call Message, serve Handler) (Message, error) {
	for out := call; ; {
		in, err := l.exchange(out)
		switch {
		case err != nil:
			return Message{}, err
		case in.Op == Return:
			return in, nil
		case in.Op == Fail:
			return Message{}, Refusal(in.Data)
		}
		out = answer(in, serve)
	}
}

// Serve answers calls until the other side has gone.
func (l *Link) Serve(serve Handler) {
	for call, err := l.Accept(); err == nil; {
		call, err = l.exchange(answer(call, serve))
	}
}

func answer(call Message, serve Handler) Message {
	out, err := serve(call)
	if err != nil {
		return Message{Op: Fail, Data: []byte(err.Error())}
	}
	return out
}

func (l *Link) exchange(m Message) (Message, error) {
	if l.closed {
		return Message{}, ErrClosed
	}
	s := l.slot
	s.op, s.length, s.words = m.Op, uint32(copy(s.data[:], m.Data)), [...]uint64{m.A, m.B, m.C, m.D, m.E}
	s.turn.Store(uint32(l.side ^ 1))
	if l.peerAsleep.Swap(0) != 0 {
		_, _ = l.bellOut.Write(l.rings[:1]) // If the other side has gone, the wait finds out.
	}
	return l.receive()
}

func (l *Link) receive() (Message, error) {
	if !l.spin() && !l.sleep() {
		l.closed = true
		return Message{}, ErrClosed
	}
	s := l.slot
	w := &s.words
	return Message{Op: s.op, A: w[0], B: w[1], C: w[2], D: w[3], E: w[4], Data: s.data[:min(s.length, Capacity)]}, nil
}

func (l *Link) ourTurn() bool { return l.slot.turn.Load() == uint32(l.side) }

// spin waits briefly, since most answers take far less time than a sleep.
// Yielding lets the other side run when it shares our core. When a yield feeds
// some other process instead, sleeping is quicker, as a sleeper is woken first.
func (l *Link) spin() bool {
	const (
		spins     = 2000
		yieldTime = 50 * time.Microsecond
		slowYield = time.Millisecond
		penalty   = 500
	)
	for range spins {
		if l.ourTurn() {
			return true
		}
	}
	if l.sleepsOwed > 0 {
		l.sleepsOwed--
		return false
	}
	var waited time.Duration
	for start := time.Now(); !l.ourTurn() && waited < yieldTime; waited = time.Since(start) {
		yield()
	}
	if waited > slowYield {
		l.sleepsOwed = penalty
	}
	return l.ourTurn()
}

// sleep reports false if the other side has gone. A bell that was rung for an
// earlier sleep only makes it look again.
func (l *Link) sleep() bool {
	defer l.asleep.Store(0)
	for {
		// This must be seen before we look at the turn. Under the race detector, a
		// Store to memory outside Go's heap is no fence, but a Swap is.
		l.asleep.Swap(1)
		if l.ourTurn() {
			return true
		}
		if _, err := l.bellIn.Read(l.rings[:]); err != nil {
			return false
		}
	}
}
