package bcm2712_test

import (
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/bcm2712"
	"github.com/voln-vp/voln-vp/model/modeltest"
)

func plain(build func(*model.Env) *model.Bank) modeltest.Builder {
	return func(b *modeltest.Bench) model.Device { return build(b.Env) }
}

func systemTimer(b *modeltest.Bench) model.Device {
	return bcm2712.NewSystemTimer(b.Env, [4]model.Wire(b.Wires("irq", 4)))
}

func mip(b *modeltest.Bench) model.Device {
	return bcm2712.NewMIP(b.Env, [64]model.Wire(b.Wires("irq", 64)))
}

func resetController(b *modeltest.Bench) model.Device {
	c := bcm2712.NewResetController(b.Env)
	c.Connect(44, b.Wire("pcie2"))
	return c
}

func pinControl(b *modeltest.Bench) model.Device { return bcm2712.NewPinControl(b.Env, 0x20) }

func TestSystemTimer(t *testing.T) {
	b := modeltest.New(t, systemTimer)
	b.Advance(1500 * time.Nanosecond)
	b.Want(0x04, 1)
	b.Write(0x10, 100)
	b.Advance(98_499 * time.Nanosecond)
	b.WantLevel("irq1", false)
	b.Advance(1)
	b.WantLevel("irq1", true)
	b.Want(0x00, 2)
	b.Write(0x00, 2)
	b.WantLevel("irq1", false)

	b.Write(0x18, 100) // A compare that is already reached waits for the wrap.
	b.Advance(1<<32*time.Microsecond - 1)
	b.WantLevel("irq3", false)
	b.Advance(1)
	b.Want(0x00, 0b1010)
	b.Want(0x08, 1)

	b.Env.Reset()
	b.Want(0x04, 0)
	b.RejectsWrite(0x04, model.Word, 0, "dut.CLO: the register is read-only")
}

const (
	rstc, rsts, wdog = 0x1c, 0x20, 0x24
	password         = 0x5a00_0000
)

func wantRequests(t *testing.T, b *modeltest.Bench, resets, powerOffs int) {
	t.Helper()
	if b.Resets != resets || b.PowerOffs != powerOffs {
		t.Fatalf("%d resets and %d power-offs, want %d and %d", b.Resets, b.PowerOffs, resets, powerOffs)
	}
}

func TestWatchdogResetsUnlessItIsFed(t *testing.T) {
	b := modeltest.New(t, plain(bcm2712.NewWatchdog))
	b.Want(rsts, 0x1000)
	for range 3 {
		b.Write(wdog, password|0x10000)
		b.Write(rstc, password|0x20)
		b.Advance(750 * time.Millisecond)
		b.Want(wdog, 0x4000)
	}
	wantRequests(t, b, 0, 0)
	b.Advance(250 * time.Millisecond)
	wantRequests(t, b, 1, 0)
	b.Env.Reset()
	b.Want(rsts, 0x20)
}

func TestWatchdogStops(t *testing.T) {
	b := modeltest.New(t, plain(bcm2712.NewWatchdog))
	b.Write(wdog, password|10)
	b.Write(rstc, password|0x20)
	b.Write(rstc, password|0x102)
	b.Advance(time.Minute)
	wantRequests(t, b, 0, 0)
	for _, offset := range []uint64{rstc, rsts, wdog} {
		b.RejectsWrite(offset, model.Word, 0x20, "password")
	}
}

func TestPartition63PowersOff(t *testing.T) {
	b := modeltest.New(t, plain(bcm2712.NewWatchdog))
	b.Write(rsts, password|0x555)
	b.Write(wdog, password|10)
	b.Write(rstc, password|0x20)
	b.Advance(time.Millisecond)
	wantRequests(t, b, 0, 1)
}

func TestResetController(t *testing.T) {
	b := modeltest.New(t, resetController)
	b.Write(0x00, 1<<12)
	b.WantLevel("pcie2", false)
	b.Write(0x18, 1<<12)
	b.WantLevel("pcie2", true)
	b.Want(0x20, 1<<12)
	b.RejectsWrite(0x20, model.Word, 0, "read-only")
	b.Write(0x1c, 1<<12)
	b.WantLevel("pcie2", false)
}

