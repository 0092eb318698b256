package suite

import (
	"maps"
	"slices"
	"time"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/scenario"
)

// axiomOSInputs returns the AXIOMOS_* inputs that apply. That project's builds
// export them all at once, though each architecture boots from only some.
func (o *Options) axiomOSInputs(arch string) scenario.Settings {
	var s scenario.Settings
	kernel, iso := o.getenv("AXIOMOS_KERNEL"), o.getenv("AXIOMOS_ISO")
	isPC := arch == string(image.X86_64)
	if !isPC || iso == "" {
		s.SetInput(machine.Kernel, kernel)
	}
	if s.Inputs[machine.Kernel] == "" {
		s.SetInput(machine.ISO, iso)
	}
	s.SetInput(machine.Disk, o.getenv("AXIOMOS_DISK_IMAGE"))
	if isPC {
		s.SetInput(machine.UEFICode, o.getenv("AXIOMOS_OVMF_CODE"))
		s.SetInput(machine.UEFIVars, o.getenv("AXIOMOS_OVMF_VARS"))
	}
	return s
}

// withAxiomOS completes settings from the AXIOMOS_* variables, and reports whether any took effect.
func (o *Options) withAxiomOS(s scenario.Settings, hw *hardware.Machine) (_ scenario.Settings, used bool) {
	implied := o.axiomOSInputs(s.Arch)
	if !slices.ContainsFunc(hw.QEMU, func(q hardware.QEMU) bool { return q.Disk != "" }) {
		delete(implied.Inputs, machine.Disk)
	}
	if implied.Inputs[machine.Kernel] != "" && s.Inputs[machine.Kernel] == "" {
		// Its kernel expects the hand-off of a Pi that is configured so.
		implied.Config = map[string]string{"el": "1", "pciex4_reset": "0"}
		maps.DeleteFunc(implied.Config, func(name, _ string) bool {
			_, offered := hw.Options[name]
			return !offered
		})
	}
	merged := s.Over(implied)
	return merged, len(merged.Inputs) > len(s.Inputs)
}

func axiomOSBootCheck(arch string, limit time.Duration) (*scenario.Scenario, error) {
	const source = "axiomOS boot marker"
	if arch == string(image.RISCV64) {
		return scenario.BootCheckBoth(source, "axiomos RISC-V demo", "Kernel booted via OpenSBI firmware", limit), nil
	}
	return scenario.BootCheck(source, []string{"=== axiomos eBPF init ==="}, limit)
}
