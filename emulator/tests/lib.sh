# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Sourced by the scripts here.
# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

here=$top/emulator/tests
programs=$build/emulator-tests
guest_timeout=300
read -ra cpus <<<"${CPUS:-$(keys "$top/emulator/cpus" | sed 's/ none//')}"

# check NAME COMMAND...: one test. What a failing command prints becomes its comment.
check() {
	local output

	if output=$("${@:2}" 2>&1); then
		echo "ok - $1"
	else
		tail -n 40 <<<"$output" | sed 's/^/# /'
		echo "not ok - $1"
	fi
}

# Make one TAP stream of many. Fails if a test did.
renumber() {
	awk 'BEGIN { print "TAP version 13" }
	     /^TAP version|^1\.\./ { next }
	     /^not ok / { failed = 1 }
	     /^(not )?ok / { sub(/ok [0-9]* ?- /, "ok " ++tests " - ") }
	     { print; fflush() }
	     END { print "1.." tests; exit failed }'
}

# vm OPTION... -- COMMAND...: a guest with the unmodified kernel.
vm() {
	(cd "$programs" && "$top/scripts/vm" --kernel mainline --timeout "$guest_timeout" "$@" </dev/null)
}
