package rp1_test

import (
	"fmt"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1"
	"github.com/voln-vp/voln-vp/model/sensor"
)

// Addresses and bits are written out afresh from the datasheet, as a driver's would be.
const (
	resets   = 0x14000
	clkSys   = 0x18014
	clkUART  = 0x18054
	clkPWM0  = 0x18074
	clkADC   = 0x18144
	pllSys   = 0x20000
	pllVideo = 0x28000
	uart0    = 0x30000
	uart1    = 0x34000
	spi0     = 0x50000
	i2c1     = 0x74000
	pwm0     = 0x98000
	adc      = 0xc8000
	ioBank   = 0xd0000
	rio      = 0xe0000
	pads     = 0xf0000

	xor = 0x1000
	set = 0x2000
	clr = 0x3000

	rioOut = rio
	rioOE  = rio + 4
	rioIn  = rio + 8

	padOn      = 0x40 // input and output enabled, with no pull
	padUp      = 0x08
	padDown    = 0x04
	padOutOff  = 0x80
	funcRIO    = 5
	clockOn    = 0x800
	pwmCrystal = clockOn | 2<<5
)

// A bench is RP1's peripherals on a fake machine. Vector n is the wire "irq" and n.
type bench struct {
	*modeltest.Bench
	*rp1.Peripherals
	t       *testing.T
	changes []rp1.Change
}

func build(b *modeltest.Bench) *rp1.Peripherals {
	vectors := b.Wires("irq", 61)
	return rp1.NewPeripherals(b.Env, func(vector int, high bool) { vectors[vector](high) })
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{t: t}
	b.Bench = modeltest.New(t, func(m *modeltest.Bench) model.Device {
		b.Peripherals = build(m)
		return b.Peripherals
	})
	b.OnChange(func(c rp1.Change) { b.changes = append(b.changes, c) })
	return b
}

func (b *bench) wantBits(offset uint64, mask, want uint32) {
	b.t.Helper()
	if got := b.Read(offset) & mask; got != want {
		b.t.Fatalf("offset %#x & %#x reads %#x, want %#x", offset, mask, got, want)
	}
}

// locate returns the offset of a pin's bank, and its index there.
func locate(pin int) (bank, index uint64) {
	switch {
	case pin < 28:
		return 0, uint64(pin)
	case pin < 34:
		return 0x4000, uint64(pin - 28)
	default:
		return 0x8000, uint64(pin - 34)
	}
}

func status(pin int) uint64 {
	bank, index := locate(pin)
	return ioBank + bank + 8*index
}

func ctrl(pin int) uint64 { return status(pin) + 4 }

func pad(pin int) uint64 {
	bank, index := locate(pin)
	return pads + bank + 4 + 4*index
}

func mux(b *modeltest.Bench, function uint32, pins ...int) {
	for _, pin := range pins {
		b.Write(pad(pin), padOn)
		b.Write(ctrl(pin), function)
	}
}

func (b *bench) mux(function uint32, pins ...int) { mux(b.Bench, function, pins...) }

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	b.Advance(0)
}

func (b *bench) drive(pin int, level rp1.Level) {
	b.t.Helper()
	b.must(b.Drive(pin, level))
}

func (b *bench) wire(from, to int) {
	b.t.Helper()
	b.must(b.Peripherals.Wire(from, to))
}

func (b *bench) wantPad(pin int, want rp1.Level) {
	b.t.Helper()
	if got := b.Pad(pin).Level; got != want {
		b.t.Fatalf("gpio%d is %v (%d), want %v (%d)", pin, got, got, want, want)
	}
}

func (b *bench) wantVector(vector int, want bool) {
	b.t.Helper()
	b.WantLevel(fmt.Sprint("irq", vector), want)
}

func (b *bench) wantNoEvent() {
	b.t.Helper()
	if at, armed := b.System.Deadline(); armed {
		b.t.Fatalf("an event is due at %v", at)
	}
}

func (b *bench) part(kind string) sensor.Part {
	b.t.Helper()
	part, err := sensor.New(kind, b.System.NewEnv(kind))
	b.must(err)
	return part
}

func (b *bench) attach(kind, bus, address string) sensor.Part {
	b.t.Helper()
	part := b.part(kind)
	b.must(b.Attach(part, bus, address))
	return part
}
