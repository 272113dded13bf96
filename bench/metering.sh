# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sourced on the measured machine: runs commands under the meter, in the current folder.
# Each step leaves "name value" lines in a file of its own name.

meter=(meter)
rate_file=/proc/sys/kernel/perf_event_max_sample_rate
full_rate=$(cat $rate_file)

logged() {
	"$@" </dev/null >output 2>log || die "failed: $*: $(cat log)"
}

# Fails if there was no need.
restore_rate() {
	[ "$(cat $rate_file)" != "$full_rate" ] && echo "$full_rate" >$rate_file
}

# The kernel lowers its highest sample rate for good when samples take long on average.
# Short ones bring that average down, and a nap after each ends the throttling.
forget_long_drains() {
	for _ in {1..10}; do
		restore_rate || return 0
		logged meter -o settled -t -c 20011 -p 0 workload nap 400 100 2500
	done
}

# The scheduler calls perf for another second after the last task event has closed,
# such as those with which perf probes the kernel.
# shellcheck disable=SC2016
after_a_pause=(sh -c 'sleep 1.2; exec "$@"' -)

# plain COMMAND...
plain() {
	"${after_a_pause[@]}" true
	logged "${meter[@]}" -o plain "$@"
}

# profiled PROFILER... -- COMMAND...
profiled() {
	local profiler=() inherit=(-i) pause=()

	while [ "$1" != -- ]; do
		[[ $1 != -[aC] ]] || inherit=() pause=("${after_a_pause[@]}")
		profiler+=("$1")
		shift
	done
	shift

	forget_long_drains
	if [ "${profiler[0]}" = meter ]; then
		logged "${meter[@]}" -o profiled "${profiler[@]:1}" "$@"
	else
		logged "${profiler[@]}" -N -T -o perf.data -- \
			"${pause[@]}" "${meter[@]}" -o profiled "${inherit[@]}" "$@"
		logged meter -r perf.data "$(lookup profiled pid)"
		cat output >>profiled
	fi
}

# Print what profiling added. Peaks are not differences, and switches are the plain run's.
added() {
	awk 'FILENAME == "plain" { plain[$1] = $2; next }
	$1 == "pid" { next }
	$1 == "switches" { print $1, plain[$1]; next }
	$1 == "nanoseconds" { print "plain_" $1, plain[$1] }
	{ printf "%s %.0f\n", $1, $2 - ($1 ~ /^(largest|longest)_/ ? 0 : plain[$1]) }' plain profiled
}
