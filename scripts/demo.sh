#!/usr/bin/env bash
# Builds the examples and tests them with bin/voln-vp.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"
cd "$(dirname "$0")/.."

# show COMMAND... prints a command and runs it.
show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

apt_need qemu-system-aarch64 qemu-system-arm
say "building a bare-metal guest with Go"
make -s -C examples/hello
show bin/voln-vp test examples/hello
