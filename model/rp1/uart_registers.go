package rp1

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
)

// Bits, as in Arm's PL011 manual.
const (
	uartDepth = 32

	dataFraming = 1 << 8 // the error flags of a received character
	dataErrors  = 0xf << 8
	rsrOverrun  = 1 << 3

	lineBreak       = 1 << 0
	lineParity      = 1 << 1
	lineEvenParity  = 1 << 2
	lineTwoStops    = 1 << 3
	lineFIFOs       = 1 << 4
	lineLength      = 3 << 5
	lineStickParity = 1 << 7

	uartEnable   = 1 << 0
	uartInfrared = 3 << 1
	uartLoopback = 1 << 7
	uartTxEnable = 1 << 8
	uartRxEnable = 1 << 9
	uartRequest  = 1 << 11
	uartAutoRTS  = 1 << 14
	uartAutoCTS  = 1 << 15

	levelTx = 7 << 0
	levelRx = 7 << 3

	uartRxInt      = 1 << 4
	uartTxInt      = 1 << 5
	uartTimeoutInt = 1 << 6
	uartFramingInt = 1 << 7
	uartOverrunInt = 1 << 10

	uartIBRD = 0x24
	uartFBRD = 0x28
	uartLCRH = 0x2c
	uartCR   = 0x30
)

func (u *uart) addRegisters() {
	s := &u.state
	resume := func(_, _ uint32) { u.resume() }
	u.Add(model.Register{Name: "DR", Read: u.readData, Write: u.writeData})
	u.errors = u.Add(model.Register{Name: "RSR", Offset: 0x04, Write: func(_, _ uint32) { u.errors.Set(0) }})
	u.Add(view("FR", 0x18, u.flags))
	u.Add(model.Register{Name: "ILPR", Offset: 0x20, Writable: 0xff})
	whole := u.Add(model.Register{Name: "IBRD", Offset: uartIBRD, Writable: 0xffff})
	fraction := u.Add(model.Register{Name: "FBRD", Offset: uartFBRD, Writable: 0x3f})
	u.line = u.Add(model.Register{Name: "LCR_H", Offset: uartLCRH, Writable: 0xff, Unsupported: lineBreak, Write: func(old, value uint32) {
		// Only this write makes the divisors take effect.
		s.divisor = model.Flag(whole.Get() != 0, whole.Get()<<6|fraction.Get())
		if old&^value&lineFIFOs != 0 {
			s.tx, s.rx = nil, nil
		}
		u.resume()
	}})
	u.control = u.Add(model.Register{
		Name: "CR", Offset: uartCR, Reset: uartTxEnable | uartRxEnable, Writable: 0xff81, Unsupported: uartInfrared, Write: resume,
	})
	u.levels = u.Add(model.Register{Name: "IFLS", Offset: 0x34, Reset: 0x12, Writable: levelTx | levelRx, Write: resume})
	u.mask = u.Add(model.Register{Name: "IMSC", Offset: 0x38, Writable: 0x7ff, Write: resume})
	u.Add(view("RIS", 0x3c, func() uint32 { return s.raised }))
	u.Add(view("MIS", 0x40, func() uint32 { return s.raised & u.mask.Get() }))
	u.Add(model.Register{Name: "ICR", Offset: 0x44, Write: func(_, value uint32) {
		s.raised &^= value
		u.resume()
	}})
	u.Add(model.Register{Name: "DMACR", Offset: 0x48, Writable: 0x4, Unsupported: 0x3})
	for i, id := range [...]uint32{0x11, 0x10, 0x34, 0x00, 0x0d, 0xf0, 0x05, 0xb1} {
		u.Add(model.Register{Name: fmt.Sprint("ID", i), Offset: 0xfe0 + 4*uint64(i), Reset: id, ReadOnly: true})
	}
}

func (u *uart) flags() uint32 {
	const otherModemLines = 1<<1 | 1<<2 | 1<<8 // with no pin, an input is low, which is active
	s := &u.state
	return otherModemLines |
		model.Flag(u.clearToSend(), 1<<0) |
		model.Flag(len(s.tx) > 0 || u.sending.Armed(), 1<<3) |
		model.Flag(len(s.rx) == 0, 1<<4) |
		model.Flag(len(s.tx) >= u.depth(), 1<<5) |
		model.Flag(len(s.rx) >= u.depth(), 1<<6) |
		model.Flag(len(s.tx) == 0, 1<<7)
}

func (u *uart) depth() int {
	if u.line.Has(lineFIFOs) {
		return uartDepth
	}
	return 1
}

// trigger is the FIFO level for an interrupt. Without FIFOs it is empty to send, full to receive.
func (u *uart) trigger(direction model.Field) int {
	if !u.line.Has(lineFIFOs) {
		return int(model.Flag(direction == levelRx, 1))
	}
	eighths := [...]int{1, 2, 4, 6, 7}
	return uartDepth / 8 * eighths[min(int(u.levels.Field(direction)), len(eighths)-1)]
}

func (u *uart) writeData(_, value uint32) {
	s := &u.state
	if len(s.tx) < u.depth() {
		s.tx = append(s.tx, byte(value))
	}
	if len(s.tx) > u.trigger(levelTx) {
		s.raised &^= uartTxInt
	}
	u.resume()
}

func (u *uart) readData() (data uint32) {
	s := &u.state
	if len(s.rx) > 0 {
		data, s.rx = s.rx[0], s.rx[1:]
		u.errors.Set(u.errors.Get()&rsrOverrun | model.Extract(data, dataErrors))
	}
	if len(s.rx) < u.trigger(levelRx) {
		s.raised &^= uartRxInt
	}
	if len(s.rx) == 0 {
		s.raised &^= uartTimeoutInt
		u.silence.Stop()
	}
	u.resume()
	return data
}
