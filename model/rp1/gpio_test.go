package rp1_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/rp1"
)

const (
	pcieINTE = ioBank + 0x11c
	pcieINTF = ioBank + 0x120
	pcieINTS = ioBank + 0x124

	fell     = 1 << 20
	rose     = 1 << 21
	isLow    = 1 << 22
	isHigh   = 1 << 23
	irqReset = 1 << 28
)

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want %q", err, want)
	}
}

func TestEveryPinIsDrivenAndReadBack(t *testing.T) {
	b := newBench(t)
	for pin := range rp1.Pins {
		bank, index := locate(pin)
		b.wantPad(pin, rp1.Floating)
		b.mux(funcRIO, pin)
		b.Write(rioOE+bank+set, 1<<index)
		b.wantPad(pin, rp1.Low)
		b.Write(rioOut+bank+set, 1<<index)
		b.wantPad(pin, rp1.High)
		b.Want(rioIn+bank, 1<<index)
		b.Write(rioOut+bank+xor, 1<<index)
		b.Want(rioIn+bank, 0)

		if want := slices.Repeat([]rp1.Change{{Pin: pin}}, 3); !slices.Equal(b.changes, want) {
			t.Fatalf("changes are %v, want %v", b.changes, want)
		}
		b.changes = nil
	}
}

func TestAnOutputNeedsEveryStep(t *testing.T) {
	steps := map[string][2]uint64{"function": {ctrl(17), funcRIO}, "pad": {pad(17), padOn}, "enable": {rioOE, 1 << 17}}
	for forgotten := range steps {
		t.Run(forgotten, func(t *testing.T) {
			b := newBench(t)
			b.Write(rioOut, 1<<17)
			for name, step := range steps {
				if name != forgotten {
					b.Write(step[0], uint32(step[1]))
				}
			}
			b.wantPad(17, rp1.Floating)
			b.Write(steps[forgotten][0], uint32(steps[forgotten][1]))
			b.wantPad(17, rp1.High)
		})
	}
}

func TestAliasesReadZero(t *testing.T) {
	b := newBench(t)
	b.Write(rioOut, 0b1010)
	// Linux reads the alias and adds its bit. Had it read 0b1010, it would clear both.
	b.Write(rioOut+clr, b.Read(rioOut+clr)|0b10)
	b.Want(rioOut, 0b1000)
	b.Want(ctrl(0)+set, 0)
	b.Want(pad(0)+xor, 0)
}

func TestOverrides(t *testing.T) {
	b := newBench(t)
	b.Write(pad(4), padOn)
	b.Write(ctrl(4), 31|3<<14|3<<12)
	b.wantPad(4, rp1.High)
	b.wantBits(status(4), 0xf3300, 0xf2200)
	b.Write(ctrl(4), funcRIO|1<<14|1<<12|1<<16)
	b.wantPad(4, rp1.High)
	b.Want(rioIn, 0)
	b.Write(pad(4)+set, padOutOff)
	b.wantPad(4, rp1.Floating)
}

func TestPullsAreReadButDoNotDrive(t *testing.T) {
	b := newBench(t)
	b.Want(pad(8), 0x9a)
	b.Want(pad(9), 0x96)
	b.Want(rioIn, 0) // inputs start disabled
	b.Write(pad(3), padOn|padUp)
	b.Want(rioIn, 1<<3)
	b.wantPad(3, rp1.Floating)
	b.drive(3, rp1.Low)
	b.Want(rioIn, 0)

	b.Write(pad(3), padOn|padUp|padDown)
	for level, want := range map[rp1.Level]uint32{rp1.Low: 0, rp1.High: 1 << 3} {
		b.drive(3, level)
		b.drive(3, rp1.Floating)
		b.Want(rioIn, want)
	}
}

func TestWiresAndConflicts(t *testing.T) {
	b := newBench(t)
	b.wire(5, 6)
	b.wire(6, 40)
	b.mux(funcRIO, 5, 6)
	b.Write(pad(40), padUp)
	b.Want(rioIn, 3<<5)
	b.Write(rioOE, 1<<5)
	b.Want(rioIn, 0)
	b.wantPad(40, rp1.Low)
	b.drive(40, rp1.Low)
	b.wantPad(5, rp1.Low)
	b.drive(40, rp1.High)
	b.wantPad(5, rp1.Conflict)

	b.Env.Reset()
	b.wantPad(5, rp1.High)
}

func TestEdgeInterruptsLatchInEveryBank(t *testing.T) {
	b := newBench(t)
	for vector, pin := range []int{17, 30, 53} {
		bank, index := locate(pin)
		b.mux(funcRIO|rose, pin)
		b.drive(pin, rp1.High)
		b.drive(pin, rp1.Low)
		b.wantVector(vector, false)
		b.Write(pcieINTE+bank+set, 1<<index)
		b.wantVector(vector, true)
		b.Want(pcieINTS+bank, 1<<index)
		b.wantBits(status(pin), fell|rose|isLow|isHigh, fell|rose|isLow)

		b.Write(ctrl(pin)+set, irqReset)
		b.wantVector(vector, false)
		b.Want(ctrl(pin), funcRIO|rose)
		b.drive(pin, rp1.High)
		b.wantVector(vector, true)
		b.Write(ctrl(pin)+set, irqReset)
		b.drive(pin, rp1.Low)
		b.wantVector(vector, false)
	}
}

func TestLevelInterruptFollowsThePin(t *testing.T) {
	b := newBench(t)
	b.mux(funcRIO|isHigh, 2)
	b.Write(pcieINTE, 1<<2)
	b.drive(2, rp1.High)
	b.Write(ctrl(2)+set, irqReset)
	b.wantVector(0, true)
	b.Write(pad(2)+clr, padOn)
	b.wantVector(0, false)
	b.Write(pcieINTF, 1<<9)
	b.wantVector(0, true)
}

func TestGPIORejects(t *testing.T) {
	b := newBench(t)
	b.RejectsWrite(status(0), model.Word, 1, "GPIO0_STATUS: the register is read-only")
	b.RejectsWrite(rioIn, model.Word, 1, "read-only")
	b.RejectsWrite(rioOut, model.Byte, 1, "width")
	b.RejectsRead(ioBank+0x4000+8*6, model.Word, "io_bank1+0x30: no register")
	b.RejectsRead(pads+4+4*28, model.Word, "no register")

	wantError(t, b.Drive(54, rp1.High), "no gpio54")
	wantError(t, b.Drive(1, rp1.Conflict), "0, 1 or z")
	wantError(t, b.Peripherals.Wire(1, -1), "no gpio-1")
	wantError(t, b.Peripherals.Wire(1, 1), "two different pins")
}
