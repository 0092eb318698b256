package designware_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/designware"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

const (
	icCon      = 0x00
	icTar      = 0x04
	icData     = 0x10
	icMask     = 0x30
	icRaw      = 0x34
	icClear    = 0x40
	icEnable   = 0x6c
	icStatus   = 0x70
	icRxLevel  = 0x78
	icAbort    = 0x80
	cmdRead    = 1 << 8
	cmdStop    = 1 << 9
	cmdRestart = 1 << 10
	stopDet    = 1 << 9
)

func clk200() float64 { return 200e6 }

// A journal records what crosses a bus.
type journal struct{ entries []string }

func (j *journal) note(format string, args ...any) {
	j.entries = append(j.entries, fmt.Sprintf(format, args...))
}

func (j *journal) want(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(j.entries, " "); got != want {
		t.Fatalf("the bus saw %q, want %q", got, want)
	}
	j.entries = nil
}

// i2cBus has one target, at 0x50. It sends 0xab, and refuses 0xff.
type i2cBus struct{ journal }

func (*i2cBus) Lines() designware.I2CLines { return designware.LinesFree }
func (*i2cBus) SetBusy(bool)               {}
func (b *i2cBus) Stop()                    { b.note("stop") }

func (b *i2cBus) Start(address uint8, read bool) bool {
	b.note("start:%x", uint32(address)<<1|model.Flag(read, 1))
	return address == 0x50
}

func (b *i2cBus) Write(data byte) bool {
	b.note("%02x", data)
	return data != 0xff
}

func (b *i2cBus) Read() byte {
	b.note("read")
	return 0xab
}

func (b *i2cBus) build(m *modeltest.Bench) model.Device {
	return designware.NewI2C(m.Env, clk200, b, m.Wire("irq"))
}

func enableI2C(b *modeltest.Bench, con, tar uint32) {
	b.Write(icEnable, 0)
	b.Write(icCon, con)
	b.Write(icTar, tar)
	b.Write(icMask, stopDet)
	b.Write(icEnable, 1)
	b.Read(icClear)
}

func newI2C(t *testing.T) (*modeltest.Bench, *i2cBus) {
	bus := &i2cBus{}
	b := modeltest.New(t, bus.build)
	b.WantLevel("irq", false)
	enableI2C(b, 0x65, 0x50)
	return b, bus
}

// run writes to a data register, and lets the controller finish.
func run(b *modeltest.Bench, offset uint64, values ...uint32) {
	for _, value := range values {
		b.Write(offset, value)
	}
	b.Advance(time.Second)
}

func wantBits(t *testing.T, b *modeltest.Bench, offset uint64, mask, want uint32) {
	t.Helper()
	if got := b.Read(offset) & mask; got != want {
		t.Fatalf("offset %#x & %#x reads %#x, want %#x", offset, mask, got, want)
	}
}

func TestI2CWritesThenReads(t *testing.T) {
	b, bus := newI2C(t)
	b.Want(0xfc, 0x44570140)
	b.Want(0xf4, 0x001f1fea)
	run(b, icData, 0x12, cmdRead, cmdRead|cmdRestart|cmdStop)
	bus.want(t, "start:a0 12 start:a1 read start:a1 read stop")
	b.Want(icRaw, 0x714)
	b.WantLevel("irq", true)
	b.Want(icRxLevel, 2)
	b.Want(icData, 0xab)
	b.Read(0x60)
	b.WantLevel("irq", false)

	enableI2C(b, 0x45, 0x50) // no repeated starts
	b.Want(icRxLevel, 0)
	run(b, icData, 0x12, cmdRead|cmdStop)
	bus.want(t, "start:a0 12 stop start:a1 read stop")
}

