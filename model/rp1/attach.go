package rp1

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/voln-vp/voln-vp/model/sensor"
)

// Attach puts a part on a bus. On "i2c0" to "i2c6" the address is a number, such as "0x68".
// On "spi0" to "spi8" it is a chip select: "0", "cs0" or "ce0" for the usual pin of the
// controller's own, or any pin, such as "gpio25".
//
// Parts are not in a snapshot of p: attach the same ones before restoring it.
func (p *Peripherals) Attach(part sensor.Part, bus, address string) error {
	bus, address = strings.ToLower(bus), strings.ToLower(address)
	if n, ok := numbered(bus, "i2c"); ok && n < len(p.i2c) {
		number, err := strconv.ParseUint(address, 0, 7)
		if err != nil {
			return fmt.Errorf("%q is not a 7-bit I2C address, such as 0x68", address)
		}
		return p.i2c[n].parts.Attach(part, uint8(number))
	}
	if n, ok := numbered(bus, "spi"); ok && n < len(p.spi) {
		if p.spi[n] == nil {
			return fmt.Errorf("%s is an SPI target, and cannot control a bus; %s", bus, busNames)
		}
		pin, err := chipSelectPin(p.spi[n].port.unit, address)
		if err != nil {
			return err
		}
		return p.spi[n].parts.Attach(part, pin)
	}
	return fmt.Errorf("unknown bus %q; %s", bus, busNames)
}

const busNames = "the buses are i2c0 to i2c6, spi0 to spi3, spi5, spi6 and spi8"

func chipSelectPin(spi unit, name string) (int, error) {
	if pin, ok := numbered(name, "gpio"); ok {
		return pin, checkPin(pin)
	}
	selects := usualPins(spi)[spiCE0:]
	for _, prefix := range [...]string{"", "cs", "ce"} {
		if n, ok := numbered(name, prefix); ok && n < len(selects) {
			return selects[n], nil
		}
	}
	return 0, fmt.Errorf("spi%d has no chip select %q; give 0 to %d, or a pin such as gpio25", spi.number, name, len(selects)-1)
}

// numbered parses a name that is a prefix and a small number.
func numbered(name, prefix string) (int, bool) {
	digits, ok := strings.CutPrefix(name, prefix)
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "0x"); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 8)
	return int(n), ok && err == nil
}
