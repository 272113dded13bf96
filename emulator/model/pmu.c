// SPDX-License-Identifier: GPL-2.0
/* The life of a PMU: time passing, interrupts, and what they cost. */
#include <stdlib.h>

#include "model.h"

#define MAX_PMI_SKID	200
#define MAX_BUDGET	BIT_ULL(32)

/* SplitMix64 */
static u64 next_random(u64 *state)
{
	u64 mixed = *state += 0x9e3779b97f4a7c15;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

/* A random number in awkward mode, and otherwise 0: the well-behaved choice. */
u64 awkward_below(struct pmu *pmu, u64 limit)
{
	return pmu->package->options.awkward ? next_random(&pmu->random) % limit : 0;
}

struct pmu_package *pmu_create_package(const struct pmu_profile *profile,
				       const struct pmu_options *options)
{
	struct pmu_package *package = calloc(1, sizeof(*package));

	if (!package)
		return NULL;
	package->profile = profile;
	package->options = *options;
	if (options->awkward) {
		/* The seed's low bits, so that a user can pick the answers. */
		package->quirks = options->seed & ALL_QUIRKS;
		if (profile->skylake_errata)
			package->quirks |= SKYLAKE_ERRATA;
	}
	return package;
}

struct pmu *pmu_create(struct pmu_package *package, unsigned int index,
		       const struct pmu_host *host, void *cpu)
{
	struct pmu *pmu = malloc(sizeof(*pmu));

	if (!pmu)
		return NULL;
	pmu->package = package;
	pmu->index = index;
	pmu->host = host;
	pmu->cpu = cpu;
	package->sharers[index % MAX_SHARERS] = pmu;
	pmu_reset(pmu);
	return pmu;
}

void pmu_reset(struct pmu *pmu)
{
	*pmu = (struct pmu) {
		.package	= pmu->package,
		.profile	= pmu->package->profile,
		.host		= pmu->host,
		.cpu		= pmu->cpu,
		.index		= pmu->index,
		.global_ctrl	= pmu->package->profile->counters & GP_BITS,
		.random		= pmu->package->options.seed ^ (u64)pmu->index << 32,
		.lbr.depth	= LBR_ENTRIES,
	};
	for_each_bit(bit, pmu->profile->counters)
		counter_select(pmu, bit, 0);
}

static void add_instructions(const struct pmu *pmu, u64 cycles, u64 rep_passes, u64 *costs)
{
	if (pmu->user) {
		costs[PMU_COST_USER_INSTRUCTIONS] += cycles - rep_passes;
	} else {
		costs[PMU_COST_KERNEL_INSTRUCTIONS] += cycles - rep_passes;
		costs[PMU_COST_REP_ITERATIONS] += rep_passes;
	}
}

void pmu_add_costs(const struct pmu *pmu, u64 cycles, u64 rep_passes, u64 sum[PMU_COSTS])
{
	for (int i = 0; i < PMU_COSTS; i++)
		sum[i] += pmu->costs[i];
	add_instructions(pmu, cycles, rep_passes, sum);
}

void raise_peak(struct pmu *pmu, enum pmu_peak peak, u64 value)
{
	if (value > pmu->peaks[peak])
		pmu->peaks[peak] = value;
}

u64 pmu_take_peak(struct pmu *pmu, enum pmu_peak peak)
{
	u64 value = pmu->peaks[peak];

	pmu->peaks[peak] = 0;
	return value;
}

void pmu_advance(struct pmu *pmu, u64 cycles, u64 rep_passes)
{
	hits_settle(pmu);
	if (!cycles)
		return;
	pmu->clock += cycles;
	pmu->pmi_skid -= min_u64(cycles, pmu->pmi_skid);
	add_instructions(pmu, cycles, rep_passes, pmu->costs);
	topdown_advance(pmu, cycles, rep_passes);
	counters_advance(pmu, cycles, rep_passes);
}

u64 pmu_budget(struct pmu *pmu)
{
	u64 budget = min_u64(counters_budget(pmu), MAX_BUDGET);

	hits_allow(pmu);
	if (pmu->triggered || pmu->overflow_interrupt)
		return 0;
	return pmu->pmi_in_flight ? min_u64(budget, pmu->pmi_skid) : budget;
}

unsigned int pmu_watches(const struct pmu *pmu)
{
	return pmu->watches;
}

void pmu_set_ring(struct pmu *pmu, bool user)
{
	if (pmu->user == user)
		return;
	pmu->user = user;
	/* Only the kernel changes what an address means. */
	hits_forget_all(pmu);
	counters_refresh(pmu);
}

/* Freezing goes with the request, not with the delivery. */
void request_pmi(struct pmu *pmu)
{
	if (pmu->debugctl & DEBUGCTL_FREEZE_LBR)
		pmu->status |= STATUS_LBR_FROZEN;
	if (pmu->debugctl & DEBUGCTL_FREEZE_COUNTERS) {
		pmu->status |= STATUS_COUNTERS_FROZEN;
		counters_refresh(pmu);
	}
	if (!pmu->pmi_in_flight)
		pmu->pmi_skid = awkward_below(pmu, MAX_PMI_SKID);
	pmu->pmi_in_flight = true;
}

void pmu_boundary(struct pmu *pmu)
{
	if (pmu->triggered)
		pebs_assist(pmu);
	if (pmu->overflow_interrupt) {
		pmu->overflow_interrupt = false;
		request_pmi(pmu);
	}
	if (pmu->pmi_in_flight && !pmu->pmi_skid) {
		pmu->pmi_in_flight = false;
		pmu->costs[PMU_COST_PMIS] += pmu->host->raise_pmi(pmu->cpu);
	}
}

/* No cycles pass in HLT, but a PMI on its way still arrives. */
void pmu_halt(struct pmu *pmu)
{
	pmu_boundary(pmu);
	pmu->pmi_skid = 0;
	pmu_boundary(pmu);
}
