package bcm2712_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/bcm2712"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1/endpoint"
)

const (
	control, status, configData, configIndex = 0x4064, 0x4068, 0x8000, 0x9000

	aperture = 0x1c_0000_0000
	rp1Base  = 0x1f_0000_0000
)

// slot is a root complex at offset 0, with its aperture at its true address.
type slot struct {
	rc  *bcm2712.RootComplex
	irq func(vector int, high bool)
}

func (s *slot) empty(b *modeltest.Bench) model.Device {
	s.rc = bcm2712.NewRootComplex(b.Env.Sub("pcie"), 4, b.Wire("inta"))
	m := model.NewMap(b.Env)
	m.Add(0, 0x9310, s.rc)
	m.Add(aperture, 16<<30, s.rc.Aperture(b.Env.Sub("aperture"), aperture))
	return m
}

func (s *slot) withRP1(b *modeltest.Bench) model.Device {
	m, env := s.empty(b), b.Env.Sub("rp1")
	s.rc.Plug(endpoint.New(env, func(irq func(int, bool)) model.Device {
		s.irq = irq
		bank := model.NewBank(env, model.Layout{})
		bank.Store("CHIP_ID", 0, 0x2000_1927)
		return bank
	}))
	return m
}

// bringUp does what Linux does: BAR1 at bus address 0, which the CPU sees at rp1Base.
func bringUp(b *modeltest.Bench) {
	for _, w := range [][2]uint32{
		{0x4070, 0xfff0_0000}, {0x4080, 0x1f}, {0x4084, 0x1f}, {control, 4}, {0x18, 0x01_0100}, {configIndex, 1 << 20},
		{configData + 0x10, 0x41_0000}, {configData + 0x14, 0}, {configData + 0x18, 0x40_0000}, {configData + 4, 6},
	} {
		b.Write(uint64(w[0]), w[1])
	}
}

func TestTheLinkFollowsPERST(t *testing.T) {
	b := modeltest.New(t, new(slot).withRP1)
	b.Want(0, 0x2712_14e4)
	b.Want(8, 0x0604_0021)
	b.Want(status, 0x80)
	b.RejectsRead(configData, model.Word, "link is down")
	b.Write(0x1104, 0x8000_1600)
	b.Want(0x1104, 0x1600)

	bringUp(b)
	b.Want(status, 0xb0)
	if got := b.ReadWidth(0xbe, model.Half); got != 0x1042 {
		t.Errorf("link status %#x", got)
	}
	b.Write(rp1Base, 7)

	b.Write(control, 0)
	b.RejectsRead(rp1Base, model.Word, "link is down")
	b.Write(control, 4)
	b.Want(configData+0x10, 0)
	bringUp(b)
	b.Want(rp1Base, 0x2000_1927)
}

func TestAnEmptySlotNeverLinks(t *testing.T) {
	b := modeltest.New(t, new(slot).empty)
	b.Write(control, 4)
	b.Want(status, 0x80)
	b.Want(0xbc, 0)
	b.RejectsWrite(rp1Base, model.Word, 1, "link is down")
}

func TestConfigurationIsRoutedByBusNumber(t *testing.T) {
	b := modeltest.New(t, new(slot).withRP1)
	b.Write(control, 4)
	b.Write(configIndex, 1<<20)
	b.Want(configData, model.All)
	b.WriteWidth(0x19, model.Byte, 1)
	b.Want(configData, 0x0001_1de4)
	for _, absent := range []uint32{1<<20 | 1<<12, 1<<20 | 1<<15, 2 << 20} {
		b.Write(configIndex, absent)
		b.Write(configData+0x10, model.All)
		b.Want(configData, model.All)
	}
	b.Write(configIndex, 1<<20)
	b.Want(configData+0x10, 0)
}

