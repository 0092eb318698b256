package rp1_test

import (
	"testing"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/modeltest"
	"github.com/voln-vp/voln-vp/model/rp1"
	"github.com/voln-vp/voln-vp/model/sensor"
)

// populated builds a chip with parts and wires, whose inputs are driven.
func populated(t *testing.T) modeltest.Builder {
	return func(b *modeltest.Bench) model.Device {
		p := build(b)
		errs := []error{p.Wire(12, 5), p.Wire(14, 1), p.Drive(6, rp1.Low), p.ADC().Set("in0", 1)}
		for _, a := range [][3]string{{"mpu6050", "i2c1", "0x68"}, {"24c02", "i2c1", "0x50"}, {"bme280", "spi0", "0"}, {"mcp3008", "spi0", "1"}} {
			part, err := sensor.New(a[0], b.System.NewEnv(a[0]))
			if err != nil {
				t.Fatal(err)
			}
			errs = append(errs, p.Attach(part, a[1], a[2]))
		}
		for _, err := range errs {
			if err != nil {
				t.Fatal(err)
			}
		}
		return p
	}
}

// running starts every kind of block, on its pins.
func running(b *modeltest.Bench) {
	mux(b, 0, 7, 8, 9, 10, 11, 12)
	mux(b, 2, 0, 1)
	mux(b, 3, 2, 3)
	mux(b, 4, 14, 15)
	mux(b, funcRIO, 5)
	startPWM(b, 999, 250)
	startUART(b, uart0, 1)
	startUART(b, uart1, 1)
	startSPI(b)
	startI2C(b, 0x68)
	b.Write(clkADC, clockOn)
	b.Write(adc, adcEnable)
}

func words(base uint64, n int) (offsets []uint64) {
	for i := range uint64(n) {
		offsets = append(offsets, base+4*i)
	}
	return offsets
}

func TestNoAccessInAnyOrderBreaksAModel(t *testing.T) {
	// Chance seldom returns to one register in thousands, so most runs aim at one block.
	for name, offsets := range map[string][]uint64{
		"everywhere": nil,
		"gpio":       {ctrl(5), status(5), pad(5), ctrl(12), status(12), pad(12), rioOut, rioOE + xor, rioIn, pcieINTE, pcieINTS, ioBank + 0x100},
		"clocks":     append(words(pllSys, 6), clkSys, clkSys+4, clkUART, clkUART+4, clkPWM0, clkPWM0+4, clkPWM0+8, clkADC, uart0, spiDR, i2cData),
		"resets":     append(words(resets, 2), resets+clr, resets+clr+4, uart0, spiDR, i2cData, pwmGlobal, adc),
		"pwm":        append(words(pwm0, 9), pwm0+0x54, pwm0+0x58, pwm0+0x60, rioIn, status(12)),
		"uart":       append(words(uart0, 19), uart0, uart0, uart0, uart1, uart1+0x18),
		"i2c":        {i2c1, i2cData, i2cData, i2cData, i2c1 + 0x40, i2c1 + 0x34, i2cEnable, ctrl(2), ctrl(3)},
		"spi":        {spi0, spi0 + 8, spi0 + 0x10, spi0 + 0x28, spiDR, spiDR, spiDR, ctrl(8), ctrl(9)},
		"adc":        append(words(adc, 9), adc+set, clkADC),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			modeltest.Property{
				Build: populated(t), Prepare: running, Offsets: offsets, Steps: 250,
				Values: []uint32{1, 0x9, 0x40, 0x70, 0x100, 0x101, 0x180, 0x300, 0x301, 0x410, 0x840, 0x70000, 0x10f00005, 0x80000001},
			}.Check(t)
		})
	}
}
