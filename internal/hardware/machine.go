// Package hardware is the [machine] table of board.toml: the one description
// of a board's CPUs, memory, interrupts, devices and boot hand-off. It checks
// that description and derives the memory map, Renode's platform and the
// device tree from it.
package hardware

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// Machine is the [machine] table.
type Machine struct {
	// Model and Compatible name the board in its device tree.
	Model      string   `toml:"model"`
	Compatible []string `toml:"compatible"`
	// Console names the UART that scenarios talk to: one of Devices, or a
	// peripheral of the Renode platform.
	Console    string            `toml:"console"`
	CPU        CPU               `toml:"cpu"`
	Interrupts Interrupts        `toml:"interrupts"`
	Memory     []Memory          `toml:"memory"`
	Devices    []Device          `toml:"device"`
	Boot       Boot              `toml:"boot"`
	Options    map[string]Option `toml:"options"`
	Allow      []Allowance       `toml:"allow"`
	Renode     Renode            `toml:"renode"`
	QEMU       []QEMU            `toml:"qemu"`

	// Source is set by whoever decodes the table.
	Source Source `toml:"-"`
}

// Source says where a Machine was read from.
type Source struct {
	// Board is the board's name, and File its board.toml as messages show it.
	Board, File string
	// Dir is the directory that relative paths start from. A built-in board has none.
	Dir string
	// Text is the whole of board.toml, for finding the line of a problem.
	Text []byte
}

func (s Source) toml() textfile.TOML { return textfile.TOML{Name: s.File, Text: s.Text} }

// Path resolves a path that board.toml gives.
func (s Source) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// CPU describes the board's identical cores.
type CPU struct {
	// Type is the core's name, such as cortex-a76 or cortex-m4f.
	Type string `toml:"type" json:"type"`
	// Count defaults to one.
	Count int `toml:"count" json:"count,omitempty"`
	// AffinityLevel is the field of MPIDR that numbers the cores.
	AffinityLevel uint `toml:"affinity_level" json:"affinity_level"`
	// TimerHz is the rate of the generic timer, or of SysTick.
	TimerHz uint64 `toml:"timer_hz" json:"timer_hz"`
	// MIPS is how many instructions a core executes in a guest microsecond.
	MIPS uint `toml:"mips" json:"mips,omitempty"`
}

// Cores returns how many cores there are.
func (c CPU) Cores() int { return max(c.Count, 1) }

// Affinity returns the affinity fields of a core's MPIDR.
func (c CPU) Affinity(core int) uint64 { return uint64(core) << (8 * c.AffinityLevel) }

// Arch returns the cores' instruction set, or "" if Type is not one that a
// platform can be derived for.
func (c CPU) Arch() image.Arch {
	switch {
	case strings.HasPrefix(c.Type, "cortex-a"):
		return image.AArch64
	case strings.HasPrefix(c.Type, "cortex-m"):
		return image.ARM
	default:
		return ""
	}
}

// Controller is a kind of interrupt controller.
type Controller string

// The controllers that a platform can be derived for.
const (
	GICv2 Controller = "gicv2"
	NVIC  Controller = "nvic"
)

// Interrupts describes the interrupt controller.
type Interrupts struct {
	Controller Controller `toml:"controller"`
	// Lines counts the inputs that devices can use: a GIC's SPIs, an NVIC's IRQs.
	Lines int `toml:"lines"`
	// Distributor and CPUInterface are a GIC's addresses.
	Distributor  uint64 `toml:"distributor"`
	CPUInterface uint64 `toml:"cpu_interface"`
	// PriorityBits is how many bits of priority an NVIC implements.
	PriorityBits uint `toml:"priority_bits"`
}

// Range is a named span of physical addresses.
type Range struct {
	Name    string `toml:"name" json:"name"`
	Address uint64 `toml:"address" json:"address"`
	Size    Size   `toml:"size" json:"size"`
}

// End returns the first address after the range.
func (r Range) End() uint64 { return r.Address + uint64(r.Size) }

// Extent writes the range's first and last address.
func (r Range) Extent() string { return fmt.Sprintf("%#x-%#x", r.Address, r.End()-1) }

// Holds reports whether the size bytes at address all lie in the range.
func (r Range) Holds(address, size uint64) bool {
	return address >= r.Address && size <= uint64(r.Size) && address-r.Address <= uint64(r.Size)-size
}

// Overlaps reports whether the two ranges share an address.
func (r Range) Overlaps(other Range) bool {
	return r.Size > 0 && other.Size > 0 && r.Address < other.End() && other.Address < r.End()
}

// Memory is a bank of RAM or flash.
type Memory struct {
	Range
	// Flash marks a bank that holds firmware and is not offered to it as RAM.
	Flash bool `toml:"flash"`
	// Aliases are other addresses at which flash appears. RAM may have none.
	Aliases []uint64 `toml:"aliases"`
}

