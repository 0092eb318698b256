#!/usr/bin/env bash
# The peers in uniting coverage reports.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need lcov lcov
apt_need grcov grcov
