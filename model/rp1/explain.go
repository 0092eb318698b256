package rp1

import (
	"fmt"
	"strings"
)

// ExplainPad names the first thing that keeps the chip from driving a pin. It is empty unless the pin floats.
func (p *Peripherals) ExplainPad(pin int) string {
	if checkPin(pin) != nil || p.Pad(pin).Level != Floating {
		return ""
	}
	g := p.gpio
	switch kind := g.signal(pin).kind; {
	case g.pins[pin].pad.Has(padOutputDisable):
		return fmt.Sprintf("the output of gpio%d's pad is disabled", pin)
	case g.pins[pin].override(ctrlOEOver) != pass:
		return fmt.Sprintf("gpio%d's CTRL overrides its output enable", pin)
	case kind == noBlock:
		return fmt.Sprintf("gpio%d's CTRL selects function %d, which drives nothing here", pin, g.pins[pin].ctrl.Field(ctrlFunction))
	case kind == rioBlock:
		return fmt.Sprintf("gpio%d's bit in RIO's OE is clear", pin)
	default:
		return fmt.Sprintf("the block that gpio%d selects has no clock, or does not drive this line", pin)
	}
}

// ExplainPWM names the first thing that keeps a channel from pulsing at a pad, if there is one.
func (p *Peripherals) ExplainPWM(block, channel int) string {
	if !isChannel(block, channel) {
		return ""
	}
	pwm := p.pwm[block]
	switch pins, reading := pwm.port.carrying(channel), p.readings[block][channel]; {
	case pwm.applied.tick == 0:
		return fmt.Sprintf("clk_pwm%d is off", block)
	case pins == 0:
		return "no pin selects the channel, as " + strings.Join(selections(pwm.port.unit.line(channel)), " or ") + " would"
	case !reading.reaches && p.Pad(pins.first()).Level == Floating:
		return p.ExplainPad(pins.first())
	case !reading.reaches:
		return fmt.Sprintf("something else drives gpio%d", pins.first())
	case reading.wave.Period == 0:
		return "the channel is disabled or in mode 0; changes to either wait for bit 31 of GLOBAL_CTRL"
	default:
		return ""
	}
}

// selections lists the ways to give a line a pin.
func selections(line signal) (ways []string) {
	for pin, row := range muxTable() {
		for function, s := range row {
			if s == line {
				ways = append(ways, fmt.Sprintf("function %d of gpio%d", function, pin))
			}
		}
	}
	return ways
}
