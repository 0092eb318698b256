package rp1

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

var bankSizes = [...]int{28, 6, 20}

const (
	ctrlFunction = 0x1f
	ctrlOutOver  = 3 << 12
	ctrlOEOver   = 3 << 14
	ctrlInOver   = 3 << 16
	ctrlIRQReset = 1 << 28
	ctrlIRQOver  = 3 << 30
	ctrlWritable = 0xcff3ffff

	// Events have the same bits in STATUS as their enables in CTRL. Each has a filtered twin
	// four bits up, which here follows it without delay.
	eventFell   = 0x11 << 20
	eventRose   = 0x11 << 21
	eventLow    = 0x11 << 22
	eventHigh   = 0x11 << 23
	eventLevels = eventLow | eventHigh

	padPullDown      = 1 << 2
	padPullUp        = 1 << 3
	padPulls         = padPullDown | padPullUp
	padInputEnable   = 1 << 6
	padOutputDisable = 1 << 7
	padReset         = padOutputDisable | 0x12 // 4 mA, with a Schmitt trigger
	pulledUpAtReset  = 9                       // pins below this; the others are pulled down

	toPCIe = 2 // the last destination of a bank's interrupt, after RP1's own two cores
)

// A gpioBank is a group of pins with its IO_BANK, SYS_RIO and PADS blocks.
type gpioBank struct {
	first         int
	pins          pinSet
	io, rio, pads *model.Bank
	out, oe       *model.Reg
	enable, force [toPCIe + 1]*model.Reg
	irq           *model.Line
}

// mask has the bits of the bank's one-bit-per-pin registers.
func (b *gpioBank) mask() model.Field { return uint32(b.pins >> b.first) }

func newGPIO(env *model.Env, vector func(int) model.Wire) *gpio {
	g := &gpio{env: env, mux: muxTable()}
	env.Persist(&g.outside)
	env.Keep(&g.events)
	g.edge = env.NewTimer(func() { g.sense(0) })

	// Linux and Zephyr read an alias before they write it, and work only if it gives zero.
	layout := model.Layout{AliasStride: aliasStride, AliasesReadZero: true}
	first := 0
	for n, size := range bankSizes {
		b := &g.banks[n]
		*b = gpioBank{
			first: first,
			pins:  (only(size) - 1) << first,
			io:    model.NewBank(env.Sub(fmt.Sprint("io_bank", n)), layout),
			rio:   model.NewBank(env.Sub(fmt.Sprint("sys_rio", n)), layout),
			pads:  model.NewBank(env.Sub(fmt.Sprint("pads_bank", n)), layout),
			irq:   env.NewLine(vector(n)),
		}
		for pin := range b.pins.all {
			g.addPin(b, pin)
		}
		g.addInterrupts(b)
		g.addRIO(b)
		b.pads.Add(model.Register{Name: "VOLTAGE_SELECT", Writable: 1})
		first += size
	}
	return g
}

func (g *gpio) addPin(b *gpioBank, pin int) {
	name, index := fmt.Sprint("GPIO", pin), uint64(pin-b.first)
	b.io.Add(model.Register{
		Name: name + "_STATUS", Offset: 8 * index, ReadOnly: true,
		Read: func() uint32 { return g.status(pin) },
		Stable: func() bool {
			value, _ := g.fromFunction(pin)
			return value.Level != Pulsing && !g.outside.waves.has(pin)
		},
	})
	ctrl := b.io.Add(model.Register{
		Name: name + "_CTRL", Offset: 8*index + 4, Reset: 0x9f, Writable: ctrlWritable,
		Write: func(_, value uint32) {
			if e := &g.events; value&ctrlIRQReset != 0 {
				e.level.put(pin, g.input(pin)) // a wave has moved on since it was last sensed
				e.fell.put(pin, false)
				e.rose.put(pin, false)
			}
			g.refresh(only(pin))
		},
	})
	reset := uint32(padReset | padPullDown)
	if pin < pulledUpAtReset {
		reset = padReset | padPullUp
	}
	pad := b.pads.Add(model.Register{
		Name: name, Offset: 4 + 4*index, Reset: reset, Writable: 0xff,
		Write: func(_, _ uint32) { g.refresh(only(pin)) },
	})
	g.pins[pin] = gpioPin{ctrl: ctrl, pad: pad, bank: b, bit: 1 << index}
}

