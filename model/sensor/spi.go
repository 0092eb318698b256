package sensor

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// An SPITarget is a part's side of an SPI bus.
type SPITarget interface {
	Part
	// Takes reports whether the part works in a mode, which is 2 x CPOL + CPHA.
	Takes(mode int) bool
	// Select begins a transfer: the chip select has fallen.
	Select()
	// Shift is one clock. The part gets a bit and may drive one back.
	Shift(in bool) (out, driven bool)
}

// MaxSelects is how many chip selects an [SPIBus] can tell apart.
const MaxSelects = 64

// An SPIBus routes a controller's frames to the selected parts, and applies their faults.
// Chip selects are numbered by whoever owns the bus, and sets of them are bit masks.
type SPIBus struct {
	targets []spiSlot
	state   struct {
		asserted  uint64
		listening uint64 // asserted, and its part has followed the transfer so far
	}
}

type spiSlot struct {
	SPITarget
	line uint64
}

// NewSPIBus returns a bus with nothing on it.
func NewSPIBus(env *model.Env) *SPIBus {
	b := &SPIBus{}
	env.Persist(&b.state)
	return b
}

// Attach puts a part on the bus.
func (b *SPIBus) Attach(part Part, chipSelect int) error {
	target, ok := part.(SPITarget)
	if !ok {
		return fmt.Errorf("%s has no SPI interface; attach it to an I2C bus", part.Kind())
	}
	if chipSelect < 0 || chipSelect >= MaxSelects {
		return fmt.Errorf("there is no chip select %d", chipSelect)
	}
	for _, other := range b.targets {
		if other.line == 1<<chipSelect {
			return fmt.Errorf("that chip select is taken by the %s on this bus", other.Kind())
		}
	}
	b.targets = append(b.targets, spiSlot{target, 1 << chipSelect})
	return nil
}

// Select says which chip selects are asserted.
func (b *SPIBus) Select(asserted uint64) {
	fell := asserted &^ b.state.asserted
	b.state.asserted = asserted
	b.state.listening &= asserted
	for _, t := range b.targets {
		if fell&t.line != 0 && t.Fault() == NoFault {
			b.state.listening |= t.line
			t.Select()
		}
	}
}

// Exchange shifts a frame of the given length, most significant bit first. It returns what
// came back, and which of those bits a part drove. Where two parts disagree, low wins.
func (b *SPIBus) Exchange(mode, bits int, out uint32) (in, driven uint32) {
	var low uint32
	for _, t := range b.targets {
		if t.Fault() == Absent || !t.Takes(mode) {
			b.state.listening &^= t.line
		}
		if b.state.listening&t.line == 0 {
			continue
		}
		for bit := uint32(1) << (bits - 1); bit != 0; bit >>= 1 {
			high, drives := t.Shift(out&bit != 0)
			driven |= model.Flag(drives, bit)
			low |= model.Flag(drives && !high, bit)
		}
	}
	return driven &^ low, driven
}

// risingEdge is the pair of modes in which data is sampled on the clock's rising edge.
func risingEdge(mode int) bool { return mode == 0 || mode == 3 }

// loopback returns each bit as it arrives, like a jumper from MOSI to MISO behind a select.
type loopback struct{ *chip }

func newLoopback(env *model.Env, kind string) Part { return loopback{newChip(env, kind)} }

func (loopback) Takes(int) bool                   { return true }
func (loopback) Select()                          {}
func (loopback) Shift(in bool) (out, driven bool) { return in, true }
