package rp1_test

import (
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/rp1"
)

func TestSysinfo(t *testing.T) {
	b := newBench(t)
	b.Want(0, 0x20001927)
	b.Want(4, 2)
	b.RejectsWrite(0, model.Word, 1, "read-only")
	b.RejectsRead(0x100000, model.Word, "no block") // Ethernet
	b.RejectsRead(0x60000, model.Word, "no block")  // SPI4
}

func TestClocksAsLinuxFindsThem(t *testing.T) {
	b := newBench(t)
	for pll := uint64(pllSys); pll <= pllVideo; pll += 0x4000 {
		b.wantBits(pll, 1<<31, 1<<31)
		b.Write(pll+0x14, 0x900)
		b.Want(pll+0x14, 0x80000900)
	}
	b.Want(clkSys+12, 1<<2)
	b.Write(clkSys, clockOn)
	b.Want(clkSys+12, 1<<0)
	b.Want(clkUART+12, 1)
}

func TestClockDividersAndPLLsSetTheRate(t *testing.T) {
	b := newPWM(t)
	b.Write(clkPWM0+4, 2)
	b.Write(clkPWM0+8, 1<<31)
	b.wantPWM(0.25, 20e3)
	b.Write(clkPWM0, clockOn|1<<5) // the video PLL's second output: 1 GHz over 8
	b.wantPWM(0.25, 50e3)
	b.Write(pllVideo+8, 40)
	b.wantPWM(0.25, 100e3)

	b.Write(pllVideo+4, 0x3f)
	b.wantBits(pllVideo, 1<<31, 0)
	b.wantNoPWM()
}

func TestClocksReject(t *testing.T) {
	b := newBench(t)
	b.RejectsWrite(clkPWM0, model.Word, clockOn, "CLK_PWM0_CTRL: clock source 0 is not modelled")
	b.RejectsWrite(0x18000, model.Word, 1, "GPCLK_OE_CTRL")
	b.RejectsWrite(clkSys+12, model.Word, 1, "read-only")
	b.RejectsRead(0x1821c, model.Word, "no register") // the frequency counter
	b.RejectsRead(pllSys+0x18, model.Word, "no register")
}

func TestResetLine(t *testing.T) {
	b := newPWM(t)
	b.Write(resets+4+set, 1<<4)
	b.Want(resets+0x1c, ^uint32(1<<4))
	b.wantPad(12, rp1.Low)
	b.RejectsRead(pwmDuty, model.Word, "held in reset")
	b.RejectsWrite(pwmDuty, model.Word, 1, "held in reset")

	b.Write(resets+4+clr, 1<<4)
	b.Want(pwmDuty, 0)
	startPWM(b.Bench, 99, 50)
	b.wantPWM(0.5, 500e3)
	b.RejectsWrite(resets+set, model.Word, 1<<26, "bit 26 is not modelled")
}

func TestResetOfTheChipIsReported(t *testing.T) {
	b := newPWM(t)
	b.changes = nil
	b.Env.Reset()
	b.wantPad(12, rp1.Floating)
	b.wantNoPWM()
	b.wantNoEvent()
	if len(b.changes) != 2 {
		t.Fatalf("got the changes %v, want the pad's and the channel's", b.changes)
	}
}
