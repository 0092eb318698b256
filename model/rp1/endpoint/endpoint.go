// Package endpoint models RP1's side of its PCIe link: configuration space, BARs, shared
// SRAM, and the way its 61 interrupt sources become MSI-X messages or INTA.
//
// It follows chapter 6 of Raspberry Pi's "RP1 Peripherals".
package endpoint

import (
	"errors"
	"fmt"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/pci"
)

// Vectors is the number of RP1's interrupt sources.
const Vectors = 61

// Sizes of the three BARs' regions.
const (
	msixSize        = 16 << 10
	peripheralsSize = 4 << 20
	sramSize        = 64 << 10
)

// Peripherals builds the device behind BAR1, which drives the interrupt sources through irq.
type Peripherals func(irq func(vector int, high bool)) model.Device

// RP1 is the chip as a [pci.Endpoint].
type RP1 struct {
	env    *model.Env
	port   pci.Port
	config *pci.Config
	inta   *model.Line
	msix   *msix
	apbs   *apbs

	msixBAR, peripheralsBAR, sramBAR pci.BAR
	peripherals, sram                model.Device
}

// New returns the endpoint. PERST# resets all of env, so that is where the peripherals belong too.
func New(env *model.Env, peripherals Peripherals) *RP1 {
	e := &RP1{env: env, sram: model.NewRAM(env.Sub("sram"), sramSize)}
	e.inta = env.NewLine(func(high bool) { e.port.SetINTA(high) })

	e.config = pci.NewConfig(env.Sub("config"), pci.Identity{
		Vendor: 0x1de4, Device: 0x0001, Class: 0x020000, FirstCapability: 0x40,
	}, e.updateINTA)
	e.msixBAR = e.config.AddBAR(0, msixSize)
	e.peripheralsBAR = e.config.AddBAR(1, peripheralsSize)
	e.sramBAR = e.config.AddBAR(2, sramSize)
	e.config.AddPowerManagement(0x40, 0x0003_7001, 0x0008)
	e.config.AddExpress(0x70, pci.Express{
		Header: 0x0002_b010, DeviceCapabilities: 0x8fc1, LinkCapabilities: 0x0043_4c42,
		LinkStatus: func() uint16 { return pci.LinkStatus(4) },
	})
	e.msix = newMSIX(env.Sub("msix"), e.config, e.post, func() { e.apbs.updateAll() })
	e.apbs = newAPBS(env.Sub("apbs"), e.msix, e.updateINTA)
	e.peripherals = peripherals(e.apbs.setSource)
	return e
}

// Connect implements [pci.Endpoint].
func (e *RP1) Connect(port pci.Port) { e.port = port }

// Reset implements [pci.Endpoint].
func (e *RP1) Reset() { e.env.Reset() }

// Config implements [pci.Endpoint].
func (e *RP1) Config() model.Device { return e.config }

// Decode implements [pci.Endpoint]. Where BARs overlap, as Circle leaves them, BAR1 wins.
func (e *RP1) Decode(address uint64) (model.Device, uint64, error) {
	if !e.config.Command.Has(pci.CommandMemory) {
		return nil, 0, errors.New("memory space is off in RP1's command register")
	}
	if offset, ok := e.peripheralsBAR.Decode(address); ok {
		if offset-apbsBase < apbsSize {
			return e.apbs, offset - apbsBase, nil
		}
		return e.peripherals, offset, nil
	}
	if offset, ok := e.msixBAR.Decode(address); ok {
		return e.msix, offset, nil
	}
	if offset, ok := e.sramBAR.Decode(address); ok {
		return e.sram, offset, nil
	}
	return nil, 0, fmt.Errorf("no BAR of RP1 holds bus address %#x", address)
}

func (e *RP1) post(address uint64, data []byte) error {
	if !e.config.Command.Has(pci.CommandBusMaster) {
		return errors.New("bus mastering is off in RP1's command register")
	}
	return e.port.PostWrite(address, data)
}

func (e *RP1) updateINTA() {
	pending := !e.msix.enabled() && e.apbs.anyActive()
	e.config.Command.SetBits(pci.StatusINTx, pending)
	e.inta.Set(pending && !e.config.Command.Has(pci.CommandNoINTx))
}
