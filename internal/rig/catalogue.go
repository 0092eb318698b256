package rig

import (
	"math"

	"github.com/voln-vp/voln-vp/model"
	"github.com/voln-vp/voln-vp/model/bcm2712"
)

// A kind is a built-in model that board.toml can name.
type kind struct {
	name    string
	outputs int // interrupts
	build   func(*device) model.Device
}

const (
	pcieModel  = "bcm2712-pcie"
	resetModel = "bcm2712-reset"
)

func catalogue() []kind {
	return []kind{
		{"bcm2712-chip-id", 0, plain(bcm2712.NewChipID)},
		{"bcm2712-ddc", 0, plain(bcm2712.NewDDC)},
		{"bcm2712-display-clocks", 0, plain(bcm2712.NewDisplayClocks)},
		{"bcm2712-edge-interrupts", 1, plain(bcm2712.NewEdgeInterrupts)},
		{"bcm2712-gpio", 0, plain(bcm2712.NewGPIO)},
		{"bcm2712-level-interrupts", 1, plain(bcm2712.NewLevelInterrupts)},
		{"bcm2712-mailbox", 1, buildMailbox},
		{"bcm2712-mip", bcm2712.MIPInputs, buildMIP},
		{pcieModel, 1, buildRootComplex},
		{"bcm2712-pin-control", 0, buildPinControl},
		{"bcm2712-rescal", 0, plain(bcm2712.NewRescal)},
		{resetModel, 0, buildResetController},
		{"bcm2712-rng", 0, plain(bcm2712.NewRNG)},
		{"bcm2712-system-timer", bcm2712.SystemTimerChannels, buildSystemTimer},
		{"bcm2712-watchdog", 0, plain(bcm2712.NewWatchdog)},
		{"rp1", 0, buildRP1},
	}
}

// Models lists the names of the built-in models.
func Models() []string {
	var names []string
	for _, k := range catalogue() {
		names = append(names, k.name)
	}
	return names
}

func plain(build func(*model.Env) *model.Bank) func(*device) model.Device {
	return func(d *device) model.Device { return build(d.env) }
}

func buildMailbox(d *device) model.Device {
	return bcm2712.NewMailbox(d.env, d.irqs[0], bcm2712.Board{
		Revision:    uint32(d.number("revision", 0xd04170, math.MaxUint32)),
		CommandLine: d.rig.config.CommandLine,
	})
}

func buildMIP(d *device) model.Device {
	var irqs [bcm2712.MIPInputs]model.Wire
	copy(irqs[d.number("first_input", 0, bcm2712.MIPInputs-1):], d.irqs)
	return bcm2712.NewMIP(d.env, irqs)
}

func buildPinControl(d *device) model.Device {
	const largest = 0x100
	return bcm2712.NewPinControl(d.env, min(uint64(d.Size), largest))
}

func buildResetController(d *device) model.Device {
	controller := bcm2712.NewResetController(d.env)
	d.built = controller
	return controller
}

func buildSystemTimer(d *device) model.Device {
	return bcm2712.NewSystemTimer(d.env, [bcm2712.SystemTimerChannels]model.Wire(d.irqs))
}

func buildRootComplex(d *device) model.Device {
	rc := bcm2712.NewRootComplex(d.env, int(d.number("lanes", 4, 4)), d.irqs[0])
	line := d.number("reset_line", 0, bcm2712.ResetLines-1)
	if controller, ok := peer[*bcm2712.ResetController](d, "reset_controller", resetModel); ok {
		controller.Connect(int(line), rc.HoldInReset)
	}
	d.built, d.decodes = rc, rc.Aperture
	return rc
}
