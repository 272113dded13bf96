/* SPDX-License-Identifier: GPL-2.0 */
/* The emulator's costs and peaks, as a program in a guest reads them. */
#ifndef GUEST_COSTS_H
#define GUEST_COSTS_H

#include <cpuid.h>
#include <inttypes.h>
#include <stdio.h>

#include "../model/pmu.h"

struct costs {
	u64	values[PMU_COSTS + PMU_PEAKS];
};

/* Starts the peaks anew. Returns false if the PMU is not the emulated one. */
static inline bool read_costs(struct costs *costs)
{
	for (int i = 0; i < PMU_COSTS + PMU_PEAKS; i++) {
		u32 low, signature, unused, high;

		__cpuid_count(PMU_COST_LEAF, i, low, signature, unused, high);
		if (signature != PMU_COST_SIGNATURE)
			return false;
		costs->values[i] = (u64)high << 32 | low;
	}
	return true;
}

static inline void print_costs(FILE *out, const struct costs *before, const struct costs *after)
{
	static const char * const names[PMU_COSTS + PMU_PEAKS] = {
		[PMU_COST_PMIS]			= "pmis",
		[PMU_COST_MSR_ACCESSES]		= "msr_accesses",
		[PMU_COST_KERNEL_INSTRUCTIONS]	= "kernel_instructions",
		[PMU_COST_USER_INSTRUCTIONS]	= "user_instructions",
		[PMU_COST_REP_ITERATIONS]	= "rep_iterations",
		[PMU_COST_PEBS_RECORDS]		= "pebs_records",
		[PMU_COST_LBR_READS]		= "lbr_reads",
		[PMU_COSTS + PMU_PEAK_BATCH]	= "largest_batch",
		[PMU_COSTS + PMU_PEAK_PAUSE]	= "longest_pause",
	};

	for (int i = 0; i < PMU_COSTS + PMU_PEAKS; i++)
		fprintf(out, "%s %" PRIu64 "\n", names[i],
			after->values[i] - (i < PMU_COSTS ? before->values[i] : 0));
}

#endif
