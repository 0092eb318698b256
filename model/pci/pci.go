// Package pci holds what the two ends of a PCI Express link share: the interfaces between
// them, and the standard parts of a configuration space.
package pci

import "github.com/voln-vp/voln-vp/model"

// An Endpoint is a single-function device, as its root port sees it.
type Endpoint interface {
	// Connect plugs the endpoint into a port.
	Connect(Port)
	// Reset is PERST#.
	Reset()
	// Config is the function's 4 KiB of configuration space.
	Config() model.Device
	// Decode finds what answers at a bus address, or says why nothing does.
	Decode(address uint64) (device model.Device, offset uint64, err error)
}

// A Port is a root port, as its endpoint sees it.
type Port interface {
	// PostWrite sends a memory write upstream, to a bus address.
	PostWrite(address uint64, data []byte) error
	// SetINTA drives the legacy interrupt.
	SetINTA(high bool)
}

// ConfigSize is the size of a function's configuration space.
const ConfigSize = 0x1000

// Offsets in the configuration header.
const (
	Command = 0x04
	BAR0    = 0x10
)

// Fields of the word at [Command], whose upper half is the status register.
const (
	CommandMemory    model.Field = 1 << 1
	CommandBusMaster model.Field = 1 << 2
	CommandNoINTx    model.Field = 1 << 10
	StatusINTx       model.Field = 1 << 19

	commandErrors      model.Field = 1<<6 | 1<<8
	statusCapabilities model.Field = 1 << 20
)

// Identity is the read-only part of a configuration header.
type Identity struct {
	Vendor, Device  uint16
	Class           uint32 // base class, subclass and interface
	Revision        uint8
	Bridge          bool
	FirstCapability uint8
}

// A Config is a configuration space with a header that uses interrupt pin A. Its owner
// adds BARs and capabilities.
type Config struct {
	*model.Bank
	Command *model.Reg
	Class   *model.Reg
}

// NewConfig returns a configuration space. It calls commanded, if set, after each write to
// the command register.
func NewConfig(env *model.Env, id Identity, commanded func()) *Config {
	c := &Config{Bank: model.NewBank(env, model.Layout{Widths: model.Byte | model.Half | model.Word, GapsReadZero: true})}
	c.Add(model.Register{Name: "ID", Offset: 0x00, Reset: uint32(id.Device)<<16 | uint32(id.Vendor)})
	command := model.Register{
		Name: "COMMAND", Offset: Command, Reset: statusCapabilities,
		Writable: CommandMemory | CommandBusMaster | CommandNoINTx | commandErrors,
	}
	if commanded != nil {
		command.Write = func(_, _ uint32) { commanded() }
	}
	c.Command = c.Add(command)
	c.Class = c.Add(model.Register{Name: "CLASS", Offset: 0x08, Reset: id.Class<<8 | uint32(id.Revision)})
	c.Add(model.Register{Name: "HEADER", Offset: 0x0c, Reset: model.Flag(id.Bridge, 1<<16), Writable: 0xff})
	c.Add(model.Register{Name: "CAPABILITIES", Offset: 0x34, Reset: uint32(id.FirstCapability)})
	const bridgeControl = 0x5f << 16
	c.Add(model.Register{Name: "INTERRUPT", Offset: 0x3c, Reset: 1 << 8, Writable: 0xff | model.Flag(id.Bridge, bridgeControl)})
	return c
}

// AddPowerManagement adds a power management capability whose first word is header.
func (c *Config) AddPowerManagement(offset uint64, header, control uint32) {
	const stateAndEnable = 0x103
	c.Add(model.Register{Name: "PM_CAP", Offset: offset, Reset: header})
	c.Add(model.Register{Name: "PM_CTRL", Offset: offset + 4, Reset: control, Writable: stateAndEnable})
}

// Express describes a PCI Express capability.
type Express struct {
	Header             uint32
	DeviceCapabilities uint32
	LinkCapabilities   uint32
	// LinkStatus gives the link status register. It may only look at state.
	LinkStatus func() uint16
}

// AddExpress adds the registers of a PCI Express capability that ports and endpoints both have.
func (c *Config) AddExpress(offset uint64, x Express) {
	c.Add(model.Register{Name: "EXP_CAP", Offset: offset, Reset: x.Header})
	c.Add(model.Register{Name: "DEV_CAP", Offset: offset + 0x04, Reset: x.DeviceCapabilities})
	c.Add(model.Register{Name: "DEV_CTRL", Offset: offset + 0x08, Reset: 0x2810, Writable: 0x7fff})
	c.Add(model.Register{Name: "LINK_CAP", Offset: offset + 0x0c, Reset: x.LinkCapabilities})
	var link *model.Reg
	link = c.Add(model.Register{
		Name: "LINK_CTRL", Offset: offset + 0x10,
		Writable: 0x0fdb, // Retraining is over at once, so its bit is not stored.
		Read:     func() uint32 { return link.Get() | uint32(x.LinkStatus())<<16 },
		Stable:   model.Always,
	})
	c.Add(model.Register{Name: "DEV_CTRL2", Offset: offset + 0x28, Writable: 0xffff})
	c.Add(model.Register{Name: "LINK_CAP2", Offset: offset + 0x2c, Reset: 0x06})
	c.Add(model.Register{Name: "LINK_CTRL2", Offset: offset + 0x30, Reset: 2, Writable: 0xffff})
}

// LinkStatus is the link status register of a link that is up at 5 GT/s.
func LinkStatus(lanes int) uint16 { return 0x1002 | uint16(lanes)<<4 }

// A BAR is a 32-bit, non-prefetchable memory base address register.
type BAR struct {
	reg  *model.Reg
	size uint64
}

// AddBAR adds BAR n, for a region whose size is a power of two.
func (c *Config) AddBAR(n int, size uint64) BAR {
	name := "BAR" + string(rune('0'+n))
	return BAR{c.Add(model.Register{Name: name, Offset: BAR0 + 4*uint64(n), Writable: ^uint32(size - 1)}), size}
}

// Decode gives the offset of a bus address in the BAR's region. A base of zero decodes like any other.
func (b BAR) Decode(address uint64) (offset uint64, ok bool) {
	offset = address - uint64(b.reg.Get())
	return offset, offset < b.size
}
