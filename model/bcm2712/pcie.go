package bcm2712

import (
	"fmt"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/pci"
)

// Offsets in a root complex. Its first 4 KiB are the root port's configuration space.
const (
	rcBusNumbers   = 0x0018
	rcBridgeWindow = 0x0020
	rcControl      = 0x4064
	rcConfigData   = 0x8000
	rcConfigIndex  = 0x9000
)

const (
	secondaryBus model.Field = 0xff << 8

	controlRequestL23 model.Field = 1 << 0
	controlNoPERST    model.Field = 1 << 2

	statusPHYUp      model.Field = 1 << 4
	statusLinkActive model.Field = 1 << 5
	statusInL23      model.Field = 1 << 6
	statusRootPort   model.Field = 1 << 7

	indexBus            model.Field = 0xff << 20
	indexDeviceFunction model.Field = 0xff << 12

	mdioDone model.Field = 1 << 31
)

// A RootComplex is one of the SoC's PCIe controllers, with a single root port. It is the
// device for its registers; [RootComplex.Aperture] gives those for its share of the CPU's
// address space.
type RootComplex struct {
	env      *model.Env
	lanes    int
	inta     *model.Line
	endpoint pci.Endpoint // nil if the slot is empty
	held     bool         // by the reset controller

	port *pci.Config
	regs *model.Bank

	buses, control, index, errorData *model.Reg
	outbound                         [outboundWindows]outboundWindow
	inbound                          [inboundWindows]inboundWindow
}

// NewRootComplex returns a controller with an empty slot, as it is after its own reset:
// PERST# asserted, and no windows.
func NewRootComplex(env *model.Env, lanes int, inta model.Wire) *RootComplex {
	rc := &RootComplex{env: env, lanes: lanes, inta: env.NewLine(inta), regs: model.NewBank(env, model.Layout{})}
	env.Keep(&rc.held)
	env.OnReset(rc.resetEndpoint)
	rc.addRootPort()
	rc.addControls()
	rc.addWindows()
	return rc
}

func (rc *RootComplex) addRootPort() {
	const express = 0xac
	c := pci.NewConfig(rc.env, pci.Identity{
		Vendor: 0x14e4, Device: 0x2712, Class: 0x060400, Revision: steppingC1, Bridge: true, FirstCapability: 0x48,
	}, nil)
	rc.port = c
	rc.buses = c.Add(model.Register{Name: "BUS_NUMBERS", Offset: rcBusNumbers, Writable: 0xff_ffff})
	c.Add(model.Register{Name: "MEMORY_WINDOW", Offset: rcBridgeWindow, Reset: 0xfff0, Writable: 0xfff0_fff0})
	c.Add(model.Register{Name: "PREFETCH_WINDOW", Offset: 0x24, Reset: 0x0001_fff1, Writable: 0xfff0_fff0})
	c.Store("PREFETCH_BASE_HI", 0x28, 0)
	c.Store("PREFETCH_LIMIT_HI", 0x2c, 0)

	linkCapabilities := 0x0064cc02 | uint32(rc.lanes)<<4
	c.AddPowerManagement(0x48, 0x4813ac01, 0x2008)
	c.AddExpress(express, pci.Express{
		Header: 0x00420010, DeviceCapabilities: 0x8002, LinkCapabilities: linkCapabilities,
		LinkStatus: func() uint16 {
			if !rc.linkUp() {
				return 0
			}
			return pci.LinkStatus(rc.lanes)
		},
	})
	c.Add(model.Register{Name: "ROOT_CTRL", Offset: express + 0x1c, Writable: 0x1f})
	c.Add(model.Register{Name: "DEV_CAP2", Offset: express + 0x24, Reset: 0x0008083f})

	c.Store("VENDOR_SPECIFIC_REG1", 0x188, 0)
	c.Add(model.Register{Name: "ID_VAL3", Offset: 0x43c, Reset: 0x060400, Writable: model.All, Write: func(_, class uint32) {
		c.Class.SetField(model.Bits(31, 8), class)
	}})
	c.Store("LINK_CAPABILITY", 0x4dc, linkCapabilities)
	c.Store("ROOT_CAP", 0x4f8, 0)
	c.Store("VDM_CTL1", 0xa0c, 0)
	c.Store("VDM_CTL0", 0xa20, 0)
}

