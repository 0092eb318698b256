package rp1_test

import (
	"math"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

const (
	adcResult = adc + 0x04
	adcFCS    = adc + 0x08
	adcFIFO   = adc + 0x0c
	adcEnable = 1 << 0
	adcOnce   = 1 << 2
	adcMany   = 1 << 3
	adcReady  = 1 << 8
)

func newADC(t *testing.T) *bench {
	b := newBench(t)
	b.Write(clkADC, clockOn)
	b.Write(adc, adcEnable|1<<10)
	b.must(b.ADC().Set("in0", 3.3))
	b.must(b.ADC().Set("in2", 1.1))
	return b
}

// convert follows Raspberry Pi's Linux driver.
func (b *bench) convert(input uint32) uint32 {
	b.Write(adc+clr, 7<<12)
	b.Write(adc+set, input<<12)
	b.Write(adc+set, adcOnce)
	return b.Read(adcResult)
}

func TestADCConverts(t *testing.T) {
	b := newADC(t)
	for input, want := range []uint32{4095, 0, 1365} {
		if got := b.convert(uint32(input)); got != want {
			t.Errorf("input %d gives %d, want %d", input, got, want)
		}
		b.wantBits(adc, adcReady|adcOnce, adcReady)
	}
	b.must(b.ADC().Set("temperature", 60))
	if got := b.convert(4); got != 0 {
		t.Errorf("the thermometer gives %d while it is off", got)
	}
	b.Write(adc+set, 1<<1)
	if got := 27 - (float64(b.convert(4))*3.3/4095-0.706)/0.001721; math.Abs(got-60) > 0.25 {
		t.Errorf("the temperature reads %g, want 60", got)
	}
}

// An emulator answers a stable read itself, and is not told of a replayed sample.
func TestAFreeRunningResultIsNotStable(t *testing.T) {
	b := newADC(t)
	for cs, want := range map[uint32]bool{adcEnable: true, adcEnable | adcMany: false} {
		if b.Write(adc, cs); b.Stable(adcResult, model.Word) != want {
			t.Errorf("with CS at %#x, want stable = %v", cs, want)
		}
	}
}

func TestADCNeedsItsClock(t *testing.T) {
	b := newADC(t)
	b.Write(clkADC, 0)
	b.wantBits(adc, adcReady, 0)
	if got := b.convert(0); got != 0 {
		t.Fatalf("converted to %d with no clock", got)
	}
}

func TestADCRunsFreeWithoutEvents(t *testing.T) {
	b := newADC(t)
	b.Write(adc+set, adcMany)
	b.wantNoEvent()
	b.must(b.ADC().Set("in0", 1.1))
	b.Want(adcResult, 1365)
	b.Write(adc+clr, adcMany)
	b.must(b.ADC().Set("in0", 0))
	b.Want(adcResult, 1365)
}

func TestADCFIFO(t *testing.T) {
	b := newADC(t)
	b.Write(adc+0x10, 499<<8) // 10 µs
	b.Write(adcFCS, 2<<24|1)
	b.Write(adc+0x18, 1)
	b.Write(adc+set, 0b101<<16|adcMany)
	b.Advance(19 * us)
	b.wantVector(52, false)
	b.Advance(us)
	b.wantVector(52, true)
	b.Want(adcFIFO, 4095)
	b.Want(adcFIFO, 1365)
	b.wantVector(52, false)
	b.Read(adcFIFO)

	b.Write(adc+clr, 0x1f<<16)
	b.Advance(time.Millisecond)
	b.wantBits(adcFCS, 0xf0f00, 8<<16|0xe00) // overflow, underflow, full
	b.wantNoEvent()
}

func TestADCRejects(t *testing.T) {
	b := newADC(t)
	b.RejectsWrite(adc+set, model.Word, 5<<12|adcOnce, "no input 5")
	b.RejectsWrite(adcFCS, model.Word, 1<<3, "not modelled")
	b.RejectsWrite(adcResult, model.Word, 1, "read-only")
	wantError(t, b.ADC().Set("in0", 5), "0 to 3.3 V")
	wantError(t, b.ADC().Set("in4", 1), "unknown quantity")
}
