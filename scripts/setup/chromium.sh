#!/usr/bin/env bash
# The browser in which the tests open report.html.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

apt_need chromium chromium fonts-dejavu-core
