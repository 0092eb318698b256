package sensor

import (
	"encoding/binary"
	"math"
	"sort"
)

// Every modelled BME280 has this calibration, which is typical of real ones.
const (
	digT1, digT2, digT3                      = 27504, 26435, -1000
	digP1, digP2, digP3, digP4, digP5        = 36477, -10685, 3024, 2855, 140
	digP6, digP7, digP8, digP9               = -7, 15500, -14600, 6000
	digH1, digH2, digH3, digH4, digH5, digH6 = 75, 362, 0, 313, 50, 30
)

func putCalibration(regs *[256]byte) {
	for i, word := range [...]int{digT1, digT2, digT3, digP1, digP2, digP3, digP4, digP5, digP6, digP7, digP8, digP9} {
		binary.LittleEndian.PutUint16(regs[0x88+2*i:], uint16(word))
	}
	regs[0xa1] = digH1
	copy(regs[0xe1:], []byte{digH2 & 0xff, digH2 >> 8, digH3, digH4 >> 4, digH5&0xf<<4 | digH4&0xf, digH5 >> 4, digH6})
}

// rawBME280 returns the readings that the datasheet's compensation turns into the given
// values. The formulas are monotonic, so bisection inverts them.
func rawBME280(celsius, pascals, percent float64) [3]uint32 {
	temperature := sort.Search(1<<20-1, func(raw int) bool { return fineTemperature(float64(raw)) >= celsius*5120 })
	fine := math.Trunc(fineTemperature(float64(temperature)))
	pressure := sort.Search(1<<20-1, func(raw int) bool { return compensatePressure(float64(raw), fine) <= pascals })
	humidity := sort.Search(1<<16-1, func(raw int) bool { return compensateHumidity(float64(raw), fine) >= percent })
	return [3]uint32{uint32(temperature), uint32(pressure), uint32(humidity)}
}

func fineTemperature(raw float64) float64 {
	d := raw/16 - digT1
	return d*digT2/(1<<10) + d*d*digT3/(1<<26)
}

func compensatePressure(raw, fine float64) float64 {
	v := fine/2 - 64000
	offset := 16*digP4 + (2*digP5*v+digP6*v*v/(1<<15))/(1<<14)
	scale := digP1 * (1 + (digP2*v+digP3*v*v/(1<<19))/(1<<34))
	p := 6250 * (1<<20 - raw - offset) / scale
	return p + (digP9*p*p/(1<<31)+digP8*p/(1<<15)+digP7)/16
}

func compensateHumidity(raw, fine float64) float64 {
	u := fine - 76800
	k := 1 + digH3*u/(1<<26)
	h := (raw - 64*digH4 - digH5*u/(1<<14)) * digH2 / (1 << 16) * k * (1 + digH6*u*k/(1<<26))
	return h * (1 - digH1*h/(1<<19))
}