func TestAddressesFollowWindowsAndBARs(t *testing.T) {
	b := modeltest.New(t, new(slot).withRP1)
	bringUp(b)
	b.Want(rp1Base, 0x2000_1927)
	if got := b.RejectsRead(aperture, model.Word, "no outbound window holds 0x1c00000000"); got != 0xdeaddead {
		t.Errorf("a failed read gives %#x", got)
	}

	b.Write(configData+0x14, 0x8000_0000)
	b.RejectsRead(rp1Base, model.Word, "no BAR of RP1 holds bus address 0x0")
	b.Want(rp1Base+0x8000_0000, 0x2000_1927)

	// Window 3: one MiB, from 0x1c_0010_0000 to bus address 0x8000_0000.
	b.Write(0x4024, 0x8000_0000)
	b.Write(0x407c, 0x0010_0010)
	b.Write(0x4098, 0x1c)
	b.Write(0x409c, 0x1c)
	b.Want(aperture+1<<20, 0x2000_1927)
	b.RejectsRead(aperture+2<<20, model.Word, "no outbound window")
	b.RejectsRead(aperture+1<<20-4, model.Word, "no outbound window")
}

func TestInboundWindows(t *testing.T) {
	for _, w := range []struct{ bus, cpu uint64 }{{0x402c, 0x40ac}, {0x403c, 0x40bc}, {0x40d4, 0x410c}, {0x4104, 0x413c}} {
		s := new(slot)
		b := modeltest.New(t, s.withRP1)
		wantLost := func(bus uint64) {
			t.Helper()
			if err := s.rc.PostWrite(bus, []byte{1}); err == nil || !strings.Contains(err.Error(), "no inbound window") {
				t.Errorf("a write to %#x gave %v", bus, err)
			}
		}
		b.Write(w.bus, 0xffff_f01c)
		b.Write(w.bus+4, 0xff)
		b.Write(w.cpu, 0x13_0000)
		wantLost(0xff_ffff_f008)
		b.Write(w.cpu, 0x13_0001)
		if err := s.rc.PostWrite(0xff_ffff_f008, []byte{9}); err != nil || b.Peek(0x13_0008, 1)[0] != 9 {
			t.Errorf("the write did not arrive: %v", err)
		}
		wantLost(0x100_0000_0000)
	}
}

func TestTheBridgeResetClearsEverything(t *testing.T) {
	s := new(slot)
	b := modeltest.New(t, s.withRP1)
	bringUp(b)
	b.Write(rp1Base+0x108008, 1)
	s.irq(0, true)
	b.WantLevel("inta", true)

	s.rc.HoldInReset(true)
	b.WantLevel("inta", false)
	b.RejectsWrite(control, model.Word, 4, "holds this block in reset")
	s.rc.HoldInReset(false)
	b.Want(status, 0x80)
	b.Want(0x4080, 0)
}

func TestHandOver(t *testing.T) {
	s := new(slot)
	b := modeltest.New(t, s.withRP1)
	if err := s.rc.HandOver(); err != nil {
		t.Fatal(err)
	}
	b.Want(status, 0xb0)
	b.Want(0x18, 0)
	b.Want(rp1Base, 0x2000_1927)
	b.Want(aperture, 0x2000_1927)
}

func TestRootComplexRejects(t *testing.T) {
	b := modeltest.New(t, new(slot).withRP1)
	b.RejectsWrite(status, model.Word, 0xb0, "dut.pcie.PCIE_STATUS: the register is read-only")
	b.RejectsWrite(control, model.Byte, 4, "width")
	b.RejectsRead(0x4400, model.Word, "no register")
	b.RejectsRead(0, model.Double, "width")
}

func TestAnyOrderOfPCIeAccesses(t *testing.T) {
	build := func(b *modeltest.Bench) model.Device { return new(slot).withRP1(b) }
	s := new(slot)
	modeltest.New(t, s.empty)
	behind := []uint64{configData + 4, configData + 0x14, configData + 0xb0, rp1Base, rp1Base + 0x108008, rp1Base + 0x40_0000, rp1Base + 0x41_000c}
	modeltest.Property{Build: build, Prepare: bringUp, Offsets: append(s.rc.Offsets(), slices.Repeat(behind, 20)...)}.Check(t)
}
