package designware

import (
	"errors"

	"github.com/voln-vp/voln-vp/model"
)

const (
	i2cDepth = 32

	conMaster      = 1 << 0
	conSpeed       = 3 << 1
	conTenBit      = 1 << 4
	conRestart     = 1 << 5
	conTxEmptyLate = 1 << 8 // TX_EMPTY waits for the last command to finish
	conRxFullHold  = 1 << 9
	speedStandard  = 1

	tarAddress = 0x7f
	tarSpecial = 1 << 11
	tarTenBit  = 1 << 12
	tarQuick   = 1 << 16

	cmdRead    = 1 << 8
	cmdStop    = 1 << 9
	cmdRestart = 1 << 10

	enableOn    = 1 << 0
	enableAbort = 1 << 1
	enableBlock = 1 << 2 // commands wait in the FIFO

	i2cRxUnder  = 1 << 0
	i2cRxOver   = 1 << 1
	i2cRxFull   = 1 << 2
	i2cTxOver   = 1 << 3
	i2cTxEmpty  = 1 << 4
	i2cTxAbort  = 1 << 6
	i2cActivity = 1 << 8
	i2cStopDet  = 1 << 9
	i2cStartDet = 1 << 10

	abortAddress     = 1 << 0
	abortTenBit      = 1 << 1
	abortData        = 1 << 3
	abortGeneralCall = 1 << 4
	abortArbitration = 1 << 12
	abortUser        = 1 << 16
	abortFlushed     = 0x1ff << 23
)

func (c *I2C) addRegisters(r registers) {
	s := &c.state
	c.con = r.locked("IC_CON", 0x00, 0x65, 0x3ff)
	c.tar = r.locked("IC_TAR", 0x04, 0x55, 0x11fff)
	r.locked("IC_SAR", 0x08, 0x55, 0x3ff)
	r.Add(model.Register{Name: "IC_DATA_CMD", Offset: 0x10, Read: c.receive, Write: func(_, command uint32) { c.queue(command) }})

	// The counts start at the I2C specification's shortest times, for a clock of 200 MHz.
	c.standard = [2]*model.Reg{r.locked("IC_SS_SCL_HCNT", 0x14, 800, 0xffff), r.locked("IC_SS_SCL_LCNT", 0x18, 940, 0xffff)}
	c.fast = [2]*model.Reg{r.locked("IC_FS_SCL_HCNT", 0x1c, 120, 0xffff), r.locked("IC_FS_SCL_LCNT", 0x20, 260, 0xffff)}
	r.locked("IC_HS_SCL_HCNT", 0x24, 0, 0xffff)
	r.locked("IC_HS_SCL_LCNT", 0x28, 0, 0xffff)
	r.locked("IC_SDA_HOLD", 0x7c, 1, 0xffffff)
	r.locked("IC_SDA_SETUP", 0x94, 0x64, 0xff)
	c.spike = r.locked("IC_FS_SPKLEN", 0xa0, 10, 0xff)
	r.locked("IC_HS_SPKLEN", 0xa4, 1, 0xff)

	r.status("IC_INTR_STAT", 0x2c, func() uint32 { return c.raw() & c.mask.Get() })
	c.mask = r.setting("IC_INTR_MASK", 0x30, 0x8ff, 0x7fff)
	r.status("IC_RAW_INTR_STAT", 0x34, c.raw)
	c.rxThreshold = r.setting("IC_RX_TL", 0x38, 0, 0xff)
	c.txThreshold = r.setting("IC_TX_TL", 0x3c, 0, 0xff)
	r.clearing("IC_CLR_INTR", 0x40, &s.latched, model.All)
	r.clearing("IC_CLR_RX_UNDER", 0x44, &s.latched, i2cRxUnder)
	r.clearing("IC_CLR_RX_OVER", 0x48, &s.latched, i2cRxOver)
	r.clearing("IC_CLR_TX_OVER", 0x4c, &s.latched, i2cTxOver)
	r.clearing("IC_CLR_TX_ABRT", 0x54, &s.latched, i2cTxAbort)
	r.clearing("IC_CLR_ACTIVITY", 0x5c, &s.latched, i2cActivity)
	r.clearing("IC_CLR_STOP_DET", 0x60, &s.latched, i2cStopDet)
	r.clearing("IC_CLR_START_DET", 0x64, &s.latched, i2cStartDet)
	// These interrupts arise only in target mode.
	r.constant("IC_CLR_RD_REQ", 0x50, 0)
	r.constant("IC_CLR_RX_DONE", 0x58, 0)
	r.constant("IC_CLR_GEN_CALL", 0x68, 0)
	r.constant("IC_CLR_RESTART_DET", 0xa8, 0)
	r.setting("IC_SMBUS_INTR_MASK", 0xcc, 0, 0x7ff)

	c.enable = r.Add(model.Register{
		Name: "IC_ENABLE", Offset: 0x6c, Writable: enableOn | enableBlock, Write: c.writeEnable,
		Check: func(value uint32) error {
			if value&enableOn != 0 && !c.con.Has(conMaster) {
				return errors.New("target mode is not modelled: set IC_CON bit 0 first")
			}
			return nil
		},
	})
	r.status("IC_ENABLE_STATUS", 0x9c, func() uint32 { return c.enable.Get() & enableOn })
	r.status("IC_STATUS", 0x70, c.status)
	r.status("IC_TXFLR", 0x74, func() uint32 { return uint32(len(s.tx)) })
	r.status("IC_RXFLR", 0x78, func() uint32 { return uint32(len(s.rx)) })
	r.status("IC_TX_ABRT_SOURCE", 0x80, func() uint32 { return model.Flag(s.latched&i2cTxAbort != 0, s.abortSource) })
	r.dma("IC_DMA_CR", "IC_DMA_TDLR", "IC_DMA_RDLR", 0x88)

	r.constant("IC_COMP_PARAM_1", 0xf4, (i2cDepth-1)<<16|(i2cDepth-1)<<8|0xea)
	r.constant("IC_COMP_VERSION", 0xf8, 0x3230322a) // "202*"
	r.constant("IC_COMP_TYPE", 0xfc, 0x44570140)
}

// raw is the interrupts before their mask: the latched ones, and two that follow the FIFOs.
func (c *I2C) raw() uint32 {
	s := &c.state
	threshold := func(r *model.Reg) int { return min(int(r.Get()), i2cDepth-1) }
	unfinished := c.con.Has(conTxEmptyLate) && s.phase != between
	return s.latched |
		model.Flag(len(s.rx) > threshold(c.rxThreshold), i2cRxFull) |
		model.Flag(c.enabled() && len(s.tx) <= threshold(c.txThreshold) && !unfinished, i2cTxEmpty)
}

func (c *I2C) status() uint32 {
	s := &c.state
	return model.Flag(s.ownsBus, 1<<0|1<<5) |
		model.Flag(len(s.tx) < i2cDepth, 1<<1) |
		model.Flag(len(s.tx) == 0, 1<<2) |
		model.Flag(len(s.rx) > 0, 1<<3) |
		model.Flag(len(s.rx) == i2cDepth, 1<<4)
}
