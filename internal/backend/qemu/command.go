package qemu

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/voln-vp/voln-vp/internal/hardware"
	"github.com/voln-vp/voln-vp/internal/machine"
)

// The descriptors that QEMU inherits. A machine is never both debugged and restored.
const (
	qmpDescriptor   = 3
	extraDescriptor = 4
)

// launch is all that QEMU's command line follows from. A plan has no place.
type launch struct {
	hw    hardware.QEMU
	spec  machine.Spec
	place machine.Place
	// overlay is the file that takes the disk's writes where they must be
	// saved or restored. Without one, QEMU keeps them in a temporary file.
	overlay string
}

// machineArgs builds the board, up to the serial port that is its console.
func machineArgs(hw hardware.QEMU) []string {
	args := []string{program(hw), "-no-user-config", "-accel", "tcg", "-display", "none", "-monitor", "none", "-nic", "none"}
	if hw.Machine != "" {
		args = append(args, "-machine", hw.Machine)
	}
	if hw.CPU != "" {
		args = append(args, "-cpu", hw.CPU)
	}
	if hw.Memory != 0 {
		args = append(args, "-m", fmt.Sprintf("%dM", hw.Memory>>20))
	}
	for range hw.Serial {
		args = append(args, "-serial", "null")
	}
	return args
}

// Standalone returns the command that runs the board on a terminal, without voln-vp.
func Standalone(hw hardware.QEMU) []string {
	return append(append(machineArgs(hw), "-serial", "stdio"), hw.Args...)
}

func (l launch) command() []string {
	args := machineArgs(l.hw)
	add := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}

	// The guest waits for QMP, and stands still at a reset or power-off until its console is read.
	args = append(args, "-S", "-no-reboot", "-no-shutdown")
	add("-chardev", fmt.Sprintf("socket,id=qmp,fd=%d", qmpDescriptor))
	add("-mon", "chardev=qmp,mode=control")
	add("-chardev", "stdio,id=console,signal=off")
	add("-serial", "chardev:console")

	in := l.spec.Inputs
	add("-bios", in[machine.Firmware])
	add("-kernel", in[machine.Kernel])
	add("-dtb", in[machine.DTB])
	add("-initrd", in[machine.Initrd])
	add("-append", l.spec.Append)
	args = append(args, l.drives()...)

	if l.spec.Semihosting {
		add("-chardev", "file,id=semihosting,path=/dev/stdout,append=on")
		add("-semihosting-config", "enable=on,target=native,chardev=semihosting")
	}
	if l.spec.Deterministic {
		add("-icount", "shift=3") // 8 ns an instruction, near what QEMU achieves.
		add("-rtc", "base=2020-01-01T00:00:00,clock=vm")
		add("-seed", "1")
		add("-drive", "if=none,id="+clockDrive+",driver=null-co,read-zeroes=on,snapshot=on")
	}
	if l.spec.GDB {
		add("-chardev", fmt.Sprintf("socket,id=gdb,fd=%d,server=on,wait=off,nodelay=on", extraDescriptor))
		add("-gdb", "chardev:gdb")
	}
	if l.place.Restore != "" {
		add("-incoming", fmt.Sprintf("fd:%d", extraDescriptor))
	}
	args = append(args, l.coverageArgs()...)
	return append(append(args, l.hw.Args...), l.spec.Args...)
}

func (l launch) environment() []string {
	// Huge pages for its heap take a sixth off QEMU's start. The user's own setting comes later, and wins.
	env := append([]string{"GLIBC_TUNABLES=glibc.malloc.hugetlb=1"}, os.Environ()...)
	// QEMU keeps the writes to a disk there, and not every host lets it use /var/tmp.
	return append(env, "TMPDIR="+l.place.Scratch)
}

// drives attaches each image read-only or copy-on-write.
func (l launch) drives() []string {
	var args []string
	in := l.spec.Inputs
	if code := in[machine.UEFICode]; code != "" {
		args = append(args, "-drive", "if=pflash,unit=0,format=raw,readonly=on,"+fileOption("file", code))
	}
	if vars := in[machine.UEFIVars]; vars != "" {
		args = append(args, "-drive", "if=pflash,unit=1,format=raw,snapshot=on,"+fileOption("file", vars))
	}
	if path := in[machine.Disk]; path != "" {
		disk, _ := inspectDisk(path) // Plan has reported its errors.
		drive := "format=" + disk.format + ",snapshot=on," + fileOption("file", path)
		if l.overlay != "" {
			drive = "format=qcow2,cache=unsafe," + fileOption("file", l.overlay) +
				",backing.driver=" + disk.format + "," + fileOption("backing.file.filename", path)
		}
		args = append(args, "-drive", "if=none,id=disk,"+drive, "-device", l.hw.Disk+",drive=disk")
	}
	if iso := in[machine.ISO]; iso != "" {
		if l.hw.ISOController != "" {
			args = append(args, "-device", l.hw.ISOController)
		}
		args = append(args, "-drive", "if=none,id=iso,media=cdrom,format=raw,readonly=on,"+fileOption("file", iso), "-device", l.hw.ISO+",drive=iso")
	}
	return args
}

// fileOption keeps a path text. A comma would end the option, and a relative path could read as a protocol.
func fileOption(key, path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return key + "=" + strings.ReplaceAll(path, ",", ",,")
}
