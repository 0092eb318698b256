package qemu

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/voln-vp/voln-vp/internal/boot"
	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/image"
	"github.com/voln-vp/voln-vp/internal/machine"
	"github.com/voln-vp/voln-vp/internal/result"
	"github.com/voln-vp/voln-vp/internal/textfile"
)

// describe returns the board's QEMU machine for an architecture, or its first.
func describe(spec machine.Spec, arch image.Arch) (hardware.QEMU, error) {
	machines := spec.Board.Machine.QEMU
	if len(machines) == 0 {
		return hardware.QEMU{}, result.Errorf(result.Unresolved, "%w", spec.Board.File.Errorf([]string{"backends"},
			"board %s lists backend qemu, but has no [[machine.qemu]] table to describe its machine", spec.Board.Name))
	}
	var known []string
	for _, hw := range machines {
		if arch == "" || hw.Arch == arch {
			return hw, nil
		}
		known = append(known, string(hw.Arch))
	}
	return hardware.QEMU{}, result.Errorf(result.BadInput, "board %s has no architecture %q%s", spec.Board.Name, arch, textfile.Suggest(string(arch), known))
}

// checkInputs picks the machine, and refuses what QEMU would reject or, worse, boot into silence.
func checkInputs(spec machine.Spec) (hw hardware.QEMU, err error) {
	images := map[machine.Role]*image.Image{}
	arch := image.Arch(spec.Arch)
	for _, role := range []machine.Role{machine.Kernel, machine.Firmware} {
		if path := spec.Inputs[role]; path != "" {
			if images[role], err = image.ReadFile(path); err != nil {
				return hw, badInput(spec, role, err)
			}
			if len(spec.Board.Machine.QEMU) > 1 {
				arch = cmp.Or(arch, images[role].Arch)
			}
		}
	}
	if hw, err = describe(spec, arch); err != nil {
		if spec.Arch == "" && arch != "" {
			err = fmt.Errorf("%s is built for %s: %w", cmp.Or(spec.Inputs[machine.Kernel], spec.Inputs[machine.Firmware]), arch, err)
		}
		return hw, err
	}
	if err := checkCombination(hw, spec); err != nil {
		return hw, result.Errorf(result.BadInput, "%w", err)
	}
	for _, role := range machine.Roles() {
		path := spec.Inputs[role]
		switch {
		case path == "":
		case images[role] != nil:
			err = checkImage(hw, spec, role, images[role])
		case role == machine.DTB:
			err = checkDeviceTree(path)
		case role == machine.Disk:
			_, err = inspectDisk(path)
		case role == machine.ISO:
			err = checkISO(path)
		}
		if err != nil {
			return hw, badInput(spec, role, err)
		}
	}
	if kernel := spec.Inputs[machine.Kernel]; kernel != "" && len(spec.Board.Machine.Memory) > 0 {
		if err := boot.Fits(&spec.Board.Machine, kernel); err != nil {
			return hw, result.Errorf(result.BadInput, "%w", err)
		}
	}
	return hw, nil
}

func badInput(spec machine.Spec, role machine.Role, err error) error {
	return result.Errorf(result.BadInput, "%s %w", role, textfile.PathError(spec.Inputs[role], err))
}

// peek returns n bytes of a file from offset, zero where it is shorter, and the file's size.
func peek(path string, offset int64, n int) ([]byte, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, 0, err
	}
	data, size := make([]byte, n), info.Size()
	_, err = file.ReadAt(data[:max(0, min(int64(n), size-offset))], offset)
	return data, size, err
}

func checkCombination(hw hardware.QEMU, spec machine.Spec) error {
	has := func(roles ...machine.Role) bool {
		return slices.ContainsFunc(roles, func(role machine.Role) bool { return spec.Inputs[role] != "" })
	}
	on := fmt.Sprintf("board %s on %s", spec.Board.Name, hw.Arch)
	switch {
	case len(spec.Args) > 0: // They may supply whatever is missing.
	case spec.DryRun && len(spec.Inputs) == 0:
	case !has(machine.Kernel, machine.Firmware, machine.UEFICode) && (len(hw.UEFI) == 0 || !has(machine.Disk, machine.ISO)):
		return fmt.Errorf("%s has nothing to boot; give it a kernel or firmware", on)
	case !has(machine.Kernel) && (has(machine.Initrd) || spec.Append != ""):
		return errors.New("initrd and append go with a kernel, and there is none")
	}
	switch {
	case has(machine.Disk) && hw.Disk == "":
		return fmt.Errorf("%s takes no disk", on)
	case has(machine.ISO) && hw.ISO == "":
		return fmt.Errorf("%s takes no ISO", on)
	case has(machine.UEFIVars) && !has(machine.UEFICode):
		return errors.New("UEFI variables need the UEFI code that they belong to")
	case has(machine.UEFICode) && has(machine.Firmware):
		return errors.New("give either firmware or UEFI code, not both")
	case has(machine.DTB) && hw.Arch == image.X86_64:
		return fmt.Errorf("%s takes no device tree", on)
	}
	return nil
}

