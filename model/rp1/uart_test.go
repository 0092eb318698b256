package rp1_test

import (
	"strings"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1"
)

const (
	uartFR   = 0x18
	uartIBRD = 0x24
	uartLCRH = 0x2c
	uartCR   = 0x30
	uartIMSC = 0x38
	uartRIS  = 0x3c

	rxEmpty = 1 << 4

	// character is ten bits at a divisor of 25, which is 125000 baud.
	character = 80 * us
)

func startUART(b *modeltest.Bench, base uint64, divisor uint32) {
	b.Write(base+uartIBRD, divisor)
	b.Write(base+uartLCRH, 0x70)
	b.Write(base+uartCR, 0x301)
}

// newUART starts UART0, and collects what leaves its pad.
func newUART(t *testing.T) (*bench, *strings.Builder) {
	b, sent := newBench(t), &strings.Builder{}
	b.OnUART(func(c rp1.Character) {
		if c.UART == 0 && !c.Incoming {
			sent.WriteByte(c.Data)
		}
	})
	b.mux(4, 14, 15)
	startUART(b.Bench, uart0, 25)
	return b, sent
}

func (b *bench) print(text string) {
	for _, c := range []byte(text) {
		b.WriteWidth(uart0, model.Byte, uint64(c))
	}
}

func (b *bench) drain(base uint64) (text string) {
	for b.Read(base+uartFR)&rxEmpty == 0 {
		text += string(rune(b.Read(base)))
	}
	return text
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestUARTSendsAtItsBaudRate(t *testing.T) {
	b, sent := newUART(t)
	b.Want(uart0+uartFR, 0x197)
	b.wantPad(14, rp1.High)
	b.print("hi")
	b.wantPad(14, rp1.Traffic)
	b.Advance(2*character - 1)
	wantText(t, sent.String(), "h")
	b.wantBits(uart0+uartFR, 1<<3, 1<<3)
	b.Advance(1)
	wantText(t, sent.String(), "hi")
	b.wantPad(14, rp1.High)
	b.wantNoEvent()
}

func TestUARTNeedsItsSetUp(t *testing.T) {
	for name, writes := range map[string][][2]uint64{
		"function": {{ctrl(14), funcRIO}, {ctrl(15), funcRIO}},
		"pads":     {{pad(14), padOutOff}, {pad(15), 0}},
		"clock":    {{clkUART + clr, clockOn}},
		"enable":   {{uart0 + uartCR, 0x300}},
		"divisor":  {{uart0 + uartIBRD, 0}, {uart0 + uartLCRH, 0x70}},
	} {
		t.Run(name, func(t *testing.T) {
			b, sent := newUART(t)
			for _, w := range writes {
				b.Write(w[0], uint32(w[1]))
			}
			b.print("x")
			b.must(b.SendUART(0, []byte("y")))
			b.Advance(time.Second)
			wantText(t, sent.String()+b.drain(uart0), "")

			b.Write(clkUART+set, clockOn)
			startUART(b.Bench, uart0, 25)
			b.mux(4, 15)
			b.Advance(character)
			wantText(t, b.drain(uart0), "y")
		})
	}
}

func TestUARTInputWaitsForRoom(t *testing.T) {
	b, _ := newUART(t)
	text := strings.Repeat("0123456789", 5)
	b.must(b.SendUART(0, []byte(text)))
	b.Advance(time.Second)
	wantText(t, b.drain(uart0), text[:32])
	b.Advance(time.Second)
	wantText(t, b.drain(uart0), text[32:])
}

func TestUARTInterrupts(t *testing.T) {
	b, _ := newUART(t)
	b.Write(uart0+uartIMSC, 0x70)
	b.must(b.SendUART(0, make([]byte, 16)))
	b.Advance(16*character - 1)
	b.wantVector(25, false)
	b.Advance(1)
	b.Want(uart0+uartRIS, 1<<4)
	b.Read(uart0)
	b.wantVector(25, false)
	b.Advance(32 * character / 10)
	b.Want(uart0+uartRIS, 1<<6)
	b.drain(uart0)

	b.print(strings.Repeat("x", 18))
	b.wantVector(25, false)
	b.Advance(character)
	b.wantVector(25, true)
	b.Write(uart0+0x44, 1<<5)
	b.wantVector(25, false)
}

func TestWiredUARTs(t *testing.T) {
	b, _ := newUART(t)
	b.wire(14, 1)
	b.mux(2, 1)
	startUART(b.Bench, uart1, 25)
	b.print(strings.Repeat("a", 33))
	b.Advance(time.Second)
	wantText(t, b.drain(uart1), strings.Repeat("a", 32))
	b.Want(uart1+4, 1<<3) // the last one overran

	startUART(b.Bench, uart1, 27)
	b.print("b")
	b.Advance(character)
	b.Want(uart1, 1<<8) // a framing error

	startUART(b.Bench, uart1, 25)
	for line, want := range map[uint32]uint32{0x74: 'c', 0x78: 'c', 0x72: 1 << 8, 0x50: 1 << 8} {
		b.Write(uart1+uartLCRH, line) // Only the length and a parity that is on must agree.
		b.print("c")
		b.Advance(character)
		b.Want(uart1, want)
	}
}

func TestUARTLoopbackAndFlowControl(t *testing.T) {
	b, _ := newUART(t)
	b.mux(4, 16, 17)
	b.drive(16, rp1.High)
	b.wantPad(17, rp1.High)
	b.Write(uart0+uartCR, 0xc381)
	b.wantPad(17, rp1.Low)
	b.print("z")
	b.Advance(time.Second)
	wantText(t, b.drain(uart0), "")
	b.drive(16, rp1.Low)
	b.Advance(character)
	wantText(t, b.drain(uart0), "z")
}

func TestFirmwareStartsUART0(t *testing.T) {
	b, sent := newUART(t)
	b.Env.Reset()
	b.StartUART0()
	b.print("ok")
	b.must(b.SendUART(0, []byte("go")))
	b.Advance(174 * us)
	wantText(t, sent.String()+b.drain(uart0), "okgo")
}

func TestUARTRejects(t *testing.T) {
	b, _ := newUART(t)
	b.RejectsWrite(uart0+uartFR, model.Word, 0, "read-only")
	b.RejectsWrite(uart0+0x48, model.Word, 1, "DMACR")
	b.RejectsWrite(uart0+uartCR, model.Half, 0x303, "not modelled")
	b.RejectsWrite(uart0+set+uartCR, model.Word, 1, "no register")
	b.RejectsRead(uart0, model.Double, "width")
	wantError(t, b.SendUART(6, nil), "no uart6")
}
