#!/usr/bin/env bash
# The cross compilers that build the examples and the tests' own guests.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need make make
apt_need arm-none-eabi-gcc gcc-arm-none-eabi
apt_need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
apt_need riscv64-unknown-elf-gcc gcc-riscv64-unknown-elf
