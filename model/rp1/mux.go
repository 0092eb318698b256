package rp1

import (
	"math/bits"
	"sync"
)

// A pinSet has a bit for each pin.
type pinSet uint64

const allPins pinSet = 1<<Pins - 1

func only(pin int) pinSet { return 1 << pin }

func (s pinSet) has(pin int) bool { return s&only(pin) != 0 }

func (s pinSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s pinSet) all(yield func(pin int) bool) {
	for ; s != 0 && yield(s.first()); s &= s - 1 {
	}
}

func (s *pinSet) put(pin int, member bool) {
	if *s &^= only(pin); member {
		*s |= only(pin)
	}
}

// A blockKind is a kind of block that can be given a pin.
type blockKind uint8

const (
	noBlock blockKind = iota // the null function, or one that is not modelled
	rioBlock
	pwmBlock
	uartBlock
	i2cBlock
	spiBlock
)

// A unit is one block, such as I2C1.
type unit struct {
	kind   blockKind
	number int
}

// A signal is one line of a unit. Its role is a PWM channel's number, or one of those below.
type signal struct {
	unit
	role int
}

func (u unit) line(role int) signal { return signal{u, role} }

const (
	uartTX = iota
	uartRX
	uartCTS
	uartRTS
)

const (
	i2cSDA = iota
	i2cSCL
)

const (
	spiMISO = iota
	spiMOSI
	spiSCLK
	spiCE0 // and the other chip selects after it
)

const (
	functions   = 9
	functionRIO = 5
	nc          = -1 // a route has no pin for this role
)

// A route puts a unit's lines, in order of role, on pins that select a function.
type route struct {
	unit     unit
	function int
	pins     []int
}

// routes follows the datasheet's function table, and for banks 1 and 2, which the datasheet
// leaves out, Raspberry Pi's pinctrl tool. A unit's usual pins come first.
var routes = [...]route{
	{unit{pwmBlock, 0}, 0, []int{12, 13, 14, 15}},
	{unit{pwmBlock, 0}, 3, []int{nc, nc, 18, 19}},
	{unit{pwmBlock, 1}, 0, []int{48, 40, 34, 45}},
	{unit{pwmBlock, 1}, 0, []int{nc, nc, 41}},
	{unit{pwmBlock, 1}, 1, []int{35}},
	{unit{pwmBlock, 1}, 2, []int{44}},

	{unit{uartBlock, 0}, 4, []int{14, 15, 16, 17}},
	{unit{uartBlock, 1}, 2, []int{0, 1, 2, 3}},
	{unit{uartBlock, 2}, 2, []int{4, 5, 6, 7}},
	{unit{uartBlock, 3}, 2, []int{8, 9, 10, 11}},
	{unit{uartBlock, 4}, 2, []int{12, 13, 14, 15}},
	{unit{uartBlock, 5}, 4, []int{30, 31, 32, 33}},
	{unit{uartBlock, 5}, 1, []int{36, 37, 39, 38}},
	{unit{uartBlock, 5}, 1, []int{40, 41, 43, 42}},
	{unit{uartBlock, 5}, 4, []int{48, 49}},

	{unit{i2cBlock, 0}, 3, []int{0, 1}},
	{unit{i2cBlock, 0}, 3, []int{8, 9}},
	{unit{i2cBlock, 1}, 3, []int{2, 3}},
	{unit{i2cBlock, 1}, 3, []int{10, 11}},
	{unit{i2cBlock, 2}, 3, []int{4, 5}},
	{unit{i2cBlock, 2}, 3, []int{12, 13}},
	{unit{i2cBlock, 3}, 3, []int{6, 7}},
	{unit{i2cBlock, 3}, 3, []int{14, 15}},
	{unit{i2cBlock, 3}, 3, []int{22, 23}},
	{unit{i2cBlock, 4}, 2, []int{40, 41}},
	{unit{i2cBlock, 4}, 1, []int{28, 29}},
	{unit{i2cBlock, 4}, 3, []int{34, 35}},
	{unit{i2cBlock, 4}, 1, []int{46, 47}},
	{unit{i2cBlock, 5}, 1, []int{30, 31}},
	{unit{i2cBlock, 5}, 3, []int{36, 37}},
	{unit{i2cBlock, 5}, 1, []int{44, 45}},
	{unit{i2cBlock, 5}, 2, []int{49, 50}},
	{unit{i2cBlock, 6}, 3, []int{38, 39}},
	{unit{i2cBlock, 6}, 2, []int{51, 52}},

	{unit{spiBlock, 0}, 0, []int{9, 10, 11, 8, 7, 3, 2}},
	{unit{spiBlock, 1}, 0, []int{19, 20, 21, 18, 17, 16}},
	{unit{spiBlock, 1}, 8, []int{nc, nc, nc, nc, 27}},
	{unit{spiBlock, 2}, 8, []int{1, 2, 3, 0, 24}},
	{unit{spiBlock, 3}, 8, []int{5, 6, 7, 4, 25}},
	{unit{spiBlock, 5}, 8, []int{13, 14, 15, 12, 26}},
	{unit{spiBlock, 6}, 3, []int{28, 29, 30, 31, 32, 33}},
	{unit{spiBlock, 6}, 3, []int{40, 41, 42, 43, 44, 45}},
	{unit{spiBlock, 8}, 0, []int{37, 38, 39, 36, 35}},
	{unit{spiBlock, 8}, 0, []int{50, 51, 49, 52, 53}},
}

// muxTable gives the signal for each pin and function.
var muxTable = sync.OnceValue(func() *[Pins][functions]signal {
	var table [Pins][functions]signal
	for pin := range table {
		table[pin][functionRIO].kind = rioBlock
	}
	for _, r := range routes {
		for role, pin := range r.pins {
			if pin != nc {
				table[pin][r.function] = r.unit.line(role)
			}
		}
	}
	return &table
})

// usualPins returns a unit's first route.
func usualPins(u unit) []int {
	for _, r := range routes {
		if r.unit == u {
			return r.pins
		}
	}
	return nil
}

// candidates returns the pins that can be given to a unit.
func candidates(u unit) (pins pinSet) {
	for _, r := range routes {
		for _, pin := range r.pins {
			if r.unit == u && pin != nc {
				pins |= only(pin)
			}
		}
	}
	return pins
}
