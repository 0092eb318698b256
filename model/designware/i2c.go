package designware

import "github.com/voln-vp/voln-vp/model"

// I2CLines is what something other than the controller is doing to the bus.
type I2CLines uint8

const (
	// LinesFree is a working bus.
	LinesFree I2CLines = iota
	// ClockHeld makes the controller wait.
	ClockHeld
	// DataHeld makes the controller lose arbitration.
	DataHeld
)

// An I2CBus is what an [I2C] controller talks to, a byte at a time.
type I2CBus interface {
	Lines() I2CLines
	// SetBusy brackets the time for which the controller owns the bus.
	SetBusy(busy bool)
	Start(address uint8, read bool) (ack bool)
	Write(data byte) (ack bool)
	Read() byte
	Stop()
}

// I2C is a DW_apb_i2c 2.02 in controller mode, with FIFOs of 32 entries.
type I2C struct {
	*model.Bank
	clock Clock
	bus   I2CBus
	irq   *model.Line
	timer *model.Timer

	con, tar, enable, mask   *model.Reg
	rxThreshold, txThreshold *model.Reg
	standard, fast           [2]*model.Reg // SCL's high and low counts
	spike                    *model.Reg

	state struct {
		tx          []uint32
		rx          []byte
		command     uint32 // the one under way, or else the last
		phase       i2cPhase
		ownsBus     bool
		latched     uint32
		abortSource uint32
	}
}

// An i2cPhase is what is crossing the bus.
type i2cPhase uint8

const (
	between i2cPhase = iota
	addressing
	transferring
)

// NewI2C returns a controller whose interrupt is a level on irq.
func NewI2C(env *model.Env, clock Clock, bus I2CBus, irq model.Wire) *I2C {
	c := &I2C{Bank: model.NewBank(env, model.Layout{}), clock: clock, bus: bus, irq: env.NewLine(irq)}
	c.timer = env.NewTimer(c.finishPhase)
	env.Keep(&c.state)
	c.addRegisters(registers{c.Bank, c.enabled, c.Resume})
	return c
}

func (c *I2C) enabled() bool { return c.enable.Has(enableOn) }

// Waiting reports whether there are commands that have not been able to start.
func (c *I2C) Waiting() bool { return len(c.state.tx) > 0 && c.state.phase == between }

// Resume starts the next command if it can, and brings the interrupt up to date. With no
// command to follow one that had no stop bit, the controller keeps the bus.
func (c *I2C) Resume() {
	s := &c.state
	noRoom := len(s.rx) == i2cDepth && c.con.Has(conRxFullHold)
	if c.Waiting() && !noRoom && !c.enable.Has(enableBlock) && c.clock() > 0 && c.bus.Lines() != ClockHeld {
		c.begin(pop(&s.tx))
	}
	c.irq.Set(c.raw()&c.mask.Get() != 0)
}

func (c *I2C) begin(command uint32) {
	s := &c.state
	restart := command&cmdRestart != 0 || (command^s.command)&cmdRead != 0
	s.command = command
	if s.ownsBus && !restart {
		c.beginData()
		return
	}
	if !c.con.Has(conRestart) {
		c.stop()
	}
	s.ownsBus = true
	s.latched |= i2cStartDet | i2cActivity
	c.enter(addressing, 10)
	c.bus.SetBusy(true)
}

func (c *I2C) beginData() {
	c.enter(transferring, 9+model.Extract(c.state.command, cmdStop))
}

// enter starts a phase that lasts for some periods of SCL.
func (c *I2C) enter(phase i2cPhase, periods uint32) {
	counts := c.fast
	if c.con.Field(conSpeed) == speedStandard {
		counts = c.standard
	}
	high, low := counts[0].Get()+c.spike.Get()+7, counts[1].Get()+1
	c.state.phase = phase
	c.timer.After(c.clock.span(periods * (high + low)))
}

func (c *I2C) finishPhase() {
	phase := c.state.phase
	c.state.phase = between
	switch {
	case c.clock() == 0, c.bus.Lines() != LinesFree:
		c.abort(abortArbitration)
	case phase == addressing:
		c.finishAddress()
	default:
		c.finishData()
	}
	c.Resume()
}

func (c *I2C) finishAddress() {
	switch {
	case c.con.Has(conTenBit), c.tar.Has(tarTenBit):
		c.abort(abortTenBit) // no part has a 10-bit address
	case c.tar.Has(tarSpecial) && !c.tar.Has(tarQuick):
		c.abort(abortGeneralCall)
	case !c.bus.Start(uint8(c.tar.Field(tarAddress)), c.state.command&cmdRead != 0):
		c.abort(abortAddress)
	case c.tar.Has(tarSpecial):
		c.stop() // a quick command is only an address
	default:
		c.beginData()
	}
}

func (c *I2C) finishData() {
	s := &c.state
	if s.command&cmdRead == 0 {
		if !c.bus.Write(byte(s.command)) {
			c.abort(abortData)
		}
	} else if data := c.bus.Read(); len(s.rx) < i2cDepth {
		s.rx = append(s.rx, data)
	} else {
		s.latched |= i2cRxOver
	}
	if s.command&cmdStop != 0 {
		c.stop()
	}
}

// stop gives up the bus, if the controller has it.
func (c *I2C) stop() {
	s := &c.state
	if !s.ownsBus {
		return
	}
	c.timer.Stop()
	s.ownsBus, s.phase = false, between
	s.latched |= i2cStopDet
	c.bus.Stop()
	c.bus.SetBusy(false)
}

// abort ends the transfer. Commands are discarded until the driver has cleared the abort.
func (c *I2C) abort(source uint32) {
	s := &c.state
	s.abortSource = model.Insert(source, abortFlushed, uint32(len(s.tx)))
	s.latched |= i2cTxAbort
	s.tx, s.rx = nil, nil
	c.stop()
}

func (c *I2C) queue(command uint32) {
	switch s := &c.state; {
	case !c.enabled(), s.latched&i2cTxAbort != 0:
	case len(s.tx) == i2cDepth:
		s.latched |= i2cTxOver
	default:
		s.tx = append(s.tx, command)
	}
	c.Resume()
}

func (c *I2C) receive() (data uint32) {
	if s := &c.state; len(s.rx) > 0 {
		data = uint32(pop(&s.rx))
	} else {
		s.latched |= i2cRxUnder
	}
	c.Resume()
	return data
}

func (c *I2C) writeEnable(old, value uint32) {
	if old&enableOn != 0 && value&enableAbort != 0 {
		c.abort(abortUser)
	}
	if s := &c.state; !c.enabled() {
		s.tx, s.rx = nil, nil
		c.stop()
		s.latched &^= i2cRxUnder | i2cRxOver | i2cTxOver | i2cActivity
	}
	c.Resume()
}
