#!/usr/bin/env bash
# Renode, from conda-forge, unless the user has chosen one.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

if [ -z "${VOLN_VP_RENODE:-}" ] && ! command -v renode >/dev/null; then
	conda_need renode bin/renode renode-cli=1.16.1
fi
