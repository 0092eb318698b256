package rp1_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1"
)

const (
	pwmGlobal = pwm0
	pwmCtrl   = pwm0 + 0x14
	pwmRange  = pwm0 + 0x18
	pwmPhase  = pwm0 + 0x1c
	pwmDuty   = pwm0 + 0x20
	pwmINTR   = pwm0 + 0x54
	pwmINTE   = pwm0 + 0x58
	update    = 1 << 31
	us        = time.Microsecond
)

func startPWM(b *modeltest.Bench, top, duty uint32) {
	b.Write(clkPWM0, pwmCrystal)
	b.Write(pwmCtrl, 0x101)
	b.Write(pwmRange, top)
	b.Write(pwmDuty, duty)
	b.Write(pwmGlobal, update|1)
}

// newPWM has channel 0 on GPIO 12 at 50 kHz, high for the first 5 µs of each 20.
func newPWM(t *testing.T) *bench {
	b := newBench(t)
	b.mux(0, 12)
	startPWM(b.Bench, 999, 250)
	return b
}

func (b *bench) wantPWM(duty, hertz float64) {
	b.t.Helper()
	w, ok := b.PWM(0, 0)
	if !ok || math.Abs(w.Duty()-duty) > 1e-9 || math.Abs(w.Frequency()-hertz) > 1e-6 {
		b.t.Fatalf("got duty %g at %g Hz (at a pad: %v), want %g at %g Hz", w.Duty(), w.Frequency(), ok, duty, hertz)
	}
}

func (b *bench) wantNoPWM() {
	b.t.Helper()
	if w, ok := b.PWM(0, 0); ok {
		b.t.Fatalf("the channel has the value %+v, want none", w)
	}
}

func (b *bench) wantEdges(first rp1.Level, want ...time.Duration) {
	b.t.Helper()
	pad, now := b.Pad(12), b.System.Now()
	if got := pad.At(now); got != first {
		b.t.Fatalf("the pad starts at %v, want %v", got, first)
	}
	for _, edge := range want {
		if now = pad.Wave.NextEdge(now); now != edge {
			b.t.Fatalf("an edge comes at %v, want %v", now, edge)
		}
	}
}

func TestPWMCostsNoEventPerEdge(t *testing.T) {
	b := newPWM(t)
	b.wantPWM(0.25, 50e3)
	b.wantEdges(rp1.High, 5*us, 20*us, 25*us)
	if !slices.Contains(b.changes, rp1.Change{Pin: -1}) {
		t.Fatalf("the changes %v lack the channel", b.changes)
	}
	b.changes = nil
	b.Advance(20 * us)
	b.wantNoEvent()
	if len(b.changes) != 0 {
		t.Fatalf("edges were reported as changes: %v", b.changes)
	}
}

func TestPWMNeedsItsPinAndClock(t *testing.T) {
	for name, w := range map[string][2]uint64{
		"clock": {clkPWM0 + xor, clockOn}, "function": {ctrl(12) + xor, funcRIO}, "pad": {pad(12) + xor, padOutOff},
	} {
		t.Run(name, func(t *testing.T) {
			b := newPWM(t)
			b.Write(w[0], uint32(w[1]))
			b.wantNoPWM()
			b.wantPad(12, rp1.Floating)
			b.Write(w[0], uint32(w[1]))
			b.wantPWM(0.25, 50e3)
		})
	}
}

func TestPWMLoadsDutyAtTheWrap(t *testing.T) {
	b := newPWM(t)
	b.Advance(47 * us)
	b.Write(pwmDuty, 750)
	b.Advance(13*us - 1)
	b.wantPWM(0.25, 50e3)
	b.Advance(1)
	b.wantEdges(rp1.High, 75*us, 80*us)

	b.Write(pwmDuty, 5000)
	b.Advance(20 * us)
	b.wantPWM(1, 50e3)
	b.wantPad(12, rp1.High)
	b.Write(pwmDuty, 0)
	b.Advance(20 * us)
	b.wantPWM(0, 50e3)
	b.wantPad(12, rp1.Low)
}