func TestMIP(t *testing.T) {
	b := modeltest.New(t, mip)
	b.Write(0x30, model.All)
	b.Write(0x00, 40)
	b.Write(0x00, 40)
	b.WantRises("irq40", 2)
	b.WantLevel("irq40", false)

	b.Write(0x50, 1<<8) // A masked edge waits.
	b.Write(0x00, 40)
	b.WantRises("irq40", 2)
	b.Want(0x90, 1<<8)
	b.Write(0x50, 0)
	b.WantRises("irq40", 3)
	b.Want(0x90, 0)

	b.Write(0x00, 3) // A level stays until it is cleared.
	b.WantLevel("irq3", true)
	b.Write(0x10, 3)
	b.WantLevel("irq3", false)

	b.RejectsWrite(0x00, model.Word, 64, "0 to 63")
}

// TestSmallBlocks makes one write that a driver makes, and one access that is not modelled.
func TestSmallBlocks(t *testing.T) {
	for name, c := range map[string]struct {
		build          modeltest.Builder
		write, read    uint64
		value, want    uint32
		invalid        uint64
		invalidMessage string
	}{
		"rescal":         {plain(bcm2712.NewRescal), 0, 8, 1, 1, 8, "read-only"},
		"level":          {plain(bcm2712.NewLevelInterrupts), 0x0c, 0x04, 0xff, 0xffff_ff00, 0, "read-only"},
		"edge":           {plain(bcm2712.NewEdgeInterrupts), 0x14, 0x0c, 0xff, 0xffff_ff00, 4, "no register"},
		"ddc":            {plain(bcm2712.NewDDC), 0x28, 0x28, 0x40, 0x40, 0x2c, "bits 0x1 are not modelled"},
		"display clocks": {plain(bcm2712.NewDisplayClocks), 8, 8, 0x18, 0x18, 0, "no register"},
		"pin control":    {pinControl, 0x1c, 0x1c, 5, 5, 0x20, "no register"},
		"gpio":           {plain(bcm2712.NewGPIO), 8, 4, ^uint32(1 << 9), ^uint32(1 << 9), 0x40, "no register"},
		"rng":            {plain(bcm2712.NewRNG), 0x24, 0x24, 0x200, 0x210, 0x20, "read-only"},
	} {
		t.Run(name, func(t *testing.T) {
			b := modeltest.New(t, c.build)
			b.Write(c.write, c.value)
			b.Want(c.read, c.want)
			b.RejectsWrite(c.invalid, model.Word, 1, c.invalidMessage)
			modeltest.Check(t, c.build)
		})
	}
}

func TestChipID(t *testing.T) {
	b := modeltest.New(t, plain(bcm2712.NewChipID))
	b.Want(0, 0x2712_0021)
	b.RejectsWrite(0, model.Word, 0, "read-only")
}

func TestRandomNumbersDifferButRunsRepeat(t *testing.T) {
	a, b := modeltest.New(t, plain(bcm2712.NewRNG)), modeltest.New(t, plain(bcm2712.NewRNG))
	first := a.Read(0x20)
	b.Want(0x20, first)
	if a.Read(0x20) == first {
		t.Error("the same number came twice")
	}
}

func TestAnyOrderOfAccesses(t *testing.T) {
	for name, property := range map[string]modeltest.Property{
		"chip ID":          {Build: plain(bcm2712.NewChipID)},
		"system timer":     {Build: systemTimer},
		"watchdog":         {Build: plain(bcm2712.NewWatchdog), Values: []uint32{password | 0x20, password | 0x102, password | 0x555, password | 3}},
		"reset controller": {Build: resetController},
		"mip":              {Build: mip, Values: []uint32{31, 32, 63, 64}},
	} {
		t.Run(name, func(t *testing.T) { property.Check(t) })
	}
}
