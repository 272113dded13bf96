// SPDX-License-Identifier: GPL-2.0
/* pmu-cost [-o FILE] [--] COMMAND...: in a guest, count what all CPUs do while COMMAND runs. */
#define _GNU_SOURCE
#include <cpuid.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../model/pmu.h"

#define EXIT_OWN_ERROR	125
#define EXIT_NOT_RUN	127
#define EXIT_SIGNAL	128

static const char * const names[PMU_COSTS] = {
	[PMU_COST_PMIS]			= "pmis",
	[PMU_COST_MSR_ACCESSES]		= "msr_accesses",
	[PMU_COST_KERNEL_INSTRUCTIONS]	= "kernel_instructions",
	[PMU_COST_USER_INSTRUCTIONS]	= "user_instructions",
	[PMU_COST_REP_ITERATIONS]	= "rep_iterations",
	[PMU_COST_PEBS_RECORDS]		= "pebs_records",
};

static void read_costs(u64 *costs)
{
	for (int i = 0; i < PMU_COSTS; i++) {
		u32 low, signature, unused, high;

		__cpuid_count(PMU_COST_LEAF, i, low, signature, unused, high);
		if (signature != PMU_COST_SIGNATURE)
			errx(EXIT_OWN_ERROR, "no emulated PMU here: use scripts/vm");
		costs[i] = (u64)high << 32 | low;
	}
}

int main(int argc, char **argv)
{
	u64 before[PMU_COSTS], after[PMU_COSTS];
	FILE *out = stderr;
	int option, status;
	pid_t child;

	while ((option = getopt(argc, argv, "+o:")) == 'o') {
		out = fopen(optarg, "we");
		if (!out)
			err(EXIT_OWN_ERROR, "%s", optarg);
	}
	if (option != -1 || optind == argc)
		errx(EXIT_OWN_ERROR, "usage: pmu-cost [-o FILE] [--] COMMAND...");

	read_costs(before);
	errno = posix_spawnp(&child, argv[optind], NULL, NULL, argv + optind, environ);
	if (errno)
		err(EXIT_NOT_RUN, "%s", argv[optind]);
	waitpid(child, &status, 0);
	read_costs(after);

	for (int i = 0; i < PMU_COSTS; i++)
		fprintf(out, "%s %" PRIu64 "\n", names[i], after[i] - before[i]);
	if (fflush(out))
		err(EXIT_OWN_ERROR, "cannot write the costs");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}
