package rp1_test

import (
	"slices"
	"testing"
	"time"

	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1"
	"github.com/voln-vp/voln-vp/model/sensor"
)

const (
	i2cData   = i2c1 + 0x10
	i2cEnable = i2c1 + 0x6c
	i2cAbort  = i2c1 + 0x80
	spiDR     = spi0 + 0x60
)

func startI2C(b *modeltest.Bench, address uint32) {
	b.Write(i2c1+0x04, address)
	b.Write(i2c1+0x30, 1<<9)
	b.Write(i2cEnable, 1)
}

func startSPI(b *modeltest.Bench) {
	b.Write(spi0+0x14, 200)
	b.Write(spi0+0x10, 1)
	b.Write(spi0+0x08, 1)
}

func newI2C(t *testing.T) (*bench, sensor.Part) {
	b := newBench(t)
	b.mux(3, 2, 3)
	startI2C(b.Bench, 0x68)
	return b, b.attach("mpu6050", "i2c1", "0x68")
}

func (b *bench) askIdentity() {
	b.Read(i2c1 + 0x40)
	b.Write(i2cData, 0x75)
	b.Write(i2cData, 0x300)
	b.Advance(time.Millisecond)
}

func TestI2CReadsAPart(t *testing.T) {
	b, imu := newI2C(t)
	b.askIdentity()
	b.wantVector(8, true)
	b.Want(i2cData, 0x68)
	b.wantPad(2, rp1.Floating)
	if want := []rp1.Change{{Pin: 2}, {Pin: 3}, {Pin: 2}, {Pin: 3}}; !slices.Equal(b.changes, want) {
		t.Fatalf("changes are %v, want %v", b.changes, want)
	}

	imu.SetFault(sensor.Nack)
	b.askIdentity()
	b.wantBits(i2cAbort, 0xffff, 1)
}

func TestI2CNeedsBothPins(t *testing.T) {
	for name, w := range map[string][2]uint64{
		"SDA's function": {ctrl(2), 31}, "SCL's function": {ctrl(3), funcRIO}, "input": {pad(2), 0}, "output": {pad(3), padOn | padOutOff},
	} {
		t.Run(name, func(t *testing.T) {
			b, _ := newI2C(t)
			b.Write(w[0], uint32(w[1]))
			b.askIdentity()
			b.wantBits(i2cAbort, 0xffff, 1)
			b.mux(3, 10, 11)
			b.askIdentity()
			b.Want(i2cData, 0x68)
		})
	}
}

func TestI2COnAStuckBus(t *testing.T) {
	b, _ := newI2C(t)
	b.drive(3, rp1.Low)
	b.askIdentity()
	b.wantVector(8, false)
	b.drive(3, rp1.Floating)
	b.Advance(time.Millisecond)
	b.Want(i2cData, 0x68)

	b.drive(2, rp1.Low)
	b.askIdentity()
	b.wantBits(i2cAbort, 0xffff, 1<<12)
}

func TestI2CWaitsForItsClock(t *testing.T) {
	b, _ := newI2C(t)
	b.Write(pllSys+4+set, 1)
	b.askIdentity()
	b.wantVector(8, false)
	b.Write(pllSys+4+clr, 1)
	b.Advance(time.Millisecond)
	b.Want(i2cData, 0x68)
}

func newSPI(t *testing.T) *bench {
	b := newBench(t)
	b.mux(0, 7, 8, 9, 10, 11)
	startSPI(b.Bench)
	return b
}

func (b *bench) wantTransfer(out []uint32, want ...uint32) {
	b.t.Helper()
	for _, frame := range out {
		b.Write(spiDR, frame)
	}
	b.Advance(time.Millisecond)
	for _, frame := range want {
		b.Want(spiDR, frame)
	}
}

func TestSPISelectsOnePart(t *testing.T) {
	b := newSPI(t)
	b.attach("bme280", "spi0", "ce0")
	b.must(b.attach("mcp3008", "SPI0", "1").Set("ch3", 1.65))
	b.wantTransfer([]uint32{0xd0, 0}, 0, 0x60)
	b.Write(spi0+0x10, 2)
	b.wantTransfer([]uint32{0x01, 0xb0, 0}, 0, 0x02, 0x00)

	b.Write(spiDR, 0)
	b.wantPad(8, rp1.High)
	b.wantPad(7, rp1.Low)
	b.wantPad(11, rp1.Traffic)
	b.wantVector(19, true)
}

func TestSPINeedsEveryPin(t *testing.T) {
	for name, pin := range map[string]int{"CE0": 8, "MISO": 9, "MOSI": 10, "SCLK": 11} {
		t.Run(name, func(t *testing.T) {
			b := newSPI(t)
			b.attach("loopback", "spi0", "0")
			b.wantTransfer([]uint32{0xa5}, 0xa5)
			b.Write(ctrl(pin), 31)
			b.wantTransfer([]uint32{0xa5}, 0)
		})
	}
}

func TestSPIWithAGPIOAsChipSelect(t *testing.T) {
	for address, pin := range map[string]int{"gpio25": 25, "cs0": 8} {
		t.Run(address, func(t *testing.T) {
			b := newSPI(t)
			b.attach("bme280", "spi0", address)
			// The controller's own select rises between the bytes, which loses the second.
			b.wantTransfer([]uint32{0xd0}, 0)
			b.wantTransfer([]uint32{0}, 0)

			b.mux(funcRIO, pin)
			b.Write(rioOE, 1<<pin)
			b.wantTransfer([]uint32{0xd0}, 0)
			b.wantTransfer([]uint32{0}, 0x60)
		})
	}
}

func TestSPIReadsWhatIsOnMISO(t *testing.T) {
	b := newSPI(t)
	b.Write(pad(9), padOn|padUp)
	b.wantTransfer([]uint32{0x5a}, 0xff)
	b.wire(10, 9)
	b.wantTransfer([]uint32{0x5a}, 0x5a)
}

func TestAttachRejects(t *testing.T) {
	b := newBench(t)
	b.attach("24c04", "i2c1", "0x50")
	b.attach("loopback", "spi0", "0")
	for _, c := range [][4]string{
		{"mpu6050", "i2c7", "0x68", `unknown bus "i2c7"`},
		{"mpu6050", "i2c1", "0xd0", "not a 7-bit"},
		{"mpu6050", "i2c1", "68", "0x68 or 0x69"},
		{"mpu6050", "spi0", "1", "no SPI interface"},
		{"mcp3008", "i2c1", "0x10", "no I2C interface"},
		{"24c02", "i2c1", "0x51", "taken by the 24c04"},
		{"bme280", "spi0", "gpio8", "taken by the loopback"},
		{"bme280", "spi2", "2", "give 0 to 1"},
		{"bme280", "spi0", "gpio54", "no gpio54"},
		{"bme280", "spi4", "0", "SPI target"},
	} {
		wantError(t, b.Attach(b.part(c[0]), c[1], c[2]), c[3])
	}
}
