package testenv

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/u-root/u-root/pkg/cpio"
)

// Debian's guests, as patterns for Cached.
const (
	Linux        = "guests/linux/usr/lib/modules/*/vmlinuz"
	LinuxModules = "guests/linux/usr/lib/modules/*/kernel"
	Pi5DTB       = "guests/linux/usr/lib/modules/*/dtb/broadcom/bcm2712-rpi-5-b.dtb"
	BusyBox      = "guests/busybox/usr/bin/busybox"
	UBoot        = "guests/firmware/usr/lib/u-boot"
	OpenSBI      = "guests/firmware/usr/lib/riscv64-linux-gnu/opensbi/generic"
	OVMF         = "guests/firmware/usr/share/OVMF"
	EFIShell     = "guests/efi-shell/usr/share/efi-shell-x64/shellx64.efi"
	AArch64UEFI  = "guests/firmware/usr/share/qemu-efi-aarch64/QEMU_EFI.fd"
)

const initScript = `#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
export PS1='shell# '
exec setsid cttyhack sh
`

// Initramfs writes initramfs.cpio into dir and returns its path. It starts a
// BusyBox shell with the prompt "shell# ", and has each of files in its root.
func Initramfs(tb testing.TB, dir string, files ...string) string {
	tb.Helper()
	contents := map[string]string{"init": initScript, "bin/busybox": Read(tb, Cached(tb, BusyBox))}
	for _, file := range files {
		contents[filepath.Base(file)] = Read(tb, file)
	}
	var records []cpio.Record
	for _, name := range []string{"bin", "dev", "proc", "sys", "tmp"} {
		records = append(records, cpio.Directory(name, 0o755))
	}
	records = append(records, cpio.CharDev("dev/console", 0o600, 5, 1))
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		records = append(records, cpio.StaticFile(name, contents[name], 0o755))
	}

	f, err := os.Create(filepath.Join(dir, "initramfs.cpio"))
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	archive := cpio.Newc.Writer(f)
	if err := cpio.WriteRecords(archive, records); err != nil {
		tb.Fatal(err)
	}
	if err := cpio.WriteTrailer(archive); err != nil {
		tb.Fatal(err)
	}
	return f.Name()
}
