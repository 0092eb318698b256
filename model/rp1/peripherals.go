// Package rp1 models the peripherals of RP1, the Raspberry Pi 5's I/O chip: its GPIO,
// clocks, PWM, UARTs, I2C, SPI and ADC. Section numbers refer to Raspberry Pi's datasheet,
// "RP1 Peripherals".
//
// [Peripherals] has two sides. The guest's side is its registers, which package endpoint
// puts behind PCIe. The outside is for tests: they drive and read pads, wire pins together,
// attach parts, set the ADC's inputs, and talk to the UARTs.
package rp1

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// Where the blocks are in BAR1 (datasheet table 2). Those of one kind follow each other.
const (
	blockSize   = 0x4000
	aliasStride = 0x1000

	sysinfoBase     = 0x00000
	resetsBase      = 0x14000
	clocksBase      = 0x18000
	videoClocksBase = 0x1c000
	pllBase         = 0x20000
	uartBase        = 0x30000
	spi8Base        = 0x4c000
	spiBase         = 0x50000
	i2cBase         = 0x70000
	pwmBase         = 0x98000
	adcBase         = 0xc8000
	ioBankBase      = 0xd0000
	rioBase         = 0xe0000
	padsBase        = 0xf0000
)

// The blocks' interrupt vectors. The GPIO banks have the first three.
const (
	i2cVector = 7
	adcVector = 52
)

var (
	pwmVectors  = [pwmBlocks]int{5, 41}
	uartVectors = [UARTs]int{25, 42, 43, 44, 45, 46}
	spiVectors  = [...]int{19, 20, 21, 22, 23, 24, 54, 55, 56}
)

// aliased is the layout of the blocks that were designed for RP1.
var aliased = model.Layout{AliasStride: aliasStride}

// view is a read-only register that only looks at state.
func view(name string, offset uint64, read func() uint32) model.Register {
	return model.Register{Name: name, Offset: offset, ReadOnly: true, Read: read, Stable: model.Always}
}

// Peripherals is the blocks of BAR1 as one [model.Device], and the pins that they share.
// A block reaches a pin only while the pin's function selects it and its clock runs.
type Peripherals struct {
	*model.Map
	env    *model.Env
	irq    func(vector int, high bool)
	clocks *clocks
	resets *resets
	gpio   *gpio
	adc    *adc
	pwm    [pwmBlocks]*pwm
	uarts  [UARTs]*uart
	i2c    [7]*i2cBus
	spi    [len(spiVectors)]*spiBus // nil for the two that are targets

	wake     *model.Timer // resumes the blocks that a change of pins may have freed
	readings [pwmBlocks][pwmChannels]pwmReading
	onChange func(Change)
	onUART   func(Character)
}

// NewPeripherals builds the blocks. They call irq when the level of a source changes.
func NewPeripherals(env *model.Env, irq func(vector int, high bool)) *Peripherals {
	p := &Peripherals{Map: model.NewMap(env), env: env, irq: irq, onUART: func(Character) {}}
	p.wake = env.NewTimer(p.resume)
	env.Persist(&p.readings)
	p.addSystem()
	p.addGPIO()
	p.addConverters()
	p.addSerial()
	env.OnReset(p.refresh)
	return p
}

func (p *Peripherals) vector(n int) model.Wire { return func(high bool) { p.irq(n, high) } }

// place maps the n-th block of a kind.
func (p *Peripherals) place(base uint64, n int, block model.Device) {
	p.Add(base+uint64(n)*blockSize, blockSize, block)
}

func (p *Peripherals) addSystem() {
	sysinfo := model.NewBank(p.env.Sub("sysinfo"), model.Layout{})
	sysinfo.Add(model.Register{Name: "CHIP_ID", Reset: 0x20001927, ReadOnly: true})
	sysinfo.Add(model.Register{Name: "PLATFORM", Offset: 4, Reset: 2, ReadOnly: true}) // silicon, not an FPGA
	p.place(sysinfoBase, 0, sysinfo)

	p.resets = newResets(p.env.Sub("resets"), p.refresh)
	p.place(resetsBase, 0, p.resets)

	p.clocks = newClocks(p.env, p.clocksChanged)
	p.place(clocksBase, 0, p.clocks.main)
	p.place(videoClocksBase, 0, p.clocks.video)
	for n, pll := range p.clocks.plls {
		p.place(pllBase, n, pll)
	}
}

