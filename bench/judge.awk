# SPDX-License-Identifier: GPL-2.0
# For each "ROW GROUP PER CPUS TARGET..." line, compare the runs in the files $before and $after.
# Prints CSV. The cost is in kernel instructions or, for runs on real hardware, in nanoseconds.

function fail(message) {
	print "compare: " message >"/dev/stderr"
	failed = 1
	exit 1
}

function load(side, file,   line, words, word, i, pair, row, run) {
	while ((getline line <file) > 0) {
		words = split(line, word, " ")
		row = word[1]
		run = ++runs[side, row]
		for (i = 2; i <= words; i++) {
			split(word[i], pair, "=")
			value[side, row, run, pair[1]] = pair[2]
		}
		if (!((side, row, run, "samples") in value) || !((side, row, run, "nanoseconds") in value))
			fail(file " is not a result of bench/run")
		if (cost == "")
			cost = line ~ / kernel_instructions=/ ? "kernel_instructions" : "nanoseconds"
		if ((cost == "nanoseconds") == (line ~ / kernel_instructions=/))
			fail("emulated counts cannot be compared with times")
	}
	close(file)
}

# Sets sorted[1..N] to the runs' values of @name, each divided by its value of @per if given.
function gather(side, name, per,   n, i, j, x) {
	n = runs[side, $1]
	for (i = 1; i <= n; i++) {
		x = value[side, $1, i, name] + 0
		if (per && value[side, $1, i, per] > 0)
			x /= value[side, $1, i, per]
		for (j = i; j > 1 && sorted[j - 1] > x; j--)
			sorted[j] = sorted[j - 1]
		sorted[j] = x
	}
	return n
}

function median(side, name, per,   n) {
	n = gather(side, name, per)
	return (sorted[int((n + 1) / 2)] + sorted[int(n / 2) + 1]) / 2
}

# Half the distance between the quartiles of the cost.
function spread(side,   n, quarter) {
	n = gather(side, cost, unit)
	quarter = int(n / 4)
	return (sorted[n - quarter] - sorted[1 + quarter]) / 2
}

function is_fewer(name, times) {
	return median(2, name, unit) * times <= median(1, name, unit)
}

function is_dearer(   extra, allowed) {
	extra = median(2, cost, unit) - median(1, cost, unit)
	if (cost == "nanoseconds")
		allowed = spread(1) + spread(2)
	else
		allowed = DEARER_A_SWITCH * median(2, "switches", unit)
	return extra > DEARER_SHARE * median(1, cost, unit) && extra > allowed
}

function samples_a_second(side) {
	return median(side, "samples") / (median(side, "plain_nanoseconds") + median(side, "nanoseconds"))
}

# Of the targets, only that for PMIs means anything in time.
function meets(target,   pair, plain_samples) {
	split(target, pair, "=")
	if (pair[1] == "pmis")
		return is_fewer("pmis", pair[2])
	if (cost == "nanoseconds" || pair[1] == "aim")
		return 1
	if (pair[1] == "msrs")
		return is_fewer("msr_accesses", pair[2])
	if (pair[1] == "cost")
		return is_fewer(cost, pair[2])
	if (pair[1] != "lbrs")
		fail("unknown target " target " in bench/rows")
	plain_samples = median(2, "samples") - median(2, "pebs_records")
	return median(2, "lbr_reads") <= pair[2] * (plain_samples + EDGE_SAMPLES)
}

function verdict(   faults, i) {
	if (is_dearer())
		faults = " dearer"
	for (i = 5; i <= NF; i++)
		if (!meets($i))
			faults = faults " " substr($i, 1, index($i, "=") - 1)
	if (median(2, "lost") > median(1, "lost"))
		faults = faults " lost"
	if (median(2, "throttled") > median(1, "throttled"))
		faults = faults " throttled"
	if (median(2, unit) == 0 || samples_a_second(2) < LEAST_RATE * samples_a_second(1) &&
	    median(1, "samples") - median(2, "samples") > EDGE_SAMPLES)
		faults = faults " samples"
	missed += faults != ""
	return faults ? "FAIL" faults : "ok"
}

function both(format, name, per) {
	return sprintf("," format "," format, median(1, name, per), median(2, name, per))
}

BEGIN {
	DEARER_SHARE = 0.05
	DEARER_A_SWITCH = 10
	# A kernel must not look cheap because it samples less.
	LEAST_RATE = 0.75
	# Samples are counted over a slightly different time than costs.
	EDGE_SAMPLES = 10

	load(1, ENVIRON["before"])
	load(2, ENVIRON["after"])
	columns = split("samples lost throttled pmis" (cost == "nanoseconds" ? "" : \
		" msr_accesses lbr_reads largest_batch longest_pause"), column, " ")
}

runs[1, $1] && runs[2, $1] {
	if (value[1, $1, 1, "recipe"] != value[2, $1, 1, "recipe"])
		fail($1 " was measured on different CPUs, or by different versions of bench/")
	if (!compared++) {
		printf "row,group,per,cost_in,switches_a_second"
		for (i = 1; i <= columns; i++)
			printf ",%s_before,%s_after", column[i], column[i]
		if (cost != "nanoseconds")
			printf ",rep_before,rep_after"
		print ",runs_before,runs_after,spread_before,spread_after,cost_before,cost_after,ratio,target,verdict"
	}

	unit = $3 == "switch" ? "switches" : "samples"
	line = sprintf("%s,%s,%s,%s,%.0f", $1, $2, $3, cost, median(1, "switches", "plain_nanoseconds") * 1e9)
	for (i = 1; i <= columns; i++)
		line = line both("%.0f", column[i])
	if (cost != "nanoseconds")
		line = line both("%.1f", "rep_iterations", unit)
	line = line sprintf(",%d,%d,%.1f,%.1f", runs[1, $1], runs[2, $1], spread(1), spread(2))
	before = median(1, cost, unit)
	after = median(2, cost, unit)
	targets = ""
	for (i = 5; i <= NF; i++)
		if (cost != "nanoseconds" || $i ~ /^pmis=/)
			targets = targets (targets ? " " : "") $i
	print line both("%.1f", cost, unit) "," (before > 0 && after > 0 ? sprintf("%.2f", before / after) : "") \
		"," targets "," verdict()
}

END {
	if (failed)
		exit 1
	if (!compared)
		fail("the two results have none of these rows in common")
	exit missed ? 3 : 0
}
