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

# Copy file $1 into folder $2, by rename: a guest may be running the old file.
publish() {
	local name=${1##*/}

	cmp -s "$1" "$2/$name" && return
	cp "$1" "$2/.$name.new"
	mv "$2/.$name.new" "$2/$name"
}

# Copy build/linux to $1: a tree holds the objects of one configuration.
copy_tree() {
	rsync -a --delete --exclude={/.git,/.obj,/.obj-*} "$build/linux/" "$1"
}

# The tag of the release that the series applies to.
base=$(lookup "$top/scripts/sources" linux | awk '{ print $NF }')
