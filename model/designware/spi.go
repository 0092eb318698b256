package designware

import "github.com/voln-vp/voln-vp/model"

// SPIOutputs is what an [SPI] controller does to its pins, besides shifting.
type SPIOutputs struct {
	Selected  uint32 // a bit for each asserted chip select; frames are shifting if there is one
	ClockIdle bool   // the clock's level between transfers
}

// An SPIBus is what an [SPI] controller talks to, a frame at a time.
type SPIBus interface {
	// Drive is called when the outputs may have changed.
	Drive(SPIOutputs)
	// Exchange shifts a frame each way. The mode is 2 x CPOL + CPHA.
	Exchange(mode, bits int, out uint32) (in uint32)
}

// SPI is a DW_apb_ssi 4.02 in controller mode, with FIFOs of 64 frames of up to 32 bits.
type SPI struct {
	*model.Bank
	clock Clock
	bus   SPIBus
	irq   *model.Line
	timer *model.Timer

	control, frames, enable, selects, divider *model.Reg
	txThreshold, rxThreshold, mask            *model.Reg

	state struct {
		tx, rx    []uint32
		selected  uint32
		out       uint32 // the frame under way
		receiving bool   // the sending part of a transfer that then receives is over
		remaining uint32 // frames still to be received
		latched   uint32
	}
}

// NewSPI returns a controller whose interrupt is a level on irq.
func NewSPI(env *model.Env, clock Clock, bus SPIBus, irq model.Wire) *SPI {
	c := &SPI{Bank: model.NewBank(env, model.Layout{}), clock: clock, bus: bus, irq: env.NewLine(irq)}
	c.timer = env.NewTimer(c.finishFrame)
	env.Keep(&c.state)
	c.addRegisters(registers{c.Bank, c.enabled, c.Resume})
	return c
}

func (c *SPI) enabled() bool { return c.enable.Has(1) }

// Resume starts the next frame if it can, and brings the outputs and interrupt up to date.
func (c *SPI) Resume() {
	s := &c.state
	if !c.timer.Armed() && c.divider.Get() != 0 && c.clock() > 0 {
		if s.selected == 0 && len(s.tx) > 0 {
			s.selected, s.receiving = c.selects.Get(), false
		}
		// As on the chip, a driver that lets the FIFO run dry loses its chip select.
		if s.selected != 0 && c.nextFrame() {
			c.timer.After(c.clock.span(uint32(c.frameBits()) * c.divider.Get()))
		} else {
			s.selected = 0
		}
	}
	c.bus.Drive(SPIOutputs{Selected: s.selected, ClockIdle: c.control.Has(ctrlPolarity)})
	c.irq.Set(c.raw()&c.mask.Get() != 0)
}

// nextFrame loads the shift register, and reports whether the transfer goes on.
func (c *SPI) nextFrame() bool {
	s := &c.state
	direction := c.control.Field(ctrlDirection)
	if !s.receiving && (direction == receiveOnly || direction == sendThenReceive && len(s.tx) == 0) {
		s.receiving, s.remaining, s.out = true, c.frames.Get()+1, 0
	}
	switch {
	case s.receiving && s.remaining > 0:
		s.remaining--
		s.tx = nil // what started the transfer is not sent
	case !s.receiving && len(s.tx) > 0:
		s.out = pop(&s.tx)
	default:
		return false
	}
	return true
}

func (c *SPI) finishFrame() {
	s := &c.state
	in := c.bus.Exchange(int(c.control.Field(ctrlMode)), c.frameBits(), s.out)
	if c.control.Has(ctrlLoopback) {
		in = s.out
	}
	switch {
	case !s.receiving && c.control.Field(ctrlDirection) != bothWays:
	case len(s.rx) == spiDepth:
		s.latched |= spiRxOver
	default:
		s.rx = append(s.rx, in&model.Bits(c.frameBits()-1, 0))
	}
	c.Resume()
}

func (c *SPI) queue(_, frame uint32) {
	switch s := &c.state; {
	case !c.enabled():
	case len(s.tx) == spiDepth:
		s.latched |= spiTxOver
	default:
		s.tx = append(s.tx, frame)
	}
	c.Resume()
}

func (c *SPI) receive() (frame uint32) {
	if s := &c.state; len(s.rx) > 0 {
		frame = pop(&s.rx)
	} else if c.enabled() {
		s.latched |= spiRxUnder
	}
	c.Resume()
	return frame
}

func (c *SPI) writeEnable(_, _ uint32) {
	if s := &c.state; !c.enabled() {
		c.timer.Stop()
		s.tx, s.rx, s.selected, s.latched = nil, nil, 0, 0
	}
	c.Resume()
}
