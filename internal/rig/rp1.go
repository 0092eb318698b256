package rig

import (
	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/bcm2712"
	"github.com/voln-vp/voln-vp/model/rp1"
	"github.com/voln-vp/voln-vp/model/rp1/endpoint"
)

// The options of the Pi's firmware that decide how RP1 is handed over.
const (
	optionResetLink = "pciex4_reset"
	optionRP1UART   = "enable_rp1_uart"
)

// RP1 returns the peripherals and pins of the board's RP1, if it has one.
func (r *Rig) RP1() (*rp1.Peripherals, bool) {
	for _, d := range r.devices {
		if peripherals, ok := d.built.(*rp1.Peripherals); ok {
			return peripherals, true
		}
	}
	return nil, false
}

// buildRP1 plugs RP1 into a root complex, which is the only way to reach it.
func buildRP1(d *device) model.Device {
	port, ok := peer[*bcm2712.RootComplex](d, "port", pcieModel)
	if !ok || port.Plugged() || d.Size != 0 {
		d.problem("RP1 has no address or size of its own; give it a port that names a %s with an empty slot", pcieModel)
		return nil
	}
	var peripherals *rp1.Peripherals
	port.Plug(endpoint.New(d.env, func(irq func(vector int, high bool)) model.Device {
		peripherals = rp1.NewPeripherals(d.env, irq)
		return peripherals
	}))
	d.built = peripherals

	// The firmware cannot leave a UART running behind a link that it has reset.
	options := d.rig.config.Options
	keepUART := options[optionRP1UART] == "1"
	if options[optionResetLink] == "0" || keepUART {
		d.handOver = func() error {
			if keepUART {
				peripherals.StartUART0()
			}
			return port.HandOver()
		}
	}
	return nil
}
