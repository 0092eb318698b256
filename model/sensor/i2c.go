package sensor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/model"
)

// An I2CTarget is a part's side of an I2C bus.
type I2CTarget interface {
	Part
	// Addresses lists the 7-bit addresses that the part can be strapped to, and says how
	// many consecutive ones it answers from there.
	Addresses() (choices []uint8, span uint8)
	// Start begins a transfer to the part's block-th address, and may refuse it.
	Start(block uint8, read bool) (ack bool)
	// Receive takes a byte from the controller.
	Receive(b byte)
	// Send gives the controller a byte.
	Send() byte
	// Stop ends the transfer. A repeated start comes without it.
	Stop()
}

// An I2CBus routes a controller's transfers to parts, and applies their faults.
type I2CBus struct {
	targets []i2cSlot
	current uint8 // the address that was acknowledged; none is 0, which no part has
}

type i2cSlot struct {
	I2CTarget
	first, span uint8
}

// NewI2CBus returns a bus with nothing on it.
func NewI2CBus(env *model.Env) *I2CBus {
	b := &I2CBus{}
	env.Keep(&b.current)
	return b
}

// Attach puts a part on the bus.
func (b *I2CBus) Attach(part Part, address uint8) error {
	target, ok := part.(I2CTarget)
	if !ok {
		return fmt.Errorf("%s has no I2C interface; attach it to an SPI bus", part.Kind())
	}
	choices, span := target.Addresses()
	if !slices.Contains(choices, address) {
		var names []string
		for _, choice := range choices {
			names = append(names, fmt.Sprintf("%#02x", choice))
		}
		return fmt.Errorf("%s cannot have address %#02x; it takes %s", part.Kind(), address, strings.Join(names, " or "))
	}
	for block := range span {
		if other, taken := b.find(address + block); taken {
			return fmt.Errorf("address %#02x is taken by the %s on this bus", address+block, other.Kind())
		}
	}
	b.targets = append(b.targets, i2cSlot{target, address, span})
	return nil
}

func (b *I2CBus) find(address uint8) (i2cSlot, bool) {
	for _, t := range b.targets {
		if address-t.first < t.span {
			return t, true
		}
	}
	return i2cSlot{}, false
}

// addressed returns the part in the present transfer. One that has dropped off the bus has
// lost the transfer for good.
func (b *I2CBus) addressed() (I2CTarget, bool) {
	t, ok := b.find(b.current)
	if !ok || t.Fault() == Absent {
		b.current = 0
		return nil, false
	}
	return t.I2CTarget, true
}

// Start sends a start condition and an address, and reports whether a part acknowledged it.
func (b *I2CBus) Start(address uint8, read bool) (ack bool) {
	b.current = 0
	if t, ok := b.find(address); ok && t.Fault() == NoFault && t.Start(address-t.first, read) {
		b.current = address
	}
	return b.current != 0
}

// Write sends a byte, and reports whether it was acknowledged.
func (b *I2CBus) Write(data byte) (ack bool) {
	t, ok := b.addressed()
	if ok {
		t.Receive(data)
	}
	return ok
}

// Read fetches a byte. With nobody sending, the bus's pull-up gives all ones.
func (b *I2CBus) Read() byte {
	if t, ok := b.addressed(); ok {
		return t.Send()
	}
	return 0xff
}

// Stop sends a stop condition.
func (b *I2CBus) Stop() {
	if t, ok := b.addressed(); ok {
		t.Stop()
	}
	b.current = 0
}
