# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Sourced by every script here.
set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build=$top/build
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pebs-batch

die() {
	echo "${0##*/}: $*" >&2
	exit "${die_status:-1}"
}

# Print the line of a table whose first word is $2, less that word.
lookup() {
	key=$2 awk '$1 == ENVIRON["key"] && $1 !~ /^#/ { $1 = ""; print substr($0, 2); found = 1 }
		END { exit !found }' "$1"
}

# Print the first words of a table's lines.
keys() {
	awk '/^[^#]/ { print $1 }' "$1" | paste -sd ' '
}

# The tag of the release that the series applies to.
base=$(lookup "$top/scripts/sources" linux | awk '{ print $NF }')
