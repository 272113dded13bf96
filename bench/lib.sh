# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced by the scripts here: the rows that the tables define.
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

bench=$top/bench

# Print "ROW GROUP PER CPUS [TARGET...]" for each row.
all_rows() {
	awk '!/^[^#]/ { next }
	FILENAME ~ /workloads$/ { needs[$1] = $2 " " $3; next }
	{
		group = $1; profilers = split($2, profiler, ","); workloads = split($3, workload, ",")
		$1 = $2 = $3 = ""
		for (p = 1; p <= profilers; p++)
			for (w = 1; w <= workloads; w++)
				print profiler[p] "/" workload[w], group, needs[workload[w]] substr($0, 3)
	}' "$bench/workloads" "$bench/rows"
}

# The same for the rows that the arguments name, by row, group, profiler or workload.
select_rows() {
	all_rows | names=$* awk -v self="${0##*/}" '
	BEGIN { count = split(ENVIRON["names"], name) }
	{
		split($1, part, "/"); wanted = !count
		for (i = 1; i <= count; i++)
			if (name[i] == $1 || name[i] == $2 || name[i] == part[1] || name[i] == part[2])
				wanted = found[i] = 1
	}
	wanted
	END {
		for (i = 1; i <= count; i++)
			if (!found[i]) {
				print self ": no row is named \047" name[i] "\047; bench/run --list shows them" >"/dev/stderr"
				exit 1
			}
	}'
}

profiler_of() { lookup "$bench/profilers" "${1%/*}"; }
workload_of() { lookup "$bench/workloads" "${1#*/}" | cut -d ' ' -f 3-; }
