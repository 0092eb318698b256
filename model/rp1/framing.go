package rp1

import (
	"fmt"
	"math"
)

// baudTolerance is by how much the two ends' rates may differ. A receiver samples the stop bit
// after nine and a half bits, and may by then be off by seven sixteenths of one.
const baudTolerance = 7.0 / 16 / 9.5

// Framing is how one end of a serial line sends and expects characters.
type Framing struct {
	Baud     float64
	Bits     int
	Parity   byte // N, O, E, M or S
	StopBits int
}

// Suits reports whether a receiver can read what is sent in this way. It looks at only one stop bit.
func (f Framing) Suits(receiver Framing) bool {
	return math.Abs(receiver.Baud/f.Baud-1) <= baudTolerance && f.Bits == receiver.Bits && f.Parity == receiver.Parity
}

// String is in the usual form: 115200 8N1.
func (f Framing) String() string {
	return fmt.Sprintf("%.0f %d%c%d", f.Baud, f.Bits, f.Parity, f.StopBits)
}