func (g *gpio) addInterrupts(b *gpioBank) {
	b.io.Add(view("INTR", 0x100, func() uint32 { return g.raised(b, b.mask()) }))
	sense := func(_, _ uint32) { g.sense(0) }
	for to, name := range [...]string{"PROC0", "PROC1", toPCIe: "PCIE"} {
		offset := 0x104 + 12*uint64(to)
		b.enable[to] = b.io.Add(model.Register{Name: name + "_INTE", Offset: offset, Writable: b.mask(), Write: sense})
		b.force[to] = b.io.Add(model.Register{Name: name + "_INTF", Offset: offset + 4, Writable: b.mask(), Write: sense})
		b.io.Add(view(name+"_INTS", offset+8, func() uint32 { return g.pending(b, to) }))
	}
}

func (g *gpio) addRIO(b *gpioBank) {
	refresh := func(old, value uint32) { g.refresh(pinSet(old^value) << b.first & b.pins) }
	b.out = b.rio.Add(model.Register{Name: "OUT", Offset: 0, Writable: b.mask(), Write: refresh})
	b.oe = b.rio.Add(model.Register{Name: "OE", Offset: 4, Writable: b.mask(), Write: refresh})
	for i, name := range [...]string{"SYNC_IN", "NOSYNC_IN"} {
		b.rio.Add(model.Register{
			Name: name, Offset: 8 + 4*uint64(i), ReadOnly: true,
			Stable: func() bool { return g.sensedWaves()&b.pins == 0 },
			Read: func() (levels uint32) {
				for pin := range b.pins.all {
					levels |= model.Flag(g.toFunction(pin), g.pins[pin].bit)
				}
				return levels
			},
		})
	}
}

// eventBits returns a pin's events, as STATUS shows them.
func (g *gpio) eventBits(pin int) uint32 {
	level := g.input(pin)
	return model.Flag(g.events.fell.has(pin), eventFell) | model.Flag(g.events.rose.has(pin), eventRose) |
		model.Flag(!level, eventLow) | model.Flag(level, eventHigh)
}

// interrupt is a pin's request, before and after its override.
func (g *gpio) interrupt(pin int) (combined, raised bool) {
	p := &g.pins[pin]
	combined = p.ctrl.Has(g.eventBits(pin))
	return combined, p.override(ctrlIRQOver).bit(combined)
}

// raised returns those of some of a bank's pins that ask for an interrupt.
func (g *gpio) raised(b *gpioBank, among uint32) (bits uint32) {
	for pin := range (pinSet(among) << b.first).all {
		_, raised := g.interrupt(pin)
		bits |= model.Flag(raised, g.pins[pin].bit)
	}
	return bits
}

func (g *gpio) pending(b *gpioBank, to int) uint32 {
	return g.raised(b, b.enable[to].Get()) | b.force[to].Get()
}

func (g *gpio) status(pin int) uint32 {
	p := &g.pins[pin]
	value, enabled := g.fromFunction(pin)
	out := value.At(g.env.Now()) != Low
	combined, raised := g.interrupt(pin)
	return model.Flag(out, 1<<8) | model.Flag(p.override(ctrlOutOver).bit(out), 1<<9) |
		model.Flag(enabled, 1<<12) | model.Flag(p.override(ctrlOEOver).bit(enabled), 1<<13) |
		model.Flag(g.input(pin), 7<<16) | model.Flag(g.toFunction(pin), 1<<19) |
		g.eventBits(pin) | model.Flag(combined, 1<<28) | model.Flag(raised, 1<<29)
}
