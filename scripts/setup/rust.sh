#!/usr/bin/env bash
# Rust with matching LLVM tools, for examples/flight-core and the tests of Cargo's gates.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need cc gcc libc6-dev
conda_need rust bin/cargo-llvm-cov rust=1.95.0 cargo-llvm-cov=0.8.5
