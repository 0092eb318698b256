package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/voln-vp/voln-vp/internal/devicetree"
)

// Cells of a GIC interrupt specifier, from Linux's arm,gic.yaml binding.
const (
	gicSPI = 0
	gicPPI = 1

	triggerRising = 1
	triggerHigh   = 4
	triggerLow    = 8
)

// DeviceTree derives the board's own device tree. It holds the devices that
// have a compatible string.
func (m *Machine) DeviceTree() *devicetree.Node {
	root := devicetree.NewRoot().Strings("model", cmp.Or(m.Model, m.Source.Board)).Strings("compatible", m.Compatible...)
	root.Cells("#address-cells", 2).Cells("#size-cells", 2)
	m.addNames(root)
	if ram := m.UsableRAM(); len(ram) > 0 {
		root.Child(fmt.Sprintf("memory@%x", ram[0].Address)).Strings("device_type", "memory").Reg(ram...)
	}
	m.addCPUs(root)
	root.Refs("interrupt-parent", m.addController(root))
	if psci := m.Boot.PSCI; psci != nil {
		root.Child("psci").Strings("compatible", "arm,psci-1.0", "arm,psci-0.2").Strings("method", "smc")
		root.Child("reserved-memory").Cells("#address-cells", 2).Cells("#size-cells", 2).Flag("ranges").
			Child(fmt.Sprintf("monitor@%x", psci.Address)).Reg(psci.span()).Flag("no-map")
	}
	for _, device := range m.Devices {
		if device.inTree() {
			m.addDevice(root, device)
		}
	}
	return root
}

func (m *Machine) addNames(root *devicetree.Node) {
	var aliases *devicetree.Node
	for _, device := range m.Devices {
		if !device.inTree() {
			continue
		}
		path, alias := "/"+device.nodeName(), device.Alias
		if device.Name == m.Console {
			alias = cmp.Or(alias, "serial0")
			root.Child("chosen").Strings("stdout-path", path)
		}
		if alias == "" {
			continue
		}
		if aliases == nil {
			aliases = root.Child("aliases")
		}
		aliases.Strings(alias, path)
	}
}

func (m *Machine) addCPUs(root *devicetree.Node) {
	cpus := root.Child("cpus").Cells("#address-cells", 1).Cells("#size-cells", 0)
	for core := range m.CPU.Cores() {
		affinity := m.CPU.Affinity(core)
		node := cpus.Child(fmt.Sprintf("cpu@%x", affinity)).Strings("device_type", "cpu").
			Strings("compatible", "arm,"+m.CPU.Type).Cells("reg", uint32(affinity))
		if m.Boot.PSCI != nil {
			node.Strings("enable-method", "psci")
		}
	}
}

func (m *Machine) addController(root *devicetree.Node) *devicetree.Node {
	controller := func(compatible string, cells uint32, spans ...devicetree.Span) *devicetree.Node {
		return root.Child(fmt.Sprintf("interrupt-controller@%x", spans[0].Address)).Label(m.Interrupts.name()).
			Strings("compatible", compatible).Reg(spans...).
			Flag("interrupt-controller").Cells("#interrupt-cells", cells).Cells("#address-cells", 0)
	}
	if m.Interrupts.Controller == NVIC {
		const iserOffset = 0x100 // Linux's binding starts at the first register that is the NVIC's own.
		return controller("arm,armv7m-nvic", 1, devicetree.Span{Address: nvicAddress + iserOffset, Size: nvicSize - iserOffset})
	}
	var timer []uint32
	everyCore := uint32(1<<m.CPU.Cores()-1) << 8
	for _, ppi := range []uint32{ppiSecure, ppiPhysical, ppiVirtual, ppiEL2} {
		timer = append(timer, gicPPI, ppi, everyCore|triggerLow)
	}
	root.Child("timer").Strings("compatible", "arm,armv8-timer").Cells("interrupts", timer...)
	ranges := m.Interrupts.ranges()
	return controller("arm,gic-400", 3, ranges[0].span(), ranges[1].span())
}

func (m *Machine) addDevice(root *devicetree.Node, device Device) {
	var clocks []*devicetree.Node
	var clockNames []string
	for i, clock := range device.Clocks {
		label := fmt.Sprintf("%s_clock%d", device.Name, i)
		clocks = append(clocks, root.Child(label).Label(label).Strings("compatible", "fixed-clock").
			Cells("#clock-cells", 0).Cells("clock-frequency", clock.Hz))
		if clock.Name != "" {
			clockNames = append(clockNames, clock.Name)
		}
	}
	var interrupts []uint32
	for _, line := range device.Interrupts.Numbers() {
		switch {
		case m.Interrupts.Controller == NVIC:
			interrupts = append(interrupts, uint32(line))
		case device.Edge:
			interrupts = append(interrupts, gicSPI, uint32(line), triggerRising)
		default:
			interrupts = append(interrupts, gicSPI, uint32(line), triggerHigh)
		}
	}
	node := root.Child(device.nodeName()).Strings("compatible", device.Compatible...).Reg(device.span())
	node.Cells("interrupts", interrupts...).Refs("clocks", clocks...).Strings("clock-names", clockNames...)
	for _, name := range slices.Sorted(maps.Keys(device.Cells)) {
		node.Cells(name, device.Cells[name])
	}
}

func (d Device) inTree() bool { return len(d.Compatible) > 0 && d.Size > 0 }

func (d Device) nodeName() string { return fmt.Sprintf("%s@%x", cmp.Or(d.Node, d.Name), d.Address) }

func (r Range) span() devicetree.Span {
	return devicetree.Span{Address: r.Address, Size: uint64(r.Size)}
}
