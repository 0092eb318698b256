#!/usr/bin/env bash
# Debian's unmodified firmware, kernel and userland: the guests of the tests that we did not write.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need fdtput device-tree-compiler
apt_need xz xz-utils # The kernel modules are compressed.

guests=$cache/guests
debian_unpack trixie arm64 "$guests/firmware" u-boot-qemu u-boot-rpi opensbi ovmf qemu-efi-aarch64
debian_unpack trixie arm64 "$guests/busybox" busybox-static
debian_unpack trixie arm64 "$guests/efi-shell" efi-shell-x64

# Only the backported kernel drives RP1. Its version changes, so follow the metapackage.
if [ ! -d "$guests/linux" ]; then
	release=$(debian_apt trixie-backports arm64 apt-cache depends linux-image-arm64 | sed -n 's/.*Depends: linux-image-//p')
	debian_unpack trixie-backports arm64 "$guests/linux" "linux-binary-$release" "linux-base-$release" "linux-modules-$release"
fi
