package hardware

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Classes that the C# bridge adds to Renode.
const (
	bridgeNamespace = "VolnVP."

	bridgeDevice = bridgeNamespace + "Device"
	bridgeGIC    = bridgeNamespace + "GICv2"
	bridgeCore   = bridgeNamespace + "ClusterCore"
	bridgeUART   = bridgeNamespace + "PL011"
)

// renodeClass returns the bridge's corrected class in place of one of Renode's that loses input.
func renodeClass(name string) string {
	if name == "UART.PL011" {
		return bridgeUART
	}
	return name
}

// repl writes Renode's platform description language. No entry has an init
// block, which would cost each start a Renode Monitor.
type repl struct{ strings.Builder }

func (r *repl) entry(format string, args ...any) { fmt.Fprintf(r, "\n"+format+"\n", args...) }

func (r *repl) attribute(format string, args ...any) { fmt.Fprintf(r, "    "+format+"\n", args...) }

func replString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}

func (m *Machine) describeCortexM(r *repl) {
	r.entry("nvic: IRQControllers.NVIC @ sysbus %#x", uint64(nvicAddress))
	r.attribute("systickFrequency: %d", m.CPU.TimerHz)
	if bits := m.Interrupts.PriorityBits; bits > 0 {
		r.attribute("priorityMask: %#x", uint8(0xff)<<(8-bits))
	}
	r.attribute("IRQ -> cpu0@0")
	r.entry("cpu0: CPU.CortexM @ sysbus")
	m.describeCore(r)
	r.attribute("nvic: nvic")
}

func (m *Machine) describeCortexA(r *repl) {
	r.entry("gic: %s @ {", bridgeGIC)
	r.attribute(`    sysbus new Bus.BusMultiRegistration { address: %#x; size: %#x; region: "distributor" };`, m.Interrupts.Distributor, gicDistributorSize)
	r.attribute(`    sysbus new Bus.BusMultiRegistration { address: %#x; size: %#x; region: "cpuInterface" }`, m.Interrupts.CPUInterface, gicCPUInterfaceSize)
	r.attribute("}")
	r.attribute("sharedPeripheralCount: %d", m.Interrupts.Lines)
	for core := range m.CPU.Cores() {
		const signals = 4 // IRQ, FIQ and their virtual twins.
		r.attribute("[%d-%d] -> cpu%d@[0-%d]", signals*core, signals*(core+1)-1, core, signals-1)
	}
	for core := range m.CPU.Cores() {
		r.entry("cpu%d: %s @ sysbus", core, bridgeCore)
		m.describeCore(r)
		r.attribute("genericInterruptController: gic")
		r.attribute("cpuId: %#x", m.CPU.Affinity(core))

		r.entry("cpu%d_timer: Timers.ARM_GenericTimer @ cpu%[1]d", core)
		r.attribute("frequency: %d", m.CPU.TimerHz)
		r.attribute("defaultCounterFrequencyRegister: %d", m.CPU.TimerHz)
		r.attribute("EL3PhysicalTimerIRQ -> gic#%d@%d", core, firstPPI+ppiSecure)
		r.attribute("EL1PhysicalTimerIRQ -> gic#%d@%d", core, firstPPI+ppiPhysical)
		r.attribute("EL1VirtualTimerIRQ -> gic#%d@%d", core, firstPPI+ppiVirtual)
		r.attribute("NonSecureEL2PhysicalTimerIRQ -> gic#%d@%d", core, firstPPI+ppiEL2)
		r.attribute("NonSecureEL2VirtualTimerIRQ -> gic#%d@%d", core, firstPPI+ppiEL2Virtual)
	}
}

func (m *Machine) describeCore(r *repl) {
	r.attribute("cpuType: %s", replString(m.CPU.Type))
	if m.CPU.MIPS > 0 {
		r.attribute("PerformanceInMips: %d", m.CPU.MIPS)
	}
}

func describeMemory(r *repl, bank Memory) {
	var places []string
	for _, view := range bank.views() {
		places = append(places, fmt.Sprintf("sysbus %#x", view.Address))
	}
	r.entry("%s: Memory.MappedMemory @ { %s }", bank.Name, strings.Join(places, "; "))
	r.attribute("size: %#x", uint64(bank.Size))
}

func (m *Machine) describeDevice(r *repl, device Device) {
	switch {
	case device.InGo():
		for _, window := range device.Windows {
			describeWindow(r, device.window(window))
		}
		describeWindow(r, device.Range)
	case device.Python != "":
		r.entry("%s: Python.PythonPeripheral @ sysbus %#x", device.Name, device.Address)
		r.attribute("size: %#x", uint64(device.Size))
		r.attribute("initable: true")
		r.attribute("filename: %s", replString(m.Source.Path(device.Python)))
	default:
		r.entry("%s: %s @ sysbus <%#x, +%#x>", device.Name, renodeClass(device.Renode), device.Address, uint64(device.Size))
		for _, name := range slices.Sorted(maps.Keys(device.Properties)) {
			r.attribute("%s: %s", name, device.Properties[name].repl())
		}
	}
	for i, line := range device.Interrupts.Numbers() {
		output := fmt.Sprintf("%d ", i)
		switch {
		case len(device.Outputs) > 0:
			output = device.Outputs[i] + " "
		case !device.InGo() && len(device.Interrupts.Numbers()) == 1:
			output = "" // The class's only output, whatever its name.
		}
		r.attribute("%s-> %s@%d", output, m.controllerName(), line)
	}
}

func describeWindow(r *repl, window Range) {
	place := "none"
	if window.Size > 0 {
		place = fmt.Sprintf("sysbus %#x", window.Address)
	}
	r.entry("%s: %s @ %s", strings.ReplaceAll(window.Name, ".", "_"), bridgeDevice, place)
	r.attribute("name: %s", replString(window.Name))
	r.attribute("size: %#x", uint64(window.Size))
}

// window returns one of the device's windows under its full name.
func (d Device) window(window Range) Range {
	window.Name = d.Name + "." + window.Name
	return window
}

func (m *Machine) controllerName() string {
	if m.Renode.Controller != "" {
		return m.Renode.Controller
	}
	return m.Interrupts.name()
}

// repl writes numbers without TOML's underscores, and anything else as it is.
func (v Value) repl() string {
	if number, err := v.Uint(); err == nil {
		return fmt.Sprint(number)
	}
	return string(v)
}

// NeedsBridge reports whether the platform uses a class that the bridge adds.
func (m *Machine) NeedsBridge() bool {
	return slices.ContainsFunc(m.Devices, Device.InGo) || strings.Contains(m.Platform(), ": "+bridgeNamespace)
}
