package rp1

import (
	"fmt"
	"time"

	"github.com/voln-vp/voln-vp/model"
)

// UARTs is the number of RP1's UARTs.
const UARTs = 6

// uart is a PL011 (datasheet 3.2). Characters take their time on the line, and cross it whole.
type uart struct {
	*model.Bank
	port  port
	clock *clockSlot
	irq   *model.Line
	sent  func(from *uart, data byte) // a character has left the shift register
	heard func(by *uart, data byte)   // one from outside has arrived

	sending, receiving, silence         *model.Timer
	errors, line, control, levels, mask *model.Reg

	state struct {
		tx       []byte
		rx       []uint32
		shifting byte
		divisor  uint32 // in 64ths
		raised   uint32
		outputs  uartOutputs
	}
	typed []byte // from outside, and not yet received
}

type uartOutputs struct{ clocked, busy, requesting bool }

func newUART(env *model.Env, port port, clock *clockSlot, irq model.Wire, sent, heard func(*uart, byte)) *uart {
	u := &uart{
		Bank: model.NewBank(env, model.Layout{Widths: model.Byte | model.Half | model.Word}),
		port: port, clock: clock, irq: env.NewLine(irq), sent: sent, heard: heard,
	}
	u.sending = env.NewTimer(u.finishSending)
	u.receiving = env.NewTimer(u.finishReceiving)
	u.silence = env.NewTimer(func() {
		u.state.raised |= model.Flag(len(u.state.rx) > 0, uartTimeoutInt)
		u.resume()
	})
	env.Keep(&u.state)
	env.Persist(&u.typed)
	env.OnReset(u.resume)
	u.addRegisters()
	return u
}

// bitTime is in nanoseconds, and zero while there is no baud rate.
func (u *uart) bitTime() float64 {
	rate := u.clock.rate()
	if rate == 0 {
		return 0
	}
	return float64(u.state.divisor) / 64 * 16 * float64(time.Second) / rate
}

func (u *uart) dataBits() uint32 { return 5 + u.line.Field(lineLength) }

// framing is meaningful while there is a baud rate.
func (u *uart) framing() Framing {
	f := Framing{Baud: float64(time.Second) / u.bitTime(), Bits: int(u.dataBits()), Parity: 'N', StopBits: 1 + int(u.line.Field(lineTwoStops))}
	if u.line.Has(lineParity) {
		f.Parity = "OEMS"[2*u.line.Field(lineStickParity)+u.line.Field(lineEvenParity)]
	}
	return f
}

func (u *uart) characterTime() time.Duration {
	return nanoseconds(float64(2+u.dataBits()+u.line.Field(lineParity)+u.line.Field(lineTwoStops)) * u.bitTime())
}

// runs reports whether the transmitter or the receiver is on.
func (u *uart) runs(direction model.Field) bool {
	return u.control.Has(uartEnable) && u.control.Has(direction) && u.bitTime() > 0
}

func (u *uart) clearToSend() bool {
	g := u.port.gpio
	for pin := range u.port.carrying(uartCTS).all {
		if g.outside.waves.has(pin) || g.toFunction(pin) {
			return false
		}
	}
	return true
}

// canHear reports whether a character from outside would arrive, and find room. The far end
// waits until then, so that how a test is paced never overruns the guest.
func (u *uart) canHear() bool {
	pins := u.port.listeners(uartRX)
	return u.runs(uartRxEnable) && !u.control.Has(uartLoopback) && len(u.state.rx) < u.depth() &&
		pins != 0 && pins&u.port.gpio.outside.low == 0
}

func (u *uart) canSend() bool {
	return len(u.state.tx) > 0 && !u.sending.Armed() && u.runs(uartTxEnable) && (!u.control.Has(uartAutoCTS) || u.clearToSend())
}

func (u *uart) canReceive() bool { return len(u.typed) > 0 && !u.receiving.Armed() && u.canHear() }

// resume starts whatever can start, and brings the pins and the interrupt up to date.
func (u *uart) resume() {
	s := &u.state
	if u.canSend() {
		s.shifting, s.tx = s.tx[0]&byte(1<<u.dataBits()-1), s.tx[1:]
		s.raised |= model.Flag(len(s.tx) == u.trigger(levelTx), uartTxInt)
		u.sending.After(u.characterTime())
	}
	if u.canReceive() {
		u.receiving.After(u.characterTime())
	}
	outputs := uartOutputs{clocked: u.clock.rate() > 0, busy: u.sending.Armed(), requesting: u.control.Has(uartRequest)}
	if u.control.Has(uartAutoRTS) {
		outputs.requesting = len(s.rx) < u.trigger(levelRx)
	}
	if outputs != s.outputs {
		s.outputs = outputs
		u.port.refresh()
	}
	u.irq.Set(s.raised&u.mask.Get() != 0)
}

