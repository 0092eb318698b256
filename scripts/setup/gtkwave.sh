#!/usr/bin/env bash
# GTKWave's converters, which the tests use to read our waveforms.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need vcd2fst gtkwave
