package designware

import (
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

const (
	spiDepth     = 64
	spiDataPorts = 36 // the data register repeats, so that a burst can reach it

	ctrlFormat    = 3 << 4
	ctrlMode      = 3 << 6 // polarity and phase
	ctrlPolarity  = 1 << 7
	ctrlDirection = 3 << 8
	ctrlLoopback  = 1 << 11
	ctrlFrameSize = 0x1f << 16 // bits in a frame, less one

	spiTxEmpty = 1 << 0
	spiTxOver  = 1 << 1
	spiRxUnder = 1 << 2
	spiRxOver  = 1 << 3
	spiRxFull  = 1 << 4
)

// The values of ctrlDirection.
const (
	bothWays = iota
	sendOnly
	receiveOnly
	sendThenReceive
)

func (c *SPI) addRegisters(r registers) {
	s := &c.state
	c.control = r.locked("CTRLR0", 0x00, 7<<16, 0x1ffbf0)
	c.frames = r.locked("CTRLR1", 0x04, 0, 0xffff)
	c.enable = r.Add(model.Register{Name: "SSIENR", Offset: 0x08, Writable: 1, Write: c.writeEnable})
	r.locked("MWCR", 0x0c, 0, 0x7)
	c.selects = r.setting("SER", 0x10, 0, 0xf)
	c.divider = r.locked("BAUDR", 0x14, 0, 0xfffe)
	// Drivers find the FIFOs' depth from the first threshold that does not read back.
	c.txThreshold = r.setting("TXFTLR", 0x18, 0, spiDepth-1)
	c.rxThreshold = r.setting("RXFTLR", 0x1c, 0, spiDepth-1)
	r.status("TXFLR", 0x20, func() uint32 { return uint32(len(s.tx)) })
	r.status("RXFLR", 0x24, func() uint32 { return uint32(len(s.rx)) })
	r.status("SR", 0x28, c.status)

	c.mask = r.setting("IMR", 0x2c, 0x3f, 0x3f)
	r.status("ISR", 0x30, func() uint32 { return c.raw() & c.mask.Get() })
	r.status("RISR", 0x34, c.raw)
	r.clearing("TXOICR", 0x38, &s.latched, spiTxOver)
	r.clearing("RXOICR", 0x3c, &s.latched, spiRxOver)
	r.clearing("RXUICR", 0x40, &s.latched, spiRxUnder)
	r.constant("MSTICR", 0x44, 0)
	r.clearing("ICR", 0x48, &s.latched, model.All)
	r.dma("DMACR", "DMATDLR", "DMARDLR", 0x4c)

	r.constant("IDR", 0x58, 0xffffffff)
	r.constant("SSI_VERSION_ID", 0x5c, 0x3430322a) // "402*"
	for i := range uint64(spiDataPorts) {
		r.Add(model.Register{Name: "DR", Offset: 0x60 + 4*i, Read: c.receive, Check: c.checkFormat, Write: c.queue})
	}
	r.setting("RX_SAMPLE_DLY", 0xf0, 0, 0xff)
}

func (c *SPI) frameBits() int { return int(c.control.Field(ctrlFrameSize)) + 1 }

// checkFormat judges CTRLR0 when data is written, since drivers probe it with other values.
func (c *SPI) checkFormat(uint32) error {
	if c.control.Has(ctrlFormat) {
		return errors.New("of the frame formats in CTRLR0, only SPI is modelled")
	}
	if bits := c.frameBits(); bits < 4 {
		return fmt.Errorf("CTRLR0 bits 20:16 ask for frames of %d bits, but the shortest has 4", bits)
	}
	return nil
}

// raw is the interrupts before their mask: the latched ones, and two that follow the FIFOs.
func (c *SPI) raw() uint32 {
	s := &c.state
	return s.latched |
		model.Flag(c.enabled() && len(s.tx) <= int(c.txThreshold.Get()), spiTxEmpty) |
		model.Flag(len(s.rx) > int(c.rxThreshold.Get()), spiRxFull)
}

func (c *SPI) status() uint32 {
	s := &c.state
	return model.Flag(s.selected != 0, 1<<0) |
		model.Flag(len(s.tx) < spiDepth, 1<<1) |
		model.Flag(len(s.tx) == 0, 1<<2) |
		model.Flag(len(s.rx) > 0, 1<<3) |
		model.Flag(len(s.rx) == spiDepth, 1<<4)
}
