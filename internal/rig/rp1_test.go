package rig_test

import (
	"math/rand/v2"
	"testing"

	"github.com/voln-vp/voln-vp/internal/rig"
	"github.com/voln-vp/voln-vp/model/rp1"
)

const (
	pcie2, mip0, resets = 0x10_0012_0000, 0x10_0013_0000, 0x10_0150_4318

	// Where pciex4_reset=0 leaves things.
	bar1, bar0 = 0x1f_0000_0000, 0x1f_0041_0000
	msixConfig = bar1 + 0x108008
	rp1ChipID  = 0x2000_1927
)

var linkUp = map[string]string{"pciex4_reset": "0"}

func TestRP1IsReachableOnlyIfItIsHandedOver(t *testing.T) {
	_, _, err := startPi5(t, nil).tryRead(bar1)
	wantError(t, err, "pcie2.aperture+0x300000000: the PCIe link is down")

	h := startPi5(t, linkUp)
	h.want(bar1, rp1ChipID)
	h.want(0x1c_0000_0000, rp1ChipID)
	if _, stable, _ := h.tryRead(bar1); !stable {
		t.Error("a constant behind PCIe is not stable")
	}

	h.write(resets+0x18, 1<<12, resets+0x1c, 1<<12)
	_, _, err = h.tryRead(bar1)
	wantError(t, err, "link is down")
	h.must(h.Reset())
	h.want(bar1, rp1ChipID)
}

func TestRP1sUARTIsHandedOverRunning(t *testing.T) {
	const uart0Control = 0x1c_0003_0030
	startPi5(t, linkUp).want(uart0Control, 0x300)
	startPi5(t, map[string]string{"enable_rp1_uart": "1"}).want(uart0Control, 0x301)
}

// aimVector0 sends vector 0's message, with the given data, to a CPU address.
func (h *host) aimVector0(cpu, data uint64) {
	h.write(
		pcie2+0x402c, 0xffff_f01c, pcie2+0x4030, 0xff, pcie2+0x40ac, cpu&0xffff_f000|1, pcie2+0x40b0, cpu>>32,
		bar0, 0xffff_f000|cpu&0xfff, bar0+4, 0xff, bar0+8, data, bar0+12, 0, pcie2+0x80b0, 1<<31,
	)
}

func TestAnEdgeOnAPinReachesTheGICEachTime(t *testing.T) {
	const pin, control = 17, bar1 + 0xd0000 + 8*17 + 4
	h := startPi5(t, linkUp)
	h.aimVector0(mip0, 5)
	h.write(mip0+0x20, 1<<5, msixConfig, 9, bar1+0xf0004+4*pin, 0x40, control, 1<<21|5, bar1+0xd011c, 1<<pin)
	pins, _ := h.RP1()
	for range 3 {
		h.must(h.Do("pin", h.Now(), func() error { return pins.Drive(pin, rp1.High) }))
		h.wantLines("mip0.5=true", "mip0.5=false")
		h.must(h.Do("pin", h.Now(), func() error { return pins.Drive(pin, rp1.Low) }))
		h.write(control+0x2000, 1<<28, msixConfig+0x800, 4)
		h.wantLines()
	}
}

func TestINTAReachesTheGIC(t *testing.T) {
	h := startPi5(t, linkUp)
	h.write(msixConfig, 3, msixConfig, 0)
	h.wantLines("pcie2.0=true", "pcie2.0=false")
}

func TestAMessageThatAcknowledgesItselfIsCutShort(t *testing.T) {
	h := startPi5(t, linkUp)
	h.aimVector0(msixConfig+0x800, 4)
	h.write(msixConfig, 0xb)
	if len(h.Trips) != 1 {
		t.Fatalf("tripped with %v", h.Trips)
	}
	wantError(t, h.Trips[0], "keeps causing more DMA")
}

func TestRP1NeedsAPort(t *testing.T) {
	wantError(t, rig.Check(machineWith(t, `model = "rp1"`)), "board.toml:8: device dut: RP1 has no address")
}

// The models have this test one by one. Here they are wired together, so that resets,
// windows and messages cut across whatever else is going on.
func TestNoOrderOfAccessesBreaksThePi5(t *testing.T) {
	h := startPi5(t, linkUp)
	pins, _ := h.RP1()
	inRP1 := pins.Offsets()
	across := []uint64{resets + 0x18, resets + 0x1c, pcie2 + 0x4064, pcie2 + 0x8004, pcie2 + 0x80b0, mip0, mip0 + 0x40, bar0 + 12, mailbox + 0x20}
	random := rand.New(rand.NewPCG(1, 2))
	for step := range 20_000 {
		address := bar1 + inRP1[random.IntN(len(inRP1))]
		switch {
		case step%500 == 0:
			h.must(h.Reset())
			h.aimVector0(mip0, 0)
		case step%100 == 99:
			address = across[random.IntN(len(across))]
		case step%10 == 0:
			address = msixConfig + 4*random.Uint64N(64)
		}
		// A fault lasts, so Advance reports it. Rejections are expected.
		_ = h.tryWrite(address, random.Uint64()>>random.IntN(64))
		_, _, _ = h.tryRead(address)
		if err := h.Advance(h.Now() + 1000); err != nil {
			t.Fatalf("step %d at %#x: %v", step, address, err)
		}
	}
}
