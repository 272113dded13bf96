# SPDX-License-Identifier: GPL-2.0
# Reads the CSV of judge.awk, for the script that follows this one.

function has(name) { return name in position }
function field(name) { return $position[name] }

function caveat() {
	return timed ? "Times on the measured machine, in nanoseconds." : \
		"Counts on the emulated PMU, not times on hardware."
}

BEGIN { FS = "," }

NR == 1 {
	for (i = 1; i <= NF; i++)
		position[$i] = i
	next
}

{ timed = field("cost_in") == "nanoseconds" }
