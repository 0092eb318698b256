package hardware

import "github.com/voln-vp/voln-vp/internal/image"

// QEMU is one [[machine.qemu]] table: the QEMU machine that stands for the
// board on one architecture.
type QEMU struct {
	Arch image.Arch `toml:"arch"`
	// Machine and CPU are QEMU's -machine and -cpu. Empty means its default.
	Machine string `toml:"machine"`
	CPU     string `toml:"cpu"`
	// Memory is QEMU's -m. Machines whose memory is fixed leave it out.
	Memory Size `toml:"memory"`
	// Loadable is where a kernel's segments may lie, on a board with no [[machine.memory]].
	Loadable []Range `toml:"loadable"`
	// Serial is the index of the console among the machine's serial ports.
	Serial uint8 `toml:"serial"`
	// Disk is the -device that holds --disk, and ISO the one that holds --iso.
	// A machine without one takes no such input.
	Disk string `toml:"disk"`
	ISO  string `toml:"iso"`
	// ISOController is a -device that ISO plugs into, if the machine has none.
	ISOController string `toml:"iso_controller"`
	// UEFI lists where hosts keep UEFI firmware. The first that exists boots a
	// disk or ISO that comes with no kernel and no firmware.
	UEFI []UEFI `toml:"uefi"`
	// SavesState says that QEMU saves all of this machine's state. For many
	// machines it silently leaves some out, such as a UART's or a timer's.
	SavesState bool `toml:"saves_state"`
	// Args are further arguments for QEMU.
	Args []string `toml:"args"`
}

// UEFI is a pair of flash images.
type UEFI struct {
	Code string `toml:"code"`
	Vars string `toml:"vars"`
}