func (rc *RootComplex) addControls() {
	b := rc.regs
	b.Store("MDIO_ADDR", 0x1100, 0)
	b.Add(model.Register{Name: "MDIO_WR_DATA", Offset: 0x1104, Writable: ^mdioDone})
	b.Add(model.Register{Name: "MDIO_RD_DATA", Offset: 0x1108, Reset: mdioDone, ReadOnly: true})
	rc.control = b.Add(model.Register{Name: "PCIE_CTRL", Offset: rcControl, Writable: model.All, Write: func(old, value uint32) {
		if old&^value&controlNoPERST != 0 {
			rc.resetEndpoint()
		}
	}})
	b.Add(model.Register{Name: "PCIE_STATUS", Offset: 0x4068, ReadOnly: true, Stable: model.Always, Read: func() uint32 {
		return statusRootPort | model.Flag(rc.linkUp(), statusPHYUp|statusLinkActive) |
			model.Flag(rc.control.Has(controlRequestL23), statusInL23)
	}})
	b.Add(model.Register{Name: "REVISION", Offset: 0x406c, Reset: 0x0304, ReadOnly: true})
	rc.errorData = b.Store("AXI_READ_ERROR_DATA", 0x4170, 0xdeaddead)
	rc.index = b.Store("EXT_CFG_INDEX", rcConfigIndex, 0)

	// Drivers tune these, and read back only what they wrote.
	for _, r := range []struct {
		name   string
		offset uint64
	}{
		{"PHY_CTL_1", 0x1804}, {"PHY_CTL_15", 0x184c}, {"MISC_CTRL", 0x4008}, {"CONFIG_RETRY_TIMEOUT", 0x405c},
		{"CTRL_1", 0x40a0}, {"UBUS_CTRL", 0x40a4}, {"UBUS_TIMEOUT", 0x40a8},
		{"VDM_PRIORITY_TO_QOS_HI", 0x4164}, {"VDM_PRIORITY_TO_QOS_LO", 0x4168}, {"AXI_INTF_CTRL", 0x416c},
		{"HARD_DEBUG", 0x4304}, {"RGR1_TIMEOUT", 0x9208},
	} {
		b.Store(r.name, r.offset, 0)
	}
}

// Plug puts an endpoint in the slot.
func (rc *RootComplex) Plug(endpoint pci.Endpoint) {
	rc.endpoint = endpoint
	endpoint.Connect(rc)
}

// Plugged reports whether the slot is taken.
func (rc *RootComplex) Plugged() bool { return rc.endpoint != nil }

// HoldInReset is the wire from the [ResetController].
func (rc *RootComplex) HoldInReset(held bool) {
	if held {
		rc.env.Reset()
	}
	rc.held = held
}

// SetINTA implements [pci.Port].
func (rc *RootComplex) SetINTA(high bool) { rc.inta.Set(high) }

func (rc *RootComplex) resetEndpoint() {
	if rc.endpoint != nil {
		rc.endpoint.Reset()
	}
}

func (rc *RootComplex) linkUp() bool { return rc.endpoint != nil && rc.control.Has(controlNoPERST) }

// route finds what answers at an offset in the controller's registers.
func (rc *RootComplex) route(offset uint64) (model.Device, uint64) {
	switch {
	case rc.held:
		return refusal{env: rc.env, reason: "the reset controller holds this block in reset"}, offset
	case offset < pci.ConfigSize:
		return rc.port, offset
	case offset-rcConfigData >= pci.ConfigSize:
		return rc.regs, offset
	case !rc.linkUp():
		return refusal{rc.env, "a configuration access while the link is down", model.All}, offset
	case rc.index.Field(indexBus) == rc.buses.Field(secondaryBus) && !rc.index.Has(indexDeviceFunction):
		return rc.endpoint.Config(), offset - rcConfigData
	default:
		return absentFunction{}, offset
	}
}

// Read implements [model.Device].
func (rc *RootComplex) Read(offset uint64, width model.Width) (uint64, error) {
	return router(rc.route).Read(offset, width)
}

// Write implements [model.Device].
func (rc *RootComplex) Write(offset uint64, width model.Width, value uint64) error {
	return router(rc.route).Write(offset, width, value)
}

// Stable implements [model.Device].
func (rc *RootComplex) Stable(offset uint64, width model.Width) bool {
	return router(rc.route).Stable(offset, width)
}

// Offsets lists the controller's own registers, for tests to aim at.
func (rc *RootComplex) Offsets() []uint64 { return append(rc.port.Offsets(), rc.regs.Offsets()...) }

// HandOver leaves the controller and RP1 as the firmware does with pciex4_reset=0: the link
// up, the bus numbers still zero, and RP1's peripherals at bus address 0x8000_0000. Firmware
// releases differ in where the CPU finds them, so both known places are mapped.
func (rc *RootComplex) HandOver() error {
	const bus, size = 0x8000_0000, 1 << 30
	rc.outbound[0].set(0x1f_0000_0000, bus, size)
	rc.outbound[1].set(0x1c_0000_0000, bus, size)
	for _, w := range []struct{ offset, value uint64 }{
		{rcControl, uint64(controlNoPERST)},
		{rcBridgeWindow, 0xbff0_8000},
		{pci.Command, 0x0146},
		{rcConfigData + pci.BAR0, bus + 0x41_0000},
		{rcConfigData + pci.BAR0 + 4, bus},
		{rcConfigData + pci.BAR0 + 8, bus + 0x40_0000},
		{rcConfigData + pci.Command, 0x0146},
	} {
		if err := rc.Write(w.offset, model.Word, w.value); err != nil {
			return fmt.Errorf("hand over with the link up: %w", err)
		}
	}
	return nil
}
