// Package sensor models the parts that hang on a board's I2C and SPI buses.
//
// A test gives a part the values that it measures, by name and in SI units, and the guest's
// driver reads them back through the part's registers. Parts have a power supply of their
// own: they keep their state when the board is reset.
package sensor

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// A Part is a chip on a bus. It is also an [I2CTarget], an [SPITarget], or both.
type Part interface {
	Source
	// Kind is the part's name in the catalogue.
	Kind() string
	// Fault is the way in which the part misbehaves at present.
	Fault() Fault
	// SetFault starts a fault, or with [NoFault] ends it.
	SetFault(Fault)
}

// A Fault is a way for a part to misbehave on its bus. The part keeps its state meanwhile.
type Fault uint8

const (
	// NoFault is a healthy part.
	NoFault Fault = iota
	// Nack refuses its I2C address or ignores its chip select, from the next transfer on.
	Nack
	// Absent drops off the bus at once, even in the middle of a transfer.
	Absent
)

var faultNames = [...]string{NoFault: "none", Nack: "nack", Absent: "absent"}

func (f Fault) String() string {
	if int(f) < len(faultNames) {
		return faultNames[f]
	}
	return fmt.Sprintf("fault %d", uint8(f))
}

// chip is what all parts have in common.
type chip struct {
	*Values
	kind  string
	fault Fault
}

func newChip(env *model.Env, kind string, quantities ...Quantity) *chip {
	c := &chip{Values: NewValues(env, quantities...), kind: kind}
	env.Persist(&c.fault)
	return c
}

// Kind implements [Part].
func (c *chip) Kind() string { return c.kind }

// Fault implements [Part].
func (c *chip) Fault() Fault { return c.fault }

// SetFault implements [Part].
func (c *chip) SetFault(f Fault) { c.fault = f }
