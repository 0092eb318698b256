// Package machine is the interface between scenarios and emulators. A backend
// starts a machine and moves bytes; it judges nothing.
package machine

import (
	"context"
	"math"
	"time"
)

// Forever is a guest time that no run reaches.
const Forever = time.Duration(math.MaxInt64)

// Machine is one started board. Only Write may be called while Run is in progress.
type Machine interface {
	// Run lets the guest execute, and reports what happens in order, until
	// observe returns true, guest time reaches until, or the guest has ended.
	// A machine with a clock of its own stands still outside Run, exactly at
	// the deciding event; one that cannot keeps later events for the next call.
	// An error is the emulator's failure or ctx's cause, never the guest's doing.
	Run(ctx context.Context, until time.Duration, observe Observer) error
	// Drain reports, as Run would, what the guest has done but Run has not yet
	// reported. The guest need not be able to go on afterwards.
	Drain(ctx context.Context, observe Observer) error
	// Now returns the guest time. It does not restart at a reset.
	Now() time.Duration
	// Write queues console input, which Run feeds at a pace that the UART can take.
	Write(input []byte)
	// Reset resets the board and loads its images again. It causes no Reset
	// event; what the guest did before it goes to observe.
	Reset(ctx context.Context, observe Observer) error
	// Close ends the machine, and leaves no process of its own behind.
	Close() error
}

// Observer is told of each event, and returns true to end the Run.
// It may not call the machine, nor keep the event's Data.
type Observer func(Event) (stop bool)

// EventKind tells events apart.
type EventKind int

// The kinds of event.
const (
	Output     EventKind = iota + 1 // the guest wrote Data to its console
	Reset                           // the guest reset the board, which starts again at the next Run
	Exit                            // the guest powered off or exited with Code; nothing follows
	Abort                           // the CPU cannot go on, for Reason; nothing follows
	Unmodelled                      // the guest made an Access that no model supports, and goes on
	Flip                            // the Observation of a watched signal has news
	PortOutput                      // the guest sent Data on the UART named Port; unreadably, if there is a Reason
)

// Event is something that the guest did.
type Event struct {
	Kind   EventKind
	At     time.Duration // guest time
	Data   []byte
	Code   int
	Reason string
	Port   string
	Access *Access
}

// Access is a read or a write of something that is not modelled.
type Access struct {
	// Place names the register or address. Accesses to one place are summarised together.
	Place string
	// Address is physical, and is known only if Located.
	Address uint64
	Located bool
	Write   bool
	PC      uint64
	Reason  string
}

// Ability is a set of things that only some machines can do.
type Ability uint

// The abilities, each with the interface that a Machine then meets.
const (
	ReadsMemory        Ability = 1 << iota // MemoryReader
	CountsInstructions                     // InstructionCounter
	SavesState                             // Saver
	HasSignals                             // Signaller
	TripsWire                              // reports accesses to what is not modelled
)

// MemoryReader reads the guest's memory.
type MemoryReader interface {
	// Read32 reads a word as the first CPU sees it: through its MMU where that
	// is on and maps the address, and else at the physical address.
	Read32(ctx context.Context, address uint64) (uint32, error)
}

// Locator tells where a guest that hangs has got to.
type Locator interface {
	// ProgramCounter returns that of the first CPU, if it can be read.
	ProgramCounter(ctx context.Context) (address uint64, known bool)
}

// Count is a number that is known to lie between two bounds.
type Count struct{ Least, Most uint64 }

// InstructionCounter counts what all CPUs have executed.
type InstructionCounter interface {
	// Instructions returns the count at the point where the last Run ended.
	// A machine that stops exactly gives equal bounds.
	Instructions(ctx context.Context) (Count, error)
}

// Saver keeps a machine's whole state, so that others can start from it.
type Saver interface {
	// Save writes the state, with guest time and queued input, into the empty
	// directory dir. What the guest did before it came to rest goes to observe.
	// The machine can go on afterwards, also if the error is errors.ErrUnsupported.
	Save(ctx context.Context, dir string, observe Observer) error
}
