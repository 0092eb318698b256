package machine

import (
	"context"
	"time"

	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/trace"
)

// WaveformFile is where, in Place.Dir, a machine leaves the signals that moved once it is closed.
const WaveformFile = "signals.vcd"

// Wiring is what a scenario connects to the board.
type Wiring struct {
	Parts []Part
	Wires []Wire
}

// Part is a sensor or another part on a bus.
type Part struct {
	Name, Kind, Bus, Address string
	Origin                   result.Position `json:"-"` // for errors
}

// Wire joins two pins.
type Wire struct {
	From, To string
	Origin   result.Position `json:"-"` // for errors
}

// Header is what a scenario can reach on a board, beside the console.
type Header struct {
	Signals trace.Catalogue
	Ports   []string // UARTs
}

// Signaller is a machine with device models behind its pins.
type Signaller interface {
	// Signals returns nil if the board has no such models.
	Signals() Signals
}

// Signals drives and observes a machine's Header, whose catalogue numbers the
// signals. Its methods are called between runs. What is pending is part of the
// state that a Saver keeps, and outlasts a reset.
type Signals interface {
	// Inject sets a signal at a guest time, or now if that has come.
	Inject(ctx context.Context, at time.Duration, signal int, v trace.Value) error
	// Replay starts playing a file that has been checked and will not change.
	// For into, see trace.NewReader.
	Replay(ctx context.Context, path, into string) error
	// Watch starts a new Observation of a signal, in place of any other.
	// When the condition is met, and again when it breaks, a Flip event follows.
	Watch(ctx context.Context, signal int, c trace.Condition) error
	// Observation returns what has been seen since Watch, with an error too if it can.
	Observation(ctx context.Context) (Observation, error)
	// Unwatch ends the observation.
	Unwatch()
	// Write queues input for one of the header's UARTs.
	Write(ctx context.Context, port string, input []byte) error
	// SetFraming sets the scenario's end of a UART's line, which starts as 115200 8N1.
	SetFraming(port string, f Framing)
}

// Framing is how one end of a serial line sends and expects characters.
type Framing struct {
	Baud     float64
	Bits     int
	Parity   byte // N, O, E, M or S
	StopBits int
}

// Observation is what a watched signal did. Its times are exact, however late the guest stopped.
type Observation struct {
	// Met is when the condition first held, and Broke when it then ceased to. Either may be Forever.
	Met, Broke time.Duration
	// Changes starts with the value at the start. If there were many, it holds
	// the first and the last few, and Omitted counts those between.
	Changes []result.SignalChange
	Omitted int
	// Why explains a signal that now has no value, or a pin that nothing drives.
	Why string
}
