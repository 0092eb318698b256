package hardware

// MaxCores is as many as a GICv2 serves.
const MaxCores = 8

// The generic timer's private interrupts, as Arm's Base System Architecture numbers them.
const (
	ppiEL2        = 10
	ppiVirtual    = 11
	ppiEL2Virtual = 12
	ppiSecure     = 13
	ppiPhysical   = 14

	firstPPI = 16 // The interrupt ID of PPI 0.
)

const (
	gicDistributorSize  = 0x1000
	gicCPUInterfaceSize = 0x2000

	// The System Control Space, which holds the NVIC and SysTick.
	nvicAddress = 0xe000_e000
	nvicSize    = 0x1000
)

// name is the controller's in Renode's platform and in the device tree.
func (i Interrupts) name() string {
	if i.Controller == NVIC {
		return "nvic"
	}
	return "gic"
}

func (i Interrupts) ranges() []Range {
	switch i.Controller {
	case GICv2:
		return []Range{{"gic.distributor", i.Distributor, gicDistributorSize}, {"gic.cpu_interface", i.CPUInterface, gicCPUInterfaceSize}}
	case NVIC:
		return []Range{{"nvic", nvicAddress, nvicSize}}
	default:
		return nil
	}
}
