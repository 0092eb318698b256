package rp1

import (
	"fmt"
	"math"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/sensor"
)

const (
	adcThermometer = 4 // the input after the four pins
	adcInputs      = 5
	adcReference   = 3.3
	adcFullScale   = 4095
	adcCycles      = 96 // in one conversion
	adcDepth       = 8

	adcEnable      = 1 << 0
	adcSensorOn    = 1 << 1
	adcStartOnce   = 1 << 2
	adcStartMany   = 1 << 3
	adcReady       = 1 << 8
	adcSelect      = 0x7 << 12
	adcRoundRobin  = 0x1f << 16
	adcFIFOOn      = 1 << 0
	adcFIFOShift   = 1 << 1
	adcFIFODMA     = 1 << 3
	adcFIFOEmpty   = 1 << 8
	adcFIFOFull    = 1 << 9
	adcFIFOUnder   = 1 << 10
	adcFIFOOver    = 1 << 11
	adcFIFOLevel   = 0xf << 16
	adcFIFOTrigger = 0xf << 24
)

// adc is the 12-bit converter. A single conversion is over at once, since Linux allows it
// ten reads, and a read here takes none of the microsecond that it does over PCIe.
type adc struct {
	*model.Bank
	inputs *sensor.Values
	clock  *clockSlot
	irq    *model.Line
	timer  *model.Timer

	cs, result, fcs, div, enable, force *model.Reg
	fifo                                []uint32
}

// ADC returns the converter's inputs: in0 to in3, and the chip's temperature.
func (p *Peripherals) ADC() sensor.Source { return p.adc.inputs }

func newADC(env *model.Env, clock *clockSlot, irq model.Wire) *adc {
	var inputs []sensor.Quantity
	for i := range adcThermometer {
		inputs = append(inputs, sensor.Quantity{Name: fmt.Sprint("in", i), Unit: "V", Max: adcReference})
	}
	inputs = append(inputs, sensor.Quantity{Name: "temperature", Unit: "°C", Min: -40, Max: 125, Initial: 40})
	a := &adc{Bank: model.NewBank(env, aliased), inputs: sensor.NewValues(env, inputs...), clock: clock, irq: env.NewLine(irq)}
	a.timer = env.NewTimer(func() {
		a.convert()
		a.update()
	})
	env.Keep(&a.fifo)

	update := func(_, _ uint32) { a.update() }
	a.cs = a.Add(model.Register{
		Name: "CS", Writable: adcEnable | adcSensorOn | adcStartMany | adcSelect | adcRoundRobin,
		Check: checkADCStart, Write: a.writeCS, Stable: model.Always,
		Read: func() uint32 { return a.cs.Get() | model.Flag(a.powered(a.cs.Get()), adcReady) },
	})
	a.result = a.Add(model.Register{
		Name: "RESULT", Offset: 0x04, ReadOnly: true, Read: a.readResult,
		Stable: func() bool { return !a.followsInput(a.cs.Get()) }, // An input may move with no event.
	})
	a.fcs = a.Add(model.Register{
		Name: "FCS", Offset: 0x08, Writable: adcFIFOTrigger | 0x7, ClearOnOne: adcFIFOUnder | adcFIFOOver,
		Unsupported: adcFIFODMA, Write: update, Read: a.readFCS, Stable: model.Always,
	})
	a.Add(model.Register{Name: "FIFO", Offset: 0x0c, ReadOnly: true, Read: a.pop})
	a.div = a.Add(model.Register{Name: "DIV", Offset: 0x10, Writable: 0xffffff})
	a.Add(view("INTR", 0x14, a.raw))
	a.enable = a.Add(model.Register{Name: "INTE", Offset: 0x18, Writable: 1, Write: update})
	a.force = a.Add(model.Register{Name: "INTF", Offset: 0x1c, Writable: 1, Write: update})
	a.Add(view("INTS", 0x20, a.pending))
	return a
}

func checkADCStart(cs uint32) error {
	if input := model.Extract(cs, adcSelect); input >= adcInputs && cs&(adcStartOnce|adcStartMany) != 0 {
		return fmt.Errorf("there is no input %d to convert", input)
	}
	return nil
}

func (a *adc) powered(cs uint32) bool { return cs&adcEnable != 0 && a.clock.rate() > 0 }

func (a *adc) freeRunning(cs uint32) bool { return a.powered(cs) && cs&adcStartMany != 0 }

func (a *adc) writeCS(old, value uint32) {
	if a.followsInput(old) {
		a.result.Set(a.sample(old))
	}
	if value&adcStartOnce != 0 && a.powered(value) {
		a.convert()
	}
	a.update()
}

// followsInput reports whether conversions run free with no event of their own.
func (a *adc) followsInput(cs uint32) bool { return a.freeRunning(cs) && !a.timer.Armed() }

func (a *adc) readResult() uint32 {
	if cs := a.cs.Get(); a.followsInput(cs) {
		return a.sample(cs)
	}
	return a.result.Get()
}

// sample is the code for the input that cs selects.
func (a *adc) sample(cs uint32) uint32 {
	var volts float64
	if input := int(model.Extract(cs, adcSelect)); input < adcThermometer {
		volts = a.inputs.Value(input)
	} else if cs&adcSensorOn != 0 {
		volts = 0.706 - 0.001721*(a.inputs.Value(adcThermometer)-27)
	}
	return uint32(math.Round(volts / adcReference * adcFullScale))
}

func (a *adc) convert() {
	code := a.sample(a.cs.Get())
	a.result.Set(code)
	switch {
	case !a.fcs.Has(adcFIFOOn):
	case len(a.fifo) == adcDepth:
		a.fcs.SetBits(adcFIFOOver, true)
	case a.fcs.Has(adcFIFOShift):
		a.fifo = append(a.fifo, code>>4)
	default:
		a.fifo = append(a.fifo, code)
	}
	if turns := a.cs.Field(adcRoundRobin); turns != 0 {
		input := (a.cs.Field(adcSelect) + 1) % adcInputs
		for turns>>input&1 == 0 {
			input = (input + 1) % adcInputs
		}
		a.cs.SetField(adcSelect, input)
	}
}

// update runs the timer for as long as conversions do more than refresh the result.
func (a *adc) update() {
	filling := a.fcs.Has(adcFIFOOn) && (len(a.fifo) < adcDepth || !a.fcs.Has(adcFIFOOver))
	switch {
	case !a.freeRunning(a.cs.Get()), !filling && !a.cs.Has(adcRoundRobin):
		a.timer.Stop()
	case !a.timer.Armed():
		cycles := max(1+float64(a.div.Get())/256, adcCycles)
		a.timer.After(max(nanoseconds(cycles*float64(time.Second)/a.clock.rate()), 1))
	}
	a.irq.Set(a.pending() != 0)
}

func (a *adc) readFCS() uint32 {
	flags := a.fcs.Get() | model.Flag(len(a.fifo) == 0, adcFIFOEmpty) | model.Flag(len(a.fifo) == adcDepth, adcFIFOFull)
	return model.Insert(flags, adcFIFOLevel, uint32(len(a.fifo)))
}

func (a *adc) pop() (code uint32) {
	if len(a.fifo) == 0 {
		a.fcs.SetBits(adcFIFOUnder, true)
	} else {
		code, a.fifo = a.fifo[0], a.fifo[1:]
	}
	a.update()
	return code
}

func (a *adc) raw() uint32 {
	return model.Flag(len(a.fifo) >= max(int(a.fcs.Field(adcFIFOTrigger)), 1), 1)
}

func (a *adc) pending() uint32 { return a.raw()&a.enable.Get() | a.force.Get() }
