package hardware

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/voln-vp/voln-vp/internal/image"
)

// Limits on a description, which keep checking it quick.
const (
	maxRegions  = 4096
	maxProblems = 20
)

// key is the path of a TOML key below [machine].
type key []string

func (k key) with(parts ...string) key { return append(slices.Clone(k), parts...) }

func element(table string, index int) key { return key{table, fmt.Sprint(index)} }

type checker struct {
	*Machine
	problems []error
}

// Check returns what is wrong with the description, a FILE:LINE: cause to a
// line. The names and properties of Go models are for their catalogue to check.
func (m *Machine) Check() error {
	c := checker{Machine: m}
	for _, check := range []func(){c.cpu, c.controller, c.memory, c.devices, c.lines, c.overlaps, c.names, c.boot, c.options, c.allowances, c.platform} {
		check()
	}
	return errors.Join(c.problems...)
}

func (c *checker) failf(at key, format string, args ...any) {
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, c.Source.toml().Errorf(key{"machine"}.with(at...), format, args...))
	}
}

func (c *checker) cpu() {
	cpu, at := c.CPU, key{"cpu"}
	if !c.Described() {
		if cpu != (CPU{}) || c.Interrupts != (Interrupts{}) || c.Boot.PSCI != nil {
			c.failf(at, `[machine.cpu] needs a type, such as "cortex-a53" or "cortex-m4"`)
		}
		return
	}
	most := MaxCores
	switch cpu.Arch() {
	case image.AArch64:
	case image.ARM:
		most = 1
	default:
		c.failf(at.with("type"), "no platform can be derived for CPU %q; name a Cortex-A or Cortex-M, such as \"cortex-a53\", "+
			"or leave out [machine.cpu] and give a platform under [machine.renode]", cpu.Type)
	}
	if cpu.Count < 0 || cpu.Count > most {
		c.failf(at.with("count"), "count is %d; a board with this CPU has 1 to %d cores", cpu.Count, most)
	}
	if cpu.AffinityLevel > 2 {
		c.failf(at.with("affinity_level"), "affinity_level is %d; it must be 0, 1 or 2", cpu.AffinityLevel)
	}
	if cpu.TimerHz == 0 || cpu.TimerHz > math.MaxInt32 {
		c.failf(at.with("timer_hz"), "timer_hz must give the rate of the CPU's timer, from 1 to %d", math.MaxInt32)
	}
}

func (c *checker) controller() {
	controller, at := c.Interrupts, key{"interrupts"}
	wanted, most := GICv2, 960
	switch c.CPU.Arch() {
	case image.AArch64:
	case image.ARM:
		wanted, most = NVIC, 496
	default:
		return
	}
	switch {
	case controller.Controller != wanted:
		c.failf(at.with("controller"), "a %s needs controller = %q under [machine.interrupts]", c.CPU.Type, wanted)
	case controller.Lines < 1 || controller.Lines > most:
		c.failf(at.with("lines"), "lines must count the controller's inputs, from 1 to %d", most)
	case wanted == GICv2 && controller.Lines%32 != 0:
		c.failf(at.with("lines"), "lines is %d; a GIC has a multiple of 32", controller.Lines)
	case wanted == GICv2 && (controller.Distributor == 0 || controller.CPUInterface == 0):
		c.failf(at, "a GIC needs the addresses of its distributor and its cpu_interface")
	case controller.PriorityBits > 8:
		c.failf(at.with("priority_bits"), "priority_bits is %d; it must be 8 at most", controller.PriorityBits)
	}
}

func (c *checker) memory() {
	const page = 1 << 10 // Renode maps memory in whole pages, and none is smaller.
	if c.Described() && len(c.Memory) == 0 {
		c.failf(key{"memory"}, "the board has no memory; add a [[machine.memory]] table")
	}
	for i, bank := range c.Memory {
		at := element("memory", i)
		if bank.Size == 0 || bank.Size%page != 0 || bank.Address%page != 0 {
			c.failf(at.with("size"), "memory %s needs an address and a size that are multiples of 1 KiB", bank.Name)
		}
		if len(bank.Aliases) > 0 && !bank.Flash {
			c.failf(at.with("aliases"), "%s is RAM, and an alias of RAM would hide faults in the guest's page tables; "+
				"remove it, and let the guest map %#x with its MMU", bank.Name, bank.Aliases[0])
		}
	}
}

// overlaps compares each region with the one before it that reaches furthest.
func (c *checker) overlaps() {
	regions := c.Regions()
	if len(regions) > maxRegions {
		c.failf(key{"device"}, "the board has %d address ranges, over the limit of %d", len(regions), maxRegions)
		return
	}
	var furthest Region
	for _, region := range regions {
		if c.CPU.Arch() == image.ARM && region.End() > 1<<32 {
			c.failf(region.key, "%s at %s is beyond a 32-bit CPU's reach", region.Name, region.Extent())
		}
		if region.Overlaps(furthest.Range) {
			c.failf(region.key, "%s at %s overlaps %s at %s", region.Name, region.Extent(), furthest.Name, furthest.Extent())
		}
		if region.End() > furthest.End() {
			furthest = region
		}
	}
}