func (u *uart) output(role int) (value Pad, enabled bool) {
	switch o := u.state.outputs; {
	case role == uartTX && o.busy:
		return Pad{Level: Traffic}, o.clocked
	case role == uartTX:
		return driven(true), o.clocked
	case role == uartRTS:
		return driven(!o.requesting), o.clocked
	default:
		return driven(false), false
	}
}

func (u *uart) finishSending() {
	data := u.state.shifting
	u.sent(u, data)
	if u.control.Has(uartLoopback) {
		u.hear(u, data)
	}
	u.resume()
}

func (u *uart) finishReceiving() {
	if u.canHear() {
		u.receive(uint32(u.typed[0]))
		u.heard(u, u.typed[0])
		u.typed = u.typed[1:]
	}
	u.resume()
}

// hear takes a character from a UART, which is garbled unless the two agree on its format.
func (u *uart) hear(from *uart, data byte) {
	if !u.runs(uartRxEnable) {
		return
	}
	if !from.framing().Suits(u.framing()) {
		u.state.raised |= uartFramingInt
		u.receive(dataFraming)
	} else {
		u.receive(uint32(data))
	}
	u.resume()
}

func (u *uart) receive(data uint32) {
	s := &u.state
	if len(s.rx) >= u.depth() {
		s.raised |= uartOverrunInt
		u.errors.SetBits(rsrOverrun, true)
		return
	}
	s.rx = append(s.rx, data&(dataErrors|(1<<u.dataBits()-1)))
	s.raised |= model.Flag(len(s.rx) >= u.trigger(levelRx), uartRxInt)
	u.silence.After(nanoseconds(32 * u.bitTime()))
}

// carry delivers a character to whatever its UART's pins lead to.
func (p *Peripherals) carry(from *uart, data byte) {
	reached := from.port.reached(uartTX)
	if reached == 0 {
		return
	}
	for _, to := range p.uarts {
		if to.port.listeners(uartRX)&reached != 0 && !to.control.Has(uartLoopback) {
			to.hear(from, data)
		}
	}
	p.onUART(Character{UART: from.port.unit.number, Data: data, Framing: from.framing()})
}

func (p *Peripherals) heard(by *uart, data byte) {
	p.onUART(Character{UART: by.port.unit.number, Data: data, Incoming: true, Framing: by.framing()})
}

// A Character is one that has crossed a UART's pad.
type Character struct {
	UART     int
	Data     byte
	Incoming bool    // it came from [Peripherals.SendUART], rather than from the guest
	Framing  Framing // the UART's, for the far end to compare with its own
}

// OnUART sets the function that gets each character once it has left a transmit pad, or has
// been received from outside.
func (p *Peripherals) OnUART(f func(Character)) { p.onUART = f }

// SendUART queues characters for UART n's receive pad. They arrive at the baud rate that the
// guest has set, and wait while its receiver is off, on no pin, or full.
func (p *Peripherals) SendUART(n int, data []byte) error {
	if n < 0 || n >= UARTs {
		return fmt.Errorf("there is no uart%d; RP1 has uart0 to uart%d", n, UARTs-1)
	}
	u := p.uarts[n]
	u.typed = append(u.typed, data...)
	u.resume()
	return nil
}

// StartUART0 leaves UART0 as the firmware's enable_rp1_uart=1 does: on GPIO 14 and 15, at
// 115200 baud with eight data bits and no parity.
func (p *Peripherals) StartUART0() {
	u := p.uarts[0]
	for _, pin := range usualPins(u.port.unit)[:uartRX+1] {
		p.gpio.pins[pin].ctrl.SetField(ctrlFunction, 4)
		p.gpio.pins[pin].pad.Set(padReset&^padOutputDisable | padInputEnable | padPullUp)
	}
	for _, w := range [...][2]uint64{
		{uartIBRD, 27}, {uartFBRD, 8}, {uartLCRH, lineLength | lineFIFOs}, {uartCR, uartEnable | uartTxEnable | uartRxEnable},
	} {
		_ = u.Write(w[0], model.Word, w[1]) // none of these values is rejected
	}
	u.port.refresh()
}