func (p *Peripherals) addGPIO() {
	p.gpio = newGPIO(p.env, p.vector)
	p.gpio.output, p.gpio.changed = p.output, p.pinsChanged
	for n, b := range p.gpio.banks {
		p.place(ioBankBase, n, b.io)
		p.place(rioBase, n, b.rio)
		p.place(padsBase, n, b.pads)
	}
}

func (p *Peripherals) addConverters() {
	env := p.env.Sub("adc")
	p.adc = newADC(env, p.clocks.adc, p.vector(adcVector))
	p.place(adcBase, 0, p.resets.guard(resetADC, env, p.adc))
	for n := range p.pwm {
		env := p.env.Sub(fmt.Sprint("pwm", n))
		p.pwm[n] = newPWM(env, p.gpio.port(pwmBlock, n), p.clocks.pwm[n], p.vector(pwmVectors[n]))
		p.place(pwmBase, n, p.resets.guard(resetPWM+n, env, p.pwm[n]))
	}
}

func (p *Peripherals) addSerial() {
	for n := range p.uarts {
		env := p.env.Sub(fmt.Sprint("uart", n))
		p.uarts[n] = newUART(env, p.gpio.port(uartBlock, n), p.clocks.uart, p.vector(uartVectors[n]), p.carry, p.heard)
		p.place(uartBase, n, p.resets.guard(resetUART+n, env, p.uarts[n]))
	}
	for n := range p.i2c {
		env := p.env.Sub(fmt.Sprint("i2c", n))
		p.i2c[n] = newI2CBus(env, p.gpio.port(i2cBlock, n), p.clocks.sys, p.vector(i2cVector+n))
		p.place(i2cBase, n, p.resets.guard(resetI2C+n, env, p.i2c[n].controller))
	}
	for n := range p.spi {
		port := p.gpio.port(spiBlock, n)
		if port.pins == 0 {
			continue
		}
		env := p.env.Sub(fmt.Sprint("spi", n))
		p.spi[n] = newSPIBus(env, port, p.clocks.sys, p.vector(spiVectors[n]))
		if block := p.resets.guard(resetSPI+n, env, p.spi[n].controller); n == 8 {
			p.place(spi8Base, 0, block)
		} else {
			p.place(spiBase, n, block)
		}
	}
}

// output is what a block asks of the pins that carry one of its lines.
func (p *Peripherals) output(s signal) (value Pad, enabled bool) {
	switch s.kind {
	case pwmBlock:
		return p.pwm[s.number].output(s.role)
	case uartBlock:
		return p.uarts[s.number].output(s.role)
	case i2cBlock:
		return p.i2c[s.number].output(s.role)
	default:
		return p.spi[s.number].output(s.role)
	}
}

func (p *Peripherals) refresh() { p.gpio.refresh(allPins) }

func (p *Peripherals) clocksChanged() {
	for _, block := range p.pwm {
		block.clockChanged()
	}
	p.adc.update()
	p.resume()
	p.refresh()
}

// resume lets the serial blocks go on with whatever was held up.
func (p *Peripherals) resume() {
	for _, u := range p.uarts {
		u.resume()
	}
	for _, b := range p.i2c {
		b.controller.Resume()
	}
	for _, b := range p.spi {
		if b != nil {
			b.controller.Resume()
		}
	}
}

// pinsChanged follows every refresh of some pins, whether or not any pad moved.
func (p *Peripherals) pinsChanged(moved pinSet) {
	for _, b := range p.spi {
		if b != nil {
			b.parts.Select(uint64(p.gpio.outside.low))
		}
	}
	// The refresh may have come from within one of these blocks, so they resume afterwards.
	if p.anyFreed() {
		p.wake.After(0)
	}
	p.report(moved)
}

func (p *Peripherals) anyFreed() bool {
	for _, u := range p.uarts {
		if u.canSend() || u.canReceive() {
			return true
		}
	}
	for _, b := range p.i2c {
		if b.controller.Waiting() {
			return true
		}
	}
	return false
}

// report tells the observer of the pads that moved, and of the PWM channels that changed.
func (p *Peripherals) report(moved pinSet) {
	before := p.readings
	for block, readings := range p.readings {
		for channel := range readings {
			p.readings[block][channel] = p.pwm[block].read(channel)
		}
	}
	if p.onChange == nil {
		return
	}
	after := p.readings
	for pin := range moved.all {
		p.onChange(Change{Pin: pin})
	}
	for block, readings := range after {
		for channel, reading := range readings {
			if reading != before[block][channel] {
				p.onChange(Change{Pin: -1, Block: block, Channel: channel})
			}
		}
	}
}
