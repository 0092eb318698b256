package rp1

import (
	"fmt"
	"math"
	"time"
)

// Pins is the number of GPIO pins. The first 28 are on the Pi 5's header.
const Pins = 54

// A Level is what a probe on a pad would find.
type Level uint8

const (
	// Floating is a pad that nothing drives, though it may be pulled.
	Floating Level = iota
	// Low is a pad driven low.
	Low
	// High is a pad driven high.
	High
	// Conflict is a pad whose drivers disagree.
	Conflict
	// Pulsing is a pad that follows a [Wave].
	Pulsing
	// Traffic is a UART, I2C or SPI line while bytes cross it. Their bits are not modelled.
	Traffic
)

func (l Level) String() string {
	switch l {
	case Floating:
		return "z"
	case Low:
		return "0"
	case High:
		return "1"
	case Pulsing:
		return "pulsing"
	default:
		return "x"
	}
}

// A Pad is the state of a pin, as seen from outside the chip.
type Pad struct {
	Level Level
	Wave  Wave // set if Level is Pulsing
}

func driven(high bool) Pad {
	if high {
		return Pad{Level: High}
	}
	return Pad{Level: Low}
}

// At is the pad's level at an instant, which is never [Pulsing].
func (p Pad) At(t time.Duration) Level {
	if p.Level == Pulsing {
		return driven(p.Wave.At(t)).Level
	}
	return p.Level
}

// join is what two drivers make of one wire.
func (p Pad) join(other Pad) Pad {
	switch {
	case p.Level == Floating:
		return other
	case other.Level == Floating, other == p:
		return p
	default:
		return Pad{Level: Conflict}
	}
}

func (p Pad) inverted() Pad {
	switch p.Level {
	case Low, High:
		return driven(p.Level == Low)
	case Pulsing:
		return p.Wave.inverted().pad()
	default:
		return p
	}
}

// Never is later than any guest time.
const Never time.Duration = math.MaxInt64

// A Wave describes a pulse train, so that its edges cost nothing until someone asks for them.
type Wave struct {
	Start  time.Duration // the guest time of one of its rising edges
	Period float64       // in nanoseconds; zero if its counter is stopped
	High   float64       // for how many nanoseconds of each period it is high
	Rest   bool          // its level if Period is zero
}

// Duty is the share of the time for which the wave is high, from 0 to 1.
func (w Wave) Duty() float64 {
	switch {
	case w.Period > 0:
		return w.High / w.Period
	case w.Rest:
		return 1
	default:
		return 0
	}
}

// Frequency is in hertz, and zero if Period is.
func (w Wave) Frequency() float64 {
	if w.Period == 0 {
		return 0
	}
	return float64(time.Second) / w.Period
}

func (w Wave) flat() bool { return w.High <= 0 || w.High >= w.Period }

// At reports whether the wave is high at a guest time.
func (w Wave) At(t time.Duration) bool {
	if w.flat() {
		return w.Duty() > 0
	}
	return float64(t-w.Start) < w.lastRise(t)+w.High
}

// NextEdge is the first guest time after t at which the level has changed, or [Never].
func (w Wave) NextEdge(t time.Duration) time.Duration {
	if w.flat() {
		return Never
	}
	high, offset := w.At(t), w.Period
	if high {
		offset = w.High
	}
	// An edge on a whole nanosecond may round either way, and At has the last word.
	switch edge := w.after(t, offset); {
	case w.At(edge-1) != high:
		return edge - 1
	case w.At(edge) == high:
		return edge + 1
	default:
		return edge
	}
}

// lastRise is when the period that holds t began, in nanoseconds from Start.
func (w Wave) lastRise(t time.Duration) float64 {
	return math.Floor(float64(t-w.Start)/w.Period) * w.Period
}

// after is the time that is offset into the period that holds t, and in any case after t.
func (w Wave) after(t time.Duration, offset float64) time.Duration {
	return max(w.Start+time.Duration(math.Ceil(w.lastRise(t)+offset)), t+1)
}

func (w Wave) inverted() Wave {
	if w.Period == 0 {
		return Wave{Rest: !w.Rest}
	}
	return Wave{Start: w.Start + nanoseconds(w.High), Period: w.Period, High: w.Period - w.High}
}

func (w Wave) pad() Pad {
	if w.flat() {
		return driven(w.Duty() > 0)
	}
	return Pad{Level: Pulsing, Wave: w}
}

func nanoseconds(n float64) time.Duration { return time.Duration(math.Round(n)) }

// A Change tells of a new state at a pad or, if Pin is negative, of a PWM channel.
type Change struct {
	Pin            int
	Block, Channel int
}

// OnChange sets the function that hears of every change, at its guest time. The edges of a
// [Wave] are not changes, and a restore is silent.
func (p *Peripherals) OnChange(f func(Change)) { p.onChange = f }

// Pad returns the state of a pin. One that does not exist floats.
func (p *Peripherals) Pad(pin int) Pad {
	if checkPin(pin) != nil {
		return Pad{}
	}
	return p.gpio.outside.pads[pin]
}

// Drive drives a pin [Low] or [High] from outside the chip, or lets it go with [Floating].
// The drive outlasts a reset.
func (p *Peripherals) Drive(pin int, level Level) error {
	if err := checkPin(pin); err != nil {
		return err
	}
	if level > High {
		return fmt.Errorf("gpio%d can be driven to 0, 1 or z, but not to %v", pin, level)
	}
	p.gpio.outside.drives[pin] = level
	p.gpio.refresh(only(pin))
	return nil
}

// Wire joins two pins. Wires outlast a reset, and are part of a snapshot.
func (p *Peripherals) Wire(a, b int) error {
	for _, pin := range [...]int{a, b} {
		if err := checkPin(pin); err != nil {
			return err
		}
	}
	if a == b {
		return fmt.Errorf("a wire needs two different pins, not gpio%d twice", a)
	}
	net := p.gpio.net(only(a) | only(b))
	for pin := range net.all {
		p.gpio.outside.nets[pin] = net
	}
	p.gpio.refresh(net)
	return nil
}

func checkPin(pin int) error {
	if pin < 0 || pin >= Pins {
		return fmt.Errorf("there is no gpio%d; the pins are gpio0 to gpio%d", pin, Pins-1)
	}
	return nil
}
