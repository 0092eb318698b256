#!/usr/bin/env bash
# Test runners whose real TAP and JUnit the tests gate is checked against.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need node nodejs
apt_need pytest-3 python3-pytest
