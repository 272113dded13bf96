// SPDX-License-Identifier: GPL-2.0
/* PERF_METRICS: the shares of the slots counter, a byte each. */
#include "model.h"

#define WHOLE	0xff

enum metric {
	RETIRING,
	BAD_SPECULATION,
	FRONT_END,
	BACK_END,
	HEAVY_OPERATIONS,
	BRANCH_MISPREDICTS,
	FETCH_LATENCY,
	MEMORY_BOUND,
	METRICS
};

bool topdown_enabled(const struct pmu *pmu)
{
	return pmu->global_ctrl & GLOBAL_METRICS && pmu->enabled & BIT_ULL(FIXED_SLOTS);
}

static bool topdown_counting(const struct pmu *pmu)
{
	return topdown_enabled(pmu) && pmu->counting & BIT_ULL(FIXED_SLOTS);
}

void topdown_advance(struct pmu *pmu, u64 cycles, u64 rep_passes)
{
	if (!topdown_counting(pmu))
		return;
	pmu->topdown.retiring += cycles;
	pmu->topdown.microcode += rep_passes;
}

void topdown_branch(struct pmu *pmu, u32 traits)
{
	u64 lost = pmu->profile->slots_per_cycle - 1;

	if (!topdown_counting(pmu))
		return;
	if (traits & MISPREDICTED)
		pmu->topdown.bad_speculation += lost;
	if (traits & PREDICTED_TAKEN)
		pmu->topdown.front_end += lost;
}

static u64 share(u64 part, u64 slots, u64 most)
{
	return min_u64((part * WHOLE + slots / 2) / slots, most);
}

u64 topdown_read(const struct pmu *pmu)
{
	u64 slots = pmu->counters[FIXED_SLOTS].value, left = WHOLE, metrics = 0;
	const struct topdown *parts = &pmu->topdown;
	u8 shares[METRICS] = {};

	if (!slots)
		return 0;
	left -= shares[RETIRING] = share(parts->retiring, slots, left);
	left -= shares[BAD_SPECULATION] = share(parts->bad_speculation, slots, left);
	left -= shares[FRONT_END] = share(parts->front_end, slots, left);
	shares[BACK_END] = left;
	shares[HEAVY_OPERATIONS] = share(parts->microcode, slots, shares[RETIRING]);
	shares[BRANCH_MISPREDICTS] = shares[BAD_SPECULATION];
	shares[FETCH_LATENCY] = shares[FRONT_END];

	for (unsigned int i = 0; i < pmu->profile->metrics; i++)
		metrics |= (u64)shares[i] << 8 * i;
	return metrics;
}

static u64 slots_of(const struct pmu *pmu, u64 metrics, enum metric metric)
{
	return pmu->counters[FIXED_SLOTS].value * (u8)(metrics >> 8 * metric) / WHOLE;
}

/* Software restores the slots counter first. */
void topdown_write(struct pmu *pmu, u64 metrics)
{
	pmu->topdown = (struct topdown) {
		.retiring		= slots_of(pmu, metrics, RETIRING),
		.microcode		= slots_of(pmu, metrics, HEAVY_OPERATIONS),
		.bad_speculation	= slots_of(pmu, metrics, BAD_SPECULATION),
		.front_end		= slots_of(pmu, metrics, FRONT_END),
	};
}
