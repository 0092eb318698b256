#!/usr/bin/env bash
# The compilers that build the examples and the tests' own guests. The race detector needs the host's.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need git git
apt_need gcc gcc
apt_need /usr/include/stdio.h libc6-dev
apt_need arm-none-eabi-gcc gcc-arm-none-eabi
apt_need /usr/lib/arm-none-eabi/newlib libnewlib-arm-none-eabi # The semihosting guest uses it.
apt_need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
apt_need riscv64-unknown-elf-gcc gcc-riscv64-unknown-elf