// names checks what becomes a variable of the platform.
func (c *checker) names() {
	taken := map[string]bool{"sysbus": true, "machine": true, "none": true, "using": true, "init": true, "new": true}
	if c.Described() {
		taken[c.Interrupts.name()] = true
		for core := range min(c.CPU.Cores(), MaxCores) {
			taken[fmt.Sprintf("cpu%d", core)], taken[fmt.Sprintf("cpu%d_timer", core)] = true, true
		}
	}
	claim := func(at key, prefix, name string) {
		switch {
		case !isIdentifier(name):
			c.failf(at, "name %q must be a letter followed by letters, digits and underscores", name)
		case taken[prefix+name]:
			c.failf(at, "the name %s is already taken", prefix+name)
		}
		taken[prefix+name] = true
	}
	for i, bank := range c.Memory {
		claim(element("memory", i).with("name"), "", bank.Name)
	}
	for i, device := range c.Devices {
		claim(element("device", i).with("name"), "", device.Name)
		if device.Alias != "" {
			claim(element("device", i).with("alias"), "/aliases/", device.Alias)
		}
		for _, window := range device.Windows {
			claim(element("device", i).with("windows"), device.Name+"_", window.Name)
		}
	}
}

func (c *checker) boot() {
	at := key{"boot"}
	inMemory := func(name string, address *uint64) {
		if address != nil && len(c.Memory) > 0 && !c.InMemory(*address, 1) {
			c.failf(at.with(name), "%s %#x is not in the board's memory", name, *address)
		}
	}
	inMemory("load_address", c.Boot.LoadAddress)
	inMemory("dtb_address", c.Boot.DTBAddress)
	if address := c.Boot.DTBAddress; address != nil && *address%8 != 0 {
		c.failf(at.with("dtb_address"), "dtb_address must be a multiple of 8")
	}
	for _, reserved := range c.Boot.Reserved {
		if !c.InMemory(reserved.Address, uint64(reserved.Size)) {
			c.failf(at.with("reserved"), "the reserved range at %s is not in the board's memory", reserved.Extent())
		}
	}
	if c.Boot.PSCI != nil {
		c.psci(at.with("psci"), c.Boot.PSCI)
	}
}

func (c *checker) psci(at key, psci *PSCI) {
	const page = 4 << 10
	if c.CPU.Arch() == image.ARM {
		c.failf(at, "PSCI needs a Cortex-A")
	}
	if psci.Size < page || psci.Address%page != 0 || !c.InMemory(psci.Address, uint64(psci.Size)) {
		c.failf(at.with("address"), "the PSCI monitor needs a size of 4 KiB or more, at an address in RAM that is a multiple of 4 KiB")
	}
	if len(psci.Reset)+len(psci.PowerOff) == 0 {
		return
	}
	device, found := c.Device(psci.Device)
	if !found {
		c.failf(at.with("device"), "reset and power_off write to a device, but there is no device %q%s", psci.Device, c.suggestDevice(psci.Device))
		return
	}
	if max(len(psci.Reset), len(psci.PowerOff)) > MaxPSCIWrites {
		c.failf(at, "reset and power_off take %d writes at most", MaxPSCIWrites)
	}
	c.writes(at.with("reset"), device, psci.Reset)
	c.writes(at.with("power_off"), device, psci.PowerOff)
}

func (c *checker) options() {
	for _, name := range slices.Sorted(maps.Keys(c.Options)) {
		option, at := c.Options[name], key{"options", name}
		if !option.accepts(option.Default) {
			c.failf(at.with("default"), "the default of option %s must be %s", name, option.choices())
		}
		isOther := func(level Value) bool { return level != "1" && level != "2" }
		if name == OptionEL && (c.Boot.PSCI == nil || len(option.Values) == 0 || slices.ContainsFunc(option.Values, isOther)) {
			c.failf(at, "option el needs [machine.boot.psci], and values from 1 and 2")
		}
	}
}

func (c *checker) allowances() {
	for i, allowance := range c.Allow {
		if allowance.Name == "" || allowance.Size == 0 || strings.TrimSpace(allowance.Reason) == "" {
			c.failf(element("allow", i), "an allowed range needs a name, an address, a size and a reason")
		}
	}
}

func (c *checker) platform() {
	if path, stock := c.PlatformFile(); path != "" && !stock {
		c.file(key{"renode", "platform"}, c.Renode.Platform)
	}
	if name := c.Renode.Controller; name != "" && (!isIdentifier(name) || c.Described()) {
		c.failf(key{"renode", "controller"}, "controller must be the name of a peripheral of the platform file, on a board with no [machine.cpu]")
	}
	if len(c.Devices) > 0 && !c.HasPlatform() && len(c.QEMU) == 0 {
		c.failf(element("device", 0), "devices need a machine to be part of; add [machine.cpu], or a platform under [machine.renode]")
	}
	if _, found := c.Device(c.Console); !found && c.Described() && c.Renode.Platform == "" {
		c.failf(key{"console"}, "console must name one of the board's devices, and there is no device %q%s", c.Console, c.suggestDevice(c.Console))
	}
}

func (c *checker) file(at key, name string) {
	if path := c.Source.Path(name); !isFile(path) {
		c.failf(at, "there is no file %s; paths start from the directory of board.toml", path)
	}
}

func isIdentifier(name string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789_") == ""
}