func checkImage(hw hardware.QEMU, spec machine.Spec, role machine.Role, img *image.Image) error {
	switch {
	case img.Format == image.ELF && img.Arch == "":
		return fmt.Errorf("it is built for another architecture than %s", hw.Arch)
	case img.Arch != "" && img.Arch != hw.Arch:
		return fmt.Errorf("it is built for %s, not for %s", img.Arch, hw.Arch)
	case role == machine.Firmware && (img.Format == image.Hex || img.Format == image.ELF && hw.Arch != image.RISCV64):
		return errors.New("QEMU copies firmware to flash as it is; give a raw image, or give this one as the kernel")
	case img.Format == image.Hex && hw.Arch == image.X86_64:
		return errors.New("x86_64 has no load address for Intel HEX; give a Multiboot ELF or a bzImage")
	case img.Relative || len(hw.Loadable) == 0 || len(spec.Args) > 0:
		return nil
	}
	for _, segment := range img.Segments {
		if !slices.ContainsFunc(hw.Loadable, func(r hardware.Range) bool { return r.Holds(segment.Address, segment.Size) }) {
			last := hw.Loadable[len(hw.Loadable)-1]
			return fmt.Errorf("its segment at %#x-%#x lies outside the board's memory; %s is at %#x-%#x, so link it there or give a raw image",
				segment.Address, segment.Address+segment.Size-1, last.Name, last.Address, last.End()-1)
		}
	}
	return nil
}

func checkDeviceTree(path string) error {
	header, size, err := peek(path, 0, 8)
	switch {
	case err != nil:
		return err
	case binary.BigEndian.Uint32(header) != 0xd00dfeed:
		return errors.New("it is not a device tree blob; compile a source with `dtc -O dtb`")
	default:
		return checkLength(size, int64(binary.BigEndian.Uint32(header[4:])))
	}
}

// checkISO compares the file with the size in its primary volume descriptor (ECMA-119, 8.4).
func checkISO(path string) error {
	descriptor, size, err := peek(path, 16*2048, 132)
	if err != nil || string(descriptor[:6]) != "\x01CD001" {
		return err
	}
	return checkLength(size, int64(binary.LittleEndian.Uint32(descriptor[80:]))*int64(binary.LittleEndian.Uint16(descriptor[128:])))
}

func checkLength(size, declared int64) error {
	if size < declared {
		return fmt.Errorf("it is truncated: it has %d bytes, and its header says %d", size, declared)
	}
	return nil
}

// hostUEFI finds firmware for a disk or an ISO that comes with nothing else to boot it.
func hostUEFI(hw hardware.QEMU, spec machine.Spec) (map[machine.Role]string, error) {
	in := spec.Inputs
	if in[machine.Kernel]+in[machine.Firmware]+in[machine.UEFICode] != "" || in[machine.Disk]+in[machine.ISO] == "" || len(hw.UEFI) == 0 {
		return nil, nil
	}
	for _, uefi := range hw.UEFI {
		if _, err := os.Stat(uefi.Code); err == nil {
			return map[machine.Role]string{machine.UEFICode: uefi.Code, machine.UEFIVars: uefi.Vars}, nil
		}
	}
	debian := "qemu-efi-aarch64"
	if hw.Arch == image.X86_64 {
		debian = "ovmf"
	}
	return nil, result.Errorf(result.MissingTool,
		"a disk or ISO boots through UEFI, and %s is missing; install it with `apt-get install %s`, or give --uefi-code and --uefi-vars, or --firmware",
		hw.UEFI[0].Code, debian)
}
