#!/usr/bin/env bash
# CBMC 6.6, the bounded model checker for C, as $cache/tools/cbmc/bin/cbmc.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

prefix=$cache/tools/cbmc
apt_need gcc gcc libc6-dev # CBMC preprocesses with it.
debian_unpack trixie "$(dpkg --print-architecture)" "$prefix" cbmc minisat libc6 libstdc++6 libgcc-s1

# The package needs a newer C library than the host may have, so it runs on its own.
if [ ! -x "$prefix/bin/cbmc" ]; then
	mkdir -p "$prefix/bin"
	cat >"$prefix/bin/cbmc.new" <<-'END'
		#!/bin/sh
		usr=$(dirname "$(readlink -f "$0")")/../usr
		for loader in "$usr"/lib/*-linux-gnu/ld-linux-*; do
			exec "$loader" --library-path "${loader%/*}:$usr/lib" "$usr/bin/cbmc" "$@"
		done
	END
	chmod +x "$prefix/bin/cbmc.new"
	mv "$prefix/bin/cbmc.new" "$prefix/bin/cbmc"
fi