func TestPWMControlWaitsForUpdate(t *testing.T) {
	b := newPWM(t)
	b.Write(pwmCtrl, 0x109)
	b.Write(pwmGlobal, 0)
	b.Advance(40 * us)
	b.wantPWM(0.25, 50e3)
	b.Write(pwmGlobal, update|1)
	b.Want(pwmGlobal, 1)
	b.wantPWM(0.75, 50e3)
	b.wantEdges(rp1.Low, 45*us, 60*us)
	b.Write(pwmGlobal, update)
	b.wantPWM(1, 0)
}

func TestPWMLeadingEdgePhaseAndCommonRegisters(t *testing.T) {
	b := newPWM(t)
	b.Write(pwmGlobal, update)
	b.Write(pwm0+0x08, 499)
	b.Write(pwm0+0x0c, 100)
	b.Write(pwmCtrl, 0x116)
	b.Write(pwmPhase, 50)
	b.Write(pwmGlobal, update|1)
	b.wantEdges(rp1.Low, 7*us, 9*us, 17*us)
}

func TestPWMIsMeasuredAtThePad(t *testing.T) {
	b := newPWM(t)
	b.Write(ctrl(12), 1<<12)
	b.wantPWM(0.75, 50e3)
	b.Write(ctrl(12), 2<<12)
	b.wantPWM(0, 50e3)
	b.drive(12, rp1.High)
	b.wantNoPWM()
}

func TestPWMThroughAWire(t *testing.T) {
	b := newPWM(t)
	b.wire(12, 5)
	b.mux(funcRIO|fell, 5)
	b.Write(pcieINTE, 1<<5)
	b.Advance(time.Millisecond + us)
	b.wantNoEvent()
	b.wantBits(rioIn, 1<<5, 1<<5)
	if b.Stable(rioIn, model.Word) {
		t.Fatal("an input that follows a wave is declared stable")
	}
	b.Write(ctrl(5)+set, irqReset)
	b.Advance(4*us - 1)
	b.wantVector(0, false)
	b.Advance(1)
	b.wantVector(0, true)
	b.wantBits(rioIn, 1<<5, 0)
}

func TestPWMWrapInterrupt(t *testing.T) {
	b := newPWM(t)
	b.Write(pwmINTE, 1<<5)
	for range 3 {
		b.Advance(20*us - 1)
		b.wantVector(5, false)
		b.Advance(1)
		b.wantVector(5, true)
		b.Write(pwmINTR, 1<<5)
	}
}

func TestPWMRejects(t *testing.T) {
	b := newPWM(t)
	b.RejectsWrite(pwmCtrl, model.Word, 0x103, "mode 3 is not modelled")
	b.RejectsWrite(pwmCtrl+set, model.Word, 0x20, "bits 0x20 are not modelled")
	b.RejectsWrite(pwm0+0x10, model.Word, 1, "no register")
	b.RejectsWrite(pwm0+0x04, model.Word, 1<<31, "not modelled")
	if _, ok := b.PWM(2, 0); ok {
		t.Fatal("a block that does not exist has a value")
	}
}

func TestEveryEdgeOfAWaveChangesItsLevel(t *testing.T) {
	w := rp1.Wave{Start: time.Hour, Period: 1e9 / 3e6, High: 1e9 / 7e6}
	now := time.Minute
	for range 10_000 {
		next := w.NextEdge(now)
		if w.At(next-1) != w.At(now) || w.At(next) == w.At(now) {
			t.Fatalf("the edge after %v is not at %v", now, next)
		}
		now = next
	}
	if got := (rp1.Wave{Period: 100, High: 100}).NextEdge(0); got != rp1.Never {
		t.Fatalf("a flat wave has an edge at %v", got)
	}
}
