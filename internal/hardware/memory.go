package hardware

import (
	"cmp"
	"slices"

	"github.com/voln-vp/voln-vp/internal/devicetree"
)

// views returns the bank at its own address, then at each alias.
func (m Memory) views() []Range {
	views := []Range{m.Range}
	for _, alias := range m.Aliases {
		views = append(views, Range{m.Name, alias, m.Size})
	}
	return views
}

// InMemory reports whether RAM or flash holds every one of the size bytes at address.
func (m *Machine) InMemory(address, size uint64) bool {
	for _, bank := range m.Memory {
		for _, view := range bank.views() {
			if view.Holds(address, 1) {
				room := view.End() - address
				return size <= room || m.InMemory(view.End(), size-room)
			}
		}
	}
	return false
}

// Views returns address, and every other at which the same byte of flash appears.
func (m *Machine) Views(address uint64) []uint64 {
	addresses := []uint64{address}
	for _, bank := range m.Memory {
		if bank.Holds(address, 1) {
			for _, alias := range bank.Aliases {
				addresses = append(addresses, alias+address-bank.Address)
			}
		}
	}
	return addresses
}

// UsableRAM returns the RAM that is offered to the guest, in address order.
func (m *Machine) UsableRAM() []devicetree.Span {
	byAddress := func(a, b Range) int { return cmp.Compare(a.Address, b.Address) }
	reserved := slices.SortedFunc(slices.Values(m.Boot.Reserved), byAddress)
	var usable []devicetree.Span
	offer := func(from, to uint64) {
		if from < to {
			usable = append(usable, devicetree.Span{Address: from, Size: to - from})
		}
	}
	for _, bank := range m.Memory {
		if bank.Flash {
			continue
		}
		from := bank.Address
		for _, hole := range reserved {
			if hole.Overlaps(bank.Range) {
				offer(from, hole.Address)
				from = max(from, hole.End())
			}
		}
		offer(from, bank.End())
	}
	slices.SortFunc(usable, func(a, b devicetree.Span) int { return cmp.Compare(a.Address, b.Address) })
	return usable
}

// LoadAddress returns where a raw image goes, if the board says.
func (m *Machine) LoadAddress() (address uint64, known bool) {
	switch {
	case m.Boot.LoadAddress != nil:
		return *m.Boot.LoadAddress, true
	case len(m.Memory) == 0:
		return 0, false
	case m.Boot.PSCI != nil && m.Boot.PSCI.Address == m.Memory[0].Address:
		return m.Boot.PSCI.End(), true
	default:
		return m.Memory[0].Address, true
	}
}

// TreeAddress returns where the device tree goes, if the board passes one.
func (m *Machine) TreeAddress() (address uint64, known bool) {
	if m.Boot.DTBAddress != nil {
		return *m.Boot.DTBAddress, true
	}
	ram := m.UsableRAM()
	if m.Boot.PSCI == nil || len(ram) == 0 {
		return 0, false
	}
	return ram[0].Address + ram[0].Size - min(ram[0].Size/2, devicetree.MaxSize), true
}
