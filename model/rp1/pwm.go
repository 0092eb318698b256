package rp1

import (
	"fmt"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

const (
	pwmBlocks   = 2
	pwmChannels = 4

	pwmSetUpdate = 1 << 31

	pwmMode        = 0x7
	pwmInvert      = 1 << 3
	pwmBind        = 1 << 4 // use the common range and duty
	pwmUnsupported = 0x7 << 5
	pwmFIFOPop     = 1 << 8

	pwmZero         = 0
	pwmTrailingEdge = 1
	pwmLeadingEdge  = 6

	pwmFlushDone = 1 << 6
	pwmFIFOEmpty = 1 << 2
	pwmWrapped   = 1 << 5 // channel 0's, with the others' above it
	pwmWraps     = 0xf * pwmWrapped
)

// pwm is a block of four counters (datasheet 3.4). Its outputs are waves: it needs an event
// only when a wrap has something to do.
type pwm struct {
	*model.Bank
	env   *model.Env
	port  port
	clock *clockSlot
	irq   *model.Line

	global, commonRange, commonDuty *model.Reg
	wrapped, enable, force          *model.Reg
	channels                        [pwmChannels]pwmChannel

	// applied holds the settings that take effect on SET_UPDATE, or when the clock changes.
	applied struct {
		tick        float64 // in nanoseconds; zero while the clock is stopped
		commonRange uint32
	}
}

type pwmChannel struct {
	ctrl, top, phase, duty *model.Reg
	wrap                   *model.Timer
	counter                pwmCounter
}

type pwmCounter struct {
	enabled   bool
	ctrl      uint32
	top, duty uint32        // as loaded at the last wrap
	origin    time.Duration // when the count was zero
}

func newPWM(env *model.Env, port port, clock *clockSlot, irq model.Wire) *pwm {
	p := &pwm{Bank: model.NewBank(env, aliased), env: env, port: port, clock: clock, irq: env.NewLine(irq)}
	env.Keep(&p.applied)
	env.OnReset(p.clockChanged)
	setting := func(name string, offset uint64, bits model.Field) *model.Reg {
		return p.Add(model.Register{Name: name, Offset: offset, Writable: bits, Write: p.schedule})
	}
	p.global = p.Add(model.Register{Name: "GLOBAL_CTRL", Writable: 1<<pwmChannels - 1, Write: p.writeGlobal})
	p.Add(model.Register{Name: "FIFO_CTRL", Offset: 0x04, Reset: 0x20000 | pwmFlushDone, Writable: 0x1ff800, Unsupported: 1 << 31})
	p.commonRange = setting("COMMON_RANGE", 0x08, model.All)
	p.commonDuty = setting("COMMON_DUTY", 0x0c, model.All)
	for n := range p.channels {
		c, name, offset := &p.channels[n], fmt.Sprint("CHAN", n), 0x14+0x10*uint64(n)
		c.ctrl = p.Add(model.Register{
			Name: name + "_CTRL", Offset: offset, Reset: pwmFIFOPop,
			Writable: 0xfffff11f, Unsupported: pwmUnsupported, Check: checkPWMMode,
		})
		c.top = setting(name+"_RANGE", offset+4, model.All)
		c.phase = setting(name+"_PHASE", offset+8, model.All)
		c.duty = setting(name+"_DUTY", offset+12, model.All)
		c.wrap = env.NewTimer(func() { p.wrap(n) })
		env.Keep(&c.counter)
	}
	p.wrapped = p.Add(model.Register{Name: "INTR", Offset: 0x54, Reset: pwmFIFOEmpty, ClearOnOne: pwmWraps, Write: p.schedule})
	p.enable = setting("INTE", 0x58, 0x1ff)
	p.force = setting("INTF", 0x5c, 0x1ff)
	p.Add(view("INTS", 0x60, p.pending))
	return p
}

func checkPWMMode(ctrl uint32) error {
	switch mode := ctrl & pwmMode; mode {
	case pwmZero, pwmTrailingEdge, pwmLeadingEdge:
		return nil
	default:
		return fmt.Errorf("mode %d is not modelled; modes 0, 1 and 6 are", mode)
	}
}

func (p *pwm) pending() uint32 { return p.wrapped.Get()&p.enable.Get() | p.force.Get() }

func (p *pwm) writeGlobal(_, value uint32) {
	if value&pwmSetUpdate == 0 {
		return
	}
	p.applied.commonRange = p.commonRange.Get()
	for n := range p.channels {
		c := &p.channels[n]
		wasEnabled := c.counter.enabled
		c.counter.enabled, c.counter.ctrl = p.global.Has(1<<n), c.ctrl.Get()
		if c.counter.enabled && !wasEnabled {
			p.restart(c)
		}
	}
	p.update()
}

func (p *pwm) clockChanged() {
	var tick float64
	if rate := p.clock.rate(); rate > 0 {
		tick = float64(time.Second) / rate
	}
	if tick == p.applied.tick {
		return
	}
	p.applied.tick = tick
	for n := range p.channels {
		p.restart(&p.channels[n])
	}
	p.update()
}

// restart loads a counter's range and duty, and starts it from its phase.
func (p *pwm) restart(c *pwmChannel) {
	c.counter.top, c.counter.duty = p.next(c)
	c.counter.origin = p.env.Now() - nanoseconds(float64(min(c.phase.Get(), c.counter.top))*p.applied.tick)
	c.wrap.Stop()
}

// next returns the range and duty that a counter will load at its next wrap.
func (p *pwm) next(c *pwmChannel) (top, duty uint32) {
	if c.counter.ctrl&pwmBind != 0 {
		return p.applied.commonRange, p.commonDuty.Get()
	}
	return c.top.Get(), c.duty.Get()
}

func (p *pwm) outdated(c *pwmChannel) bool {
	top, duty := p.next(c)
	return top != c.counter.top || duty != c.counter.duty
}

func (p *pwm) wrap(n int) {
	p.wrapped.SetBits(pwmWrapped<<n, true)
	if c := &p.channels[n]; p.outdated(c) {
		c.counter.top, c.counter.duty = p.next(c)
		c.counter.origin = p.env.Now()
	}
	p.update()
}

func (p *pwm) update() {
	p.schedule(0, 0)
	p.port.refresh()
}

// schedule asks for an event at each next wrap that will load a setting or raise a flag.
func (p *pwm) schedule(_, _ uint32) {
	for n := range p.channels {
		c := &p.channels[n]
		switch w := p.count(c); {
		case w.Period == 0, p.wrapped.Has(pwmWrapped<<n) && !p.outdated(c):
			c.wrap.Stop()
		case !c.wrap.Armed():
			c.wrap.At(w.after(p.env.Now(), w.Period))
		}
	}
	p.irq.Set(p.pending() != 0)
}

// count is a counter's comparison with its duty. It counts from zero to its range inclusive.
func (p *pwm) count(c *pwmChannel) Wave {
	if !c.counter.enabled || p.applied.tick == 0 {
		return Wave{}
	}
	ticks := float64(c.counter.top) + 1
	return Wave{Start: c.counter.origin, Period: ticks * p.applied.tick, High: min(float64(c.counter.duty), ticks) * p.applied.tick}
}

// wave is a channel's output.
func (p *pwm) wave(channel int) Wave {
	c := &p.channels[channel]
	w := p.count(c)
	switch c.counter.ctrl & pwmMode {
	case pwmZero:
		w = Wave{}
	case pwmLeadingEdge:
		w.Start += nanoseconds(w.Period - w.High)
	}
	if c.counter.ctrl&pwmInvert != 0 {
		return w.inverted()
	}
	return w
}

func (p *pwm) output(channel int) (value Pad, enabled bool) {
	return p.wave(channel).pad(), p.applied.tick > 0
}

// A pwmReading is a channel as it is seen from outside.
type pwmReading struct {
	wave    Wave
	reaches bool
}

// read measures a channel at the first pad that it drives alone.
func (p *pwm) read(channel int) pwmReading {
	if p.applied.tick == 0 {
		return pwmReading{}
	}
	g := p.port.gpio
	for pin := range p.port.carrying(channel).all {
		pad := g.outside.pads[pin]
		if pad.Level == Floating || pad != g.drive(pin) {
			continue
		}
		w := pad.Wave
		if pad.Level != Pulsing {
			w = Wave{Period: p.wave(channel).Period}
		}
		if pad.Level == High {
			w = w.inverted()
		}
		return pwmReading{w, true}
	}
	return pwmReading{}
}

// PWM returns what a channel puts on a pad, with the pin's overrides applied. It reports
// false if the channel reaches no pad, has no clock, or is fought by another driver.
func (p *Peripherals) PWM(block, channel int) (Wave, bool) {
	if !isChannel(block, channel) {
		return Wave{}, false
	}
	r := p.readings[block][channel]
	return r.wave, r.reaches
}

func isChannel(block, channel int) bool {
	return block >= 0 && block < pwmBlocks && channel >= 0 && channel < pwmChannels
}
