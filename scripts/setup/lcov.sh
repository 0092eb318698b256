#!/usr/bin/env bash
# gcov and lcov, with which the tests compare coverage.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need gcov gcc libc6-dev
apt_need genhtml lcov
