#!/usr/bin/env bash
# QEMU for each architecture, and the tools with which tests make disks and attach debuggers.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need qemu-system-aarch64 qemu-system-arm
apt_need qemu-system-riscv64 qemu-system-misc
apt_need qemu-system-x86_64 qemu-system-x86
apt_need qemu-img qemu-utils
apt_need xorriso xorriso
apt_need mformat mtools
apt_need gdb-multiarch gdb-multiarch