func TestI2CTakesTheTimeThatItsCountsGive(t *testing.T) {
	b, _ := newI2C(t)
	b.Write(icEnable, 0)
	b.Write(0x14, 983)
	b.Write(0x18, 999)
	enableI2C(b, 0x63, 0x50)
	b.Write(icData, cmdStop)
	b.Advance(200*time.Microsecond - 1) // twenty periods at 100 kHz
	b.WantLevel("irq", false)
	b.Advance(1)
	b.WantLevel("irq", true)
}

func TestI2CHoldsTheBusUntilStopOrAbort(t *testing.T) {
	b, bus := newI2C(t)
	run(b, icData, 0x01)
	b.Want(icStatus, 0x27)
	run(b, icData, 0x02)
	b.Write(icEnable, 3)
	bus.want(t, "start:a0 01 02 stop")
	b.Want(icEnable, 1)
	b.Want(icAbort, 1<<16)
	b.Want(icStatus, 0x06)
}

func TestI2CAborts(t *testing.T) {
	for name, c := range map[string]struct {
		con, tar, source uint32
		bus              string
	}{
		"address":      {0x65, 0x51, 1<<23 | 1<<0, "start:a2 stop"},
		"data":         {0x65, 0x50, 1<<23 | 1<<3, "start:a0 ff stop"},
		"ten bits":     {0x75, 0x50, 1<<23 | 1<<1, "stop"},
		"general call": {0x65, 0x850, 1<<23 | 1<<4, "stop"},
	} {
		t.Run(name, func(t *testing.T) {
			b, bus := newI2C(t)
			enableI2C(b, c.con, c.tar)
			run(b, icData, 0xff, cmdStop)
			wantBits(t, b, icRaw, 0x240, 0x240)
			b.Want(icAbort, c.source)
			run(b, icData, cmdStop) // discarded until the abort is cleared
			bus.want(t, c.bus)
			b.Read(0x54)
			b.Want(icAbort, 0)
		})
	}
}

func TestI2CQuickCommand(t *testing.T) {
	b, bus := newI2C(t)
	enableI2C(b, 0x65, 0x10850)
	run(b, icData, cmdStop)
	bus.want(t, "start:a0 stop")
}

func TestI2CFIFOLimits(t *testing.T) {
	for con, overflow := range map[uint32]uint32{0x65: 1 << 1, 0x265: 0} {
		b, _ := newI2C(t)
		enableI2C(b, con, 0x50)
		b.Read(icData)
		for range 34 {
			b.Write(icData, cmdRead)
		}
		wantBits(t, b, icRaw, 0x1f, 1<<3|1<<0)
		b.Advance(time.Second)
		wantBits(t, b, icRaw, 0x06, 1<<2|overflow)
		b.Want(icRxLevel, 32)
	}
}

func TestI2CIgnoresWhatTheChipDoes(t *testing.T) {
	b, bus := newI2C(t)
	b.Write(icTar, 0x51)
	b.Want(icTar, 0x50)
	b.Write(icEnable, 0)
	run(b, icData, cmdStop)
	bus.want(t, "")
}

func TestI2CRejects(t *testing.T) {
	b := modeltest.New(t, new(i2cBus).build)
	b.Write(icCon, 0x04)
	b.RejectsWrite(icEnable, model.Word, 1, "target mode")
	b.RejectsWrite(0x88, model.Word, 1, "IC_DMA_CR")
	b.RejectsWrite(icStatus, model.Word, 0, "read-only")
	b.RejectsRead(icData, model.Byte, "width")
	b.RejectsRead(0xb0, model.Word, "no register")
}

func TestI2CSurvivesAnyAccess(t *testing.T) {
	p := modeltest.Property{
		Build:   new(i2cBus).build,
		Prepare: func(b *modeltest.Bench) { enableI2C(b, 0x65, 0x50) },
		Values:  []uint32{1, 0x50, 0x65, cmdRead, cmdStop, cmdRestart},
	}
	p.Check(t)
	p.Offsets = []uint64{icCon, icTar, icData, icData, icData, icData, icMask, icRaw, icClear, icEnable, icStatus}
	p.Check(t)
}
