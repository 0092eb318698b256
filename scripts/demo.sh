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

if ! bin/voln-vp doctor --backend renode >/dev/null 2>&1 && ! conda_client >/dev/null; then
	say "the Pi 5 example needs Renode: put renode, or micromamba to install it with, on PATH, and run this again"
	exit 0
fi
scripts/setup/renode.sh
apt_need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu
say "building a motor controller for the Pi 5, and a copy with a seeded bug"
make -s -C examples/controller
show bin/voln-vp test examples/controller

status=0
show bin/voln-vp test --kernel examples/controller/controller-bug.elf examples/controller/emergency-stop.scenario || status=$?
[ "$status" = 1 ] || die "the seeded bug should fail with exit code 1, not $status"
echo
say "that failure is the seeded bug: the second press of Stop is lost; see examples/controller/README.md"
