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

# has_status STATUS EXPECTED LOG
has_status() {
	cat "$3"
	echo "exit status $1"
	[ "$1" = "$2" ]
}

# Make one TAP stream of many. Fails if a test did.
renumber() {
	local line tests=0 failed=0

	echo "TAP version 13"
	while IFS= read -r line; do
		case $line in
		'TAP version'*|1..*) ;;
		'not ok '*) failed=1 ;&
		'ok '*) echo "${line%%ok *}ok $((++tests)) - ${line#*- }" ;;
		*) echo "$line" ;;
		esac
	done
	echo "1..$tests"
	return $failed
}

# vm OPTION... -- COMMAND...: a guest with the unmodified kernel.
vm() {
	(cd "$programs" && "$top/scripts/vm" --kernel mainline --timeout "$guest_timeout" "$@" </dev/null)
}
