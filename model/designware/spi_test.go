package designware_test

import (
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/designware"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

const (
	ctrlr0    = 0x00
	ctrlr1    = 0x04
	ssienr    = 0x08
	ser       = 0x10
	baudr     = 0x14
	rxflr     = 0x24
	sr        = 0x28
	imr       = 0x2c
	risr      = 0x34
	dr        = 0x60
	eightBits = 7 << 16
)

// spiBus answers each frame with its complement.
type spiBus struct {
	journal
	selected uint32
}

func (b *spiBus) Drive(o designware.SPIOutputs) {
	if o.Selected != b.selected {
		b.selected = o.Selected
		b.note("cs:%d", o.Selected)
	}
}

func (b *spiBus) Exchange(mode, bits int, out uint32) uint32 {
	b.note("%d/%d/%x", mode, bits, out)
	return ^out
}

func (b *spiBus) build(m *modeltest.Bench) model.Device {
	return designware.NewSPI(m.Env, clk200, b, m.Wire("irq"))
}

func enableSPI(b *modeltest.Bench, control uint32) {
	b.Write(ctrlr0, control)
	b.Write(ctrlr1, 1)
	b.Write(baudr, 200)
	b.Write(imr, 1<<4)
	b.Write(ser, 2)
	b.Write(ssienr, 1)
}

func newSPI(t *testing.T, control uint32) (*modeltest.Bench, *spiBus) {
	bus := &spiBus{}
	b := modeltest.New(t, bus.build)
	enableSPI(b, control)
	return b, bus
}

func TestSPITransfers(t *testing.T) {
	for name, c := range map[string]struct {
		control  uint32
		bus      string
		received []uint32
	}{
		"both ways":         {eightBits, "0/8/12 0/8/34", []uint32{0xed, 0xcb}},
		"32 bits in mode 3": {31<<16 | 0xc0, "3/32/12 3/32/34", []uint32{0xffffffed, 0xffffffcb}},
		"loopback":          {eightBits | 1<<11, "0/8/12 0/8/34", []uint32{0x12, 0x34}},
		"send":              {eightBits | 1<<8, "0/8/12 0/8/34", nil},
		"receive":           {eightBits | 2<<8, "0/8/0 0/8/0", []uint32{0xff, 0xff}},
		"send then receive": {eightBits | 3<<8, "0/8/12 0/8/34 0/8/0 0/8/0", []uint32{0xff, 0xff}},
	} {
		t.Run(name, func(t *testing.T) {
			b, bus := newSPI(t, c.control)
			run(b, dr, 0x12, 0x34)
			bus.want(t, "cs:2 "+c.bus+" cs:0")
			for _, frame := range c.received {
				b.Want(dr, frame)
			}
			b.Want(sr, 0x06)
		})
	}
}

func TestSPITakesTheTimeThatItsDividerGives(t *testing.T) {
	b, _ := newSPI(t, eightBits)
	b.Write(dr, 0)
	b.Advance(8*time.Microsecond - 1)
	b.Want(sr, 0x07)
	b.WantLevel("irq", false)
	b.Advance(1)
	b.Want(sr, 0x0e)
	b.WantLevel("irq", true)
}

func TestSPIWaitsForAChipSelect(t *testing.T) {
	b, bus := newSPI(t, eightBits)
	b.Write(ser, 0)
	run(b, dr, 1)
	bus.want(t, "")
	run(b, ser, 1)
	run(b, dr, 2)
	bus.want(t, "cs:1 0/8/1 cs:0 cs:1 0/8/2 cs:0")
}

func TestSPIFIFOLimits(t *testing.T) {
	b, _ := newSPI(t, eightBits)
	b.Read(dr)
	run(b, dr, make([]uint32, 66)...)
	b.Want(risr, 0x1f)
	b.Want(rxflr, 64)
	b.Want(0x48, 1)
	b.Want(risr, 0x11)
	b.Write(ssienr, 0)
	b.Want(rxflr, 0)
}

func TestSPIAnswersLinuxsProbes(t *testing.T) {
	b, _ := newSPI(t, eightBits)
	b.Want(0x5c, 0x3430322a)
	b.Write(ctrlr0, 0)
	b.Want(ctrlr0, eightBits) // locked while enabled
	b.Write(ssienr, 0)
	b.Write(ctrlr0, 0xffffffff)
	wantBits(t, b, ctrlr0, 0x1f000f, 0x1f0000)
	b.Write(0x18, 63)
	b.Want(0x18, 63)
	b.Write(0x18, 64)
	b.Want(0x18, 0)
}

func TestSPIRejects(t *testing.T) {
	b, _ := newSPI(t, 7) // the frame size where older versions of the controller have it
	b.RejectsWrite(dr, model.Word, 0, "frames of 1 bits")
	b, _ = newSPI(t, eightBits|1<<4)
	b.RejectsWrite(dr, model.Word, 0, "only SPI")
	b.RejectsWrite(0x4c, model.Word, 2, "DMACR")
	b.RejectsWrite(sr, model.Word, 0, "read-only")
	b.RejectsRead(0xf4, model.Word, "no register")
}

func TestSPISurvivesAnyAccess(t *testing.T) {
	modeltest.Property{
		Build:   new(spiBus).build,
		Prepare: func(b *modeltest.Bench) { enableSPI(b, eightBits) },
		Values:  []uint32{1, 2, eightBits, eightBits | 2<<8, 31<<16 | 3<<8},
		Steps:   1000,
	}.Check(t)
}
