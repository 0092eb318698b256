package rp1

import (
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/designware"
	"github.com/voln-vp/voln-vp/model/sensor"
)

// i2cBus joins a controller to its parts, through whichever pins the guest gives it.
type i2cBus struct {
	controller *designware.I2C
	port       port
	parts      *sensor.I2CBus
	busy       bool
}

func newI2CBus(env *model.Env, port port, clock *clockSlot, irq model.Wire) *i2cBus {
	b := &i2cBus{port: port, parts: sensor.NewI2CBus(env)}
	b.controller = designware.NewI2C(env, clock.rate, b, irq)
	env.Keep(&b.busy)
	return b
}

// output leaves an idle line to its pull-up.
func (b *i2cBus) output(int) (value Pad, enabled bool) {
	if b.busy {
		return Pad{Level: Traffic}, true
	}
	return driven(false), false
}

// pins returns those that carry a line both ways.
func (b *i2cBus) pins(role int) pinSet { return b.port.senders(role) & b.port.listeners(role) }

func (b *i2cBus) connected() bool { return b.pins(i2cSDA) != 0 && b.pins(i2cSCL) != 0 }

func (b *i2cBus) held(role int) bool {
	g, pins := b.port.gpio, b.pins(role)
	return pins != g.at(pins, Floating)|g.at(pins, Traffic)
}

func (b *i2cBus) Lines() designware.I2CLines {
	switch {
	case b.held(i2cSCL):
		return designware.ClockHeld
	case b.held(i2cSDA):
		return designware.DataHeld
	default:
		return designware.LinesFree
	}
}

func (b *i2cBus) SetBusy(busy bool) {
	b.busy = busy
	b.port.refresh()
}

func (b *i2cBus) Start(address uint8, read bool) bool {
	return b.connected() && b.parts.Start(address, read)
}

func (b *i2cBus) Write(data byte) bool { return b.connected() && b.parts.Write(data) }

func (b *i2cBus) Read() byte {
	if !b.connected() {
		return 0xff
	}
	return b.parts.Read()
}

func (b *i2cBus) Stop() {
	if b.connected() {
		b.parts.Stop()
	}
}

// spiBus joins a controller to its parts. A part's chip select is a pin, and it is selected
// while that pin is driven low, be it by the controller or as a GPIO.
type spiBus struct {
	controller *designware.SPI
	port       port
	clock      *clockSlot
	parts      *sensor.SPIBus
	outputs    designware.SPIOutputs
}

func newSPIBus(env *model.Env, port port, clock *clockSlot, irq model.Wire) *spiBus {
	b := &spiBus{port: port, clock: clock, parts: sensor.NewSPIBus(env)}
	b.controller = designware.NewSPI(env, clock.rate, b, irq)
	env.Keep(&b.outputs)
	return b
}

func (b *spiBus) output(role int) (value Pad, enabled bool) {
	switch {
	case role >= spiCE0:
		value = driven(b.outputs.Selected>>(role-spiCE0)&1 == 0)
	case role == spiMISO:
		return driven(false), false
	case b.outputs.Selected != 0:
		value = Pad{Level: Traffic}
	default:
		value = driven(role == spiSCLK && b.outputs.ClockIdle)
	}
	return value, b.clock.rate() > 0
}

func (b *spiBus) Drive(outputs designware.SPIOutputs) {
	if outputs != b.outputs {
		b.outputs = outputs
		b.port.refresh()
	}
}

func (b *spiBus) Exchange(mode, bits int, out uint32) uint32 {
	mosi := b.port.reached(spiMOSI)
	var in, answered uint32
	if b.port.reached(spiSCLK) != 0 {
		in, answered = b.parts.Exchange(mode, bits, model.Flag(mosi != 0, out))
	}
	miso := b.port.listeners(spiMISO)
	switch g := b.port.gpio; {
	case miso == 0:
		return 0
	case miso&mosi != 0:
		return out
	case g.at(miso, Floating) == 0:
		answered = 0 // something stronger than a part drives the line
	}
	return in&answered | model.Flag(b.port.gpio.input(miso.first()), ^answered)
}
