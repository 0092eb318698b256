package hardware

import (
	"maps"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/textfile"
)

func (c *checker) devices() {
	for i, device := range c.Devices {
		at := element("device", i)
		if c.implementation(at, device) {
			c.wiring(at, device)
		}
		c.writes(at.with("preset"), device, device.Preset)
	}
}

// implementation reports whether exactly one thing implements the device.
func (c *checker) implementation(at key, d Device) bool {
	given := slices.DeleteFunc([]string{d.Model, strings.Join(d.Program, " "), d.Renode, d.Python}, func(s string) bool { return s == "" })
	switch {
	case len(given) != 1:
		c.failf(at, "device %s needs exactly one of model, program, renode and python", d.Name)
		return false
	case d.Renode != "" && !allIdentifiers(strings.Split(d.Renode, ".")):
		c.failf(at.with("renode"), `%q is not the name of a class, such as "UART.PL011"`, d.Renode)
	case d.CSharp != "" && d.Renode == "":
		c.failf(at.with("csharp"), "csharp needs renode, to name the class that the file defines")
	case d.CSharp != "":
		c.file(at.with("csharp"), d.CSharp)
	case d.Python != "":
		c.file(at.with("python"), d.Python)
	}
	return true
}

func (c *checker) wiring(at key, d Device) {
	lines := len(d.Interrupts.Numbers())
	if d.Size == 0 && (!d.InGo() || d.Address != 0) {
		c.failf(at.with("size"), "device %s needs a size", d.Name)
	}
	if len(d.Windows) > 0 && !d.InGo() {
		c.failf(at.with("windows"), "only a Go model can have windows")
	}
	if d.Python != "" && lines+len(d.Properties) > 0 {
		c.failf(at.with("python"), "a Python peripheral has no interrupts and no properties; write it in Go or C#")
	}
	if len(d.Outputs) > 0 && (d.Renode == "" || len(d.Outputs) != lines || !allIdentifiers(d.Outputs)) {
		c.failf(at.with("outputs"), "outputs must name one output of a Renode class for each of the %d interrupts", lines)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Properties)) {
		if value := string(d.Properties[name]); d.Renode != "" && (!isIdentifier(name) || value == "" || strings.ContainsAny(value, "\r\n")) {
			c.failf(at.with("properties", name), "property %q must be a name, with a value on one line", name)
		}
	}
}

func (c *checker) writes(at key, d Device, writes []Write) {
	for _, write := range writes {
		if write.Offset%4 != 0 || write.Offset+4 > uint64(d.Size) {
			c.failf(at, "offset %#x is not that of a 32-bit register of %s", write.Offset, d.Name)
		}
	}
}

// lines checks that each interrupt exists and has one owner.
func (c *checker) lines() {
	owners := map[int]Device{}
	for i, device := range c.Devices {
		at := element("device", i).with("interrupts")
		for _, line := range device.Interrupts.Numbers() {
			owner, taken := owners[line]
			switch {
			case !c.Described() && c.Renode.Controller == "":
				c.failf(at, "device %s has interrupts; name the platform's controller under [machine.renode]", device.Name)
			case c.Described() && c.Interrupts.Lines > 0 && line >= c.Interrupts.Lines:
				c.failf(at, "device %s uses interrupt %d, but the controller's last is %d", device.Name, line, c.Interrupts.Lines-1)
			case taken && (!owner.SharedInterrupts || !device.SharedInterrupts):
				c.failf(at, "interrupt %d of %s clashes with that of %s; change one, or set shared_interrupts on both", line, device.Name, owner.Name)
			default:
				owners[line] = device
				continue
			}
			break
		}
	}
}

func (c *checker) suggestDevice(name string) string {
	names := make([]string, len(c.Devices))
	for i, device := range c.Devices {
		names[i] = device.Name
	}
	return textfile.Suggest(name, names)
}

func allIdentifiers(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !isIdentifier(name) })
}
