#!/usr/bin/env bash
# Runs --kernel as a program, and passes once it prints the marker given after --.
set -euo pipefail

marker=${1:-}
if [ -z "$marker" ] || [ ! -x "${VOLN_VP_KERNEL:-}" ]; then
	echo "usage: voln-vp test --board host --kernel PROGRAM -- MARKER" >&2
	exit 2
fi

parent=${VOLN_VP_ARTIFACT_DIR:-$VOLN_VP_ROOT/.voln-vp}
mkdir -p "$parent"
dir=$(mktemp -d "$parent/native-XXXXXX")
echo "Artifacts: $dir"
install "$VOLN_VP_KERNEL" "$dir/program"
sha256sum "$dir/program" >"$dir/inputs.sha256"

# timeout leads a process group of its own, and exits with 124 if time runs out.
: >"$dir/uart.log"
timeout -k 1 "${VOLN_VP_TIMEOUT:-90}" "$dir/program" >>"$dir/uart.log" 2>"$dir/program.log" &
group=$!
trap 'kill -KILL -- "-$group" 2>/dev/null || true' EXIT

seen() { grep -qF -- "$marker" "$dir/uart.log"; }

while kill -0 "$group" 2>/dev/null; do
	if seen; then exit 0; fi
	sleep 0.02
done
wait "$group"
seen