// Device is a peripheral. Exactly one of Model, Program, Renode and Python
// says what implements it.
type Device struct {
	// Range is the device's registers. One that is not on the system bus has no size.
	Range
	// Windows are further ranges that the device decodes, such as a PCIe aperture.
	Windows []Range `toml:"windows"`
	// Interrupts gives the controller's input for each of the device's outputs.
	Interrupts Lines `toml:"interrupts"`
	// Edge marks interrupts as edge-triggered in the device tree.
	Edge bool `toml:"edge"`
	// SharedInterrupts lets other devices that also set it use the same inputs.
	SharedInterrupts bool `toml:"shared_interrupts"`

	// Model names a built-in Go model.
	Model string `toml:"model"`
	// Program is the command of a user's Go model, run in the board's directory.
	Program []string `toml:"program"`
	// Renode names a Renode class, such as UART.PL011. CSharp is the file that
	// defines it, if Renode does not.
	Renode string `toml:"renode"`
	CSharp string `toml:"csharp"`
	// Python is the script of a Renode Python peripheral.
	Python string `toml:"python"`

	// Properties configure the model, or the Renode class.
	Properties map[string]Value `toml:"properties"`
	// Outputs names a Renode class's interrupt outputs, where it has several.
	Outputs []string `toml:"outputs"`
	// Preset is what earlier firmware left in the registers of a Renode class.
	Preset []Write `toml:"preset"`

	// Compatible puts the device in the derived device tree, in a node called Node.
	Compatible []string `toml:"compatible"`
	Node       string   `toml:"node"`
	// Alias names the node in /aliases, from which Linux numbers its devices. The console's default is serial0.
	Alias string `toml:"alias"`
	// Clocks are the device's fixed clock inputs in the device tree.
	Clocks []Clock `toml:"clocks"`
	// Cells are further numeric properties of its node, such as #mbox-cells.
	Cells map[string]uint32 `toml:"cells"`
}

// InGo reports whether a Go model, built in or the user's, implements the device.
func (d Device) InGo() bool { return d.Model != "" || len(d.Program) > 0 }

// Write is a 32-bit store to a device's register.
type Write struct {
	Offset uint64 `toml:"offset"`
	Value  uint32 `toml:"value"`
}

// Clock is a fixed clock input.
type Clock struct {
	Name string `toml:"name"`
	Hz   uint32 `toml:"hz"`
}

// Boot describes how the board's firmware hands over to the guest.
type Boot struct {
	// LoadAddress is where a raw image goes. A Linux image goes to the first
	// place from there that its header allows. The default is the start of the first bank.
	LoadAddress *uint64 `toml:"load_address"`
	// DTBAddress is where the device tree goes, with the initrd just below it.
	// With PSCI, the default is the last 2 MiB of the first range of usable RAM.
	DTBAddress *uint64 `toml:"dtb_address"`
	// Reserved ranges of RAM belong to the firmware, and are left out of the
	// memory that the device tree offers.
	Reserved []Range `toml:"reserved"`
	// PSCI, if set, keeps a secure monitor in RAM that starts and stops the
	// cores of an AArch64 board. Without it, the guest starts alone at EL3.
	PSCI *PSCI `toml:"psci"`
}

// MaxPSCIWrites is the most stores that a reset or a power-off may take.
const MaxPSCIWrites = 7

// PSCI configures the secure monitor.
type PSCI struct {
	// Range is the RAM that the monitor keeps for itself.
	Range
	// Device is the one whose registers Reset and PowerOff write, in order, to
	// carry out SYSTEM_RESET and SYSTEM_OFF.
	Device   string  `toml:"device"`
	Reset    []Write `toml:"reset"`
	PowerOff []Write `toml:"power_off"`
}

// Option is a setting that --config NAME=VALUE changes.
type Option struct {
	Default Value   `toml:"default" json:"default"`
	Values  []Value `toml:"values" json:"values"`
	Help    string  `toml:"help" json:"help"`
}

// Allowance exempts a range of unmodelled addresses from the tripwire.
type Allowance struct {
	Range
	Reason string `toml:"reason"`
}

// Renode holds what only the Renode backend reads.
type Renode struct {
	// Platform is a .repl file: a path from the board's directory, or one of
	// Renode's own, starting "platforms/".
	Platform string `toml:"platform"`
	// Controller names the platform's interrupt controller, for the devices that are added.
	Controller string `toml:"controller"`
}

// Device returns the device with the given name.
func (m *Machine) Device(name string) (Device, bool) {
	for _, device := range m.Devices {
		if device.Name == name {
			return device, true
		}
	}
	return Device{}, false
}

// HasPrograms reports whether a program of the user's implements any device.
func (m *Machine) HasPrograms() bool {
	return slices.ContainsFunc(m.Devices, func(d Device) bool { return len(d.Program) > 0 })
}
