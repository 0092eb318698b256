package rp1

import "github.com/voln-vp/voln-vp/model"

// gpio is the path between the blocks and the pads: for each pin a function select, the
// overrides, the pad's own controls, and the events of its input (datasheet 3.1).
type gpio struct {
	env     *model.Env
	mux     *[Pins][functions]signal
	pins    [Pins]gpioPin
	banks   [len(bankSizes)]gpioBank
	edge    *model.Timer // for the next edge of a wave that matters to an event
	output  func(signal) (value Pad, enabled bool)
	changed func(moved pinSet) // called after every refresh

	// outside is the world beyond the pads, which a reset does not touch.
	outside struct {
		drives [Pins]Level
		nets   [Pins]pinSet // the pins that each is wired to
		pads   [Pins]Pad
		low    pinSet // the pads that are driven low
		waves  pinSet // the pads that are pulsing
	}
	events struct {
		level, fell, rose pinSet
	}
}

type gpioPin struct {
	ctrl, pad *model.Reg
	bank      *gpioBank
	bit       uint32 // in its bank's registers
}

// An override sits between a signal and where it goes.
type override uint32

const (
	pass override = iota
	invert
	forceLow
	forceHigh
)

func (o override) bit(value bool) bool {
	return o == forceHigh || o == pass && value || o == invert && !value
}

func (o override) pad(value Pad) Pad {
	switch o {
	case pass:
		return value
	case invert:
		return value.inverted()
	default:
		return driven(o == forceHigh)
	}
}

func (p *gpioPin) override(f model.Field) override { return override(p.ctrl.Field(f)) }

// signal returns what a pin's function select gives it to.
func (g *gpio) signal(pin int) signal {
	if f := g.pins[pin].ctrl.Field(ctrlFunction); f < functions {
		return g.mux[pin][f]
	}
	return signal{}
}

// fromFunction is what the pin's function asks of it, before the overrides.
func (g *gpio) fromFunction(pin int) (value Pad, enabled bool) {
	switch s := g.signal(pin); s.kind {
	case noBlock:
		return driven(false), false
	case rioBlock:
		p := &g.pins[pin]
		return driven(p.bank.out.Has(p.bit)), p.bank.oe.Has(p.bit)
	default:
		return g.output(s)
	}
}

// drive is what the chip puts on a pad.
func (g *gpio) drive(pin int) Pad {
	p := &g.pins[pin]
	if p.pad.Has(padOutputDisable) {
		return Pad{}
	}
	value, enabled := g.fromFunction(pin)
	if !p.override(ctrlOEOver).bit(enabled) {
		return Pad{}
	}
	return p.override(ctrlOutOver).pad(value)
}

// net adds to some pins all that are wired to them.
func (g *gpio) net(pins pinSet) pinSet {
	net := pins
	for pin := range pins.all {
		net |= g.outside.nets[pin]
	}
	return net
}

// refresh works out anew the pads and the events of some pins, and of those wired to them.
func (g *gpio) refresh(pins pinSet) {
	pins = g.net(pins)
	o := &g.outside
	var moved pinSet
	for pin := range pins.all {
		var pad Pad
		for other := range g.net(only(pin)).all {
			pad = pad.join(g.drive(other)).join(Pad{Level: o.drives[other]})
		}
		moved.put(pin, pad != o.pads[pin])
		o.pads[pin] = pad
		o.low.put(pin, pad.Level == Low)
		o.waves.put(pin, pad.Level == Pulsing)
	}
	g.sense(pins)
	g.changed(moved)
}

// input is the level that a pad's input buffer gives now.
func (g *gpio) input(pin int) bool {
	if !g.pins[pin].pad.Has(padInputEnable) {
		return false
	}
	switch g.outside.pads[pin].At(g.env.Now()) {
	case High, Traffic:
		return true
	case Floating:
		return g.pulled(pin)
	default:
		return false
	}
}

// pulled is the level of an undriven pin: by its own pull, or else by one that it is wired to.
func (g *gpio) pulled(pin int) bool {
	switch g.pins[pin].pad.Get() & padPulls {
	case padPullUp:
		return true
	case padPullDown:
		return false
	case padPulls:
		return g.events.level.has(pin) // both pulls make a bus keeper
	}
	for other := range g.outside.nets[pin].all {
		if g.pins[other].pad.Get()&padPulls == padPullUp {
			return true
		}
	}
	return false
}

// toFunction is a pin's input after its override.
func (g *gpio) toFunction(pin int) bool { return g.pins[pin].override(ctrlInOver).bit(g.input(pin)) }

// sensedWaves returns the pins whose input changes as time passes.
func (g *gpio) sensedWaves() (pins pinSet) {
	for pin := range g.outside.waves.all {
		pins.put(pin, g.pins[pin].pad.Has(padInputEnable))
	}
	return pins
}

// sense latches the edges at some inputs, and brings the interrupts up to date.
func (g *gpio) sense(pins pinSet) {
	e := &g.events
	waves := g.sensedWaves()
	for pin := range (pins | waves).all {
		if level := g.input(pin); level != e.level.has(pin) {
			e.level.put(pin, level)
			e.rose.put(pin, level || e.rose.has(pin))
			e.fell.put(pin, !level || e.fell.has(pin))
		}
	}
	// Once a wave has set both latches, more edges change nothing but a level interrupt.
	next := Never
	for pin := range waves.all {
		if !(e.rose & e.fell).has(pin) || g.pins[pin].ctrl.Has(eventLevels) {
			next = min(next, g.outside.pads[pin].Wave.NextEdge(g.env.Now()))
		}
	}
	if g.edge.Stop(); next != Never {
		g.edge.At(next)
	}
	for i := range g.banks {
		b := &g.banks[i]
		b.irq.Set(g.pending(b, toPCIe) != 0)
	}
}

// A port is a unit's view of the pins that can carry its lines.
type port struct {
	gpio *gpio
	unit unit
	pins pinSet
}

func (g *gpio) port(kind blockKind, number int) port {
	u := unit{kind, number}
	return port{g, u, candidates(u)}
}

// refresh is called when the unit's outputs may have changed.
func (p port) refresh() { p.gpio.refresh(p.pins) }

// carrying returns the pins that are given to a line.
func (p port) carrying(role int) (pins pinSet) {
	for pin := range p.pins.all {
		pins.put(pin, p.gpio.signal(pin) == p.unit.line(role))
	}
	return pins
}

// senders returns the pins through which a line's data can leave the chip unaltered.
func (p port) senders(role int) (pins pinSet) {
	for pin := range p.carrying(role).all {
		c := &p.gpio.pins[pin]
		pins.put(pin, !c.pad.Has(padOutputDisable) && c.override(ctrlOutOver) == pass && c.override(ctrlOEOver).bit(true))
	}
	return pins
}

// listeners returns the pins through which data can reach a line unaltered.
func (p port) listeners(role int) (pins pinSet) {
	for pin := range p.carrying(role).all {
		c := &p.gpio.pins[pin]
		pins.put(pin, c.pad.Has(padInputEnable) && c.override(ctrlInOver) == pass)
	}
	return pins
}

// reached returns the pins at which a line's traffic is to be found, wires included.
func (p port) reached(role int) pinSet {
	return p.gpio.net(p.gpio.at(p.senders(role), Traffic))
}

// at returns those of some pins that are at a level.
func (g *gpio) at(pins pinSet, level Level) (found pinSet) {
	for pin := range pins.all {
		found.put(pin, g.outside.pads[pin].Level == level)
	}
	return found
}
