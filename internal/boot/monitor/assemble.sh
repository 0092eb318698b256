#!/bin/sh
# Assembles monitor.S into the Intel HEX file named by the first argument.
set -eu
object=$(mktemp)
trap 'rm -f "$object"' EXIT
aarch64-linux-gnu-as -o "$object" "$(dirname "$0")/monitor.S"
aarch64-linux-gnu-objcopy -O ihex -j .text "$object" "$object"
tr -d '\r' <"$object" >"$1"
