package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// Region is a row of the memory map.
type Region struct {
	Range
	// What says what answers there.
	What       string `json:"what"`
	Interrupts Lines  `json:"interrupts,omitempty"`

	key key // Where board.toml gives its address.
}

// Regions returns all that is on the system bus, in address order.
func (m *Machine) Regions() []Region {
	var regions []Region
	for i, bank := range m.Memory {
		at, what := element("memory", i), "RAM"
		if bank.Flash {
			what = "flash"
		}
		regions = append(regions, Region{Range: bank.Range, What: what, key: at.with("address")})
		for _, alias := range bank.views()[1:] {
			regions = append(regions, Region{Range: alias, What: "alias of " + what, key: at.with("aliases")})
		}
	}
	for _, r := range m.Interrupts.ranges() {
		regions = append(regions, Region{Range: r, What: "interrupt controller", key: key{"interrupts"}})
	}
	for i, device := range m.Devices {
		at := element("device", i)
		regions = append(regions, Region{device.Range, device.implementation(), device.Interrupts, at.with("address")})
		for _, window := range device.Windows {
			regions = append(regions, Region{Range: device.window(window), What: "window", key: at.with("windows")})
		}
	}
	regions = slices.DeleteFunc(regions, func(r Region) bool { return r.Size == 0 })
	slices.SortStableFunc(regions, func(a, b Region) int { return cmp.Compare(a.Address, b.Address) })
	return regions
}

func (d Device) implementation() string {
	switch {
	case d.Model != "":
		return "model " + d.Model
	case len(d.Program) > 0:
		return "program " + strings.Join(d.Program, " ")
	case d.Python != "":
		return "Python " + d.Python
	default:
		return "Renode " + d.Renode
	}
}

// MemoryMap draws the system bus from its lowest address to its highest.
// It is empty for a board that describes no addresses.
func (m *Machine) MemoryMap() string {
	regions := m.Regions()
	if len(regions) == 0 {
		return ""
	}
	digits := max(8, len(fmt.Sprintf("%x", regions[len(regions)-1].End()-1)))
	return table(func(row func(format string, args ...any)) {
		row("First\tLast\t  Name\tSize\tInterrupts\tWhat")
		for i, r := range regions {
			if i > 0 && r.Address > regions[i-1].End() {
				row("\t\t┊\t\t\t%s unmapped", humanize.IBytes(r.Address-regions[i-1].End()))
			}
			row("%s\t%s\t█ %s\t%s\t%s\t%s", grouped(r.Address, digits), grouped(r.End()-1, digits), r.Name, r.Size, r.Interrupts, r.What)
		}
	})
}

// Overview lists what the memory map leaves out.
func (m *Machine) Overview() string {
	return table(func(row func(format string, args ...any)) {
		if m.Described() {
			row("CPU\t%d x %s, timer at %s", m.CPU.Cores(), m.CPU.Type, humanize.SI(float64(m.CPU.TimerHz), "Hz"))
			row("Interrupts\t%s with %d lines", m.Interrupts.Controller, m.Interrupts.Lines)
		}
		if m.Renode.Platform != "" {
			row("Renode\t%s", m.Renode.Platform)
		}
		for _, qemu := range m.QEMU {
			row("QEMU\t%s: %s", qemu.Arch, strings.TrimSpace(cmp.Or(qemu.Machine, "default machine")+" "+qemu.CPU))
		}
		if m.Console != "" {
			row("Console\t%s", m.Console)
		}
		if address, known := m.LoadAddress(); known {
			row("Raw images\t%#x", address)
		}
		if address, known := m.TreeAddress(); known {
			row("Device tree\t%#x", address)
		}
		if psci := m.Boot.PSCI; psci != nil {
			row("PSCI monitor\t%s", psci.Extent())
		}
		for _, name := range slices.Sorted(maps.Keys(m.Options)) {
			row("Option\t%s=%s: %s", name, m.Options[name].Default, m.Options[name].Help)
		}
		for _, allowed := range m.Allow {
			row("Allowed\t%s at %s: %s", allowed.Name, allowed.Extent(), allowed.Reason)
		}
	})
}

// table aligns rows whose cells are separated by tabs.
func table(fill func(row func(format string, args ...any))) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fill(func(format string, args ...any) { fmt.Fprintf(columns, format+"\n", args...) })
	_ = columns.Flush() // A strings.Builder cannot fail.
	return text.String()
}

// grouped writes an address as board.toml does: 0x10_7d00_1000.
func grouped(address uint64, digits int) string {
	text := fmt.Sprintf("%0*x", digits, address)
	for i := len(text) - 4; i > 0; i -= 4 {
		text = text[:i] + "_" + text[i:]
	}
	return "0x" + text
}
