// SPDX-License-Identifier: GPL-2.0
/* The books behind pmu_hit(): which lines it may vouch for, and how often. */
#include <string.h>

#include "model.h"

#define LINES_PER_PAGE	BIT_ULL(PAGE_SHIFT - LINE_SHIFT)

static const u32 hit_traits[] = { [false] = LOAD | LOAD_L1, [true] = STORE };

struct pmu_hits *pmu_hits(struct pmu *pmu)
{
	return &pmu->hits;
}

void hits_remember(struct pmu *pmu, u64 linear, bool writable)
{
	__atomic_store_n(pmu_hit_slot(&pmu->hits, linear), pmu_hit_key(linear) - !writable,
			 __ATOMIC_RELAXED);
	pmu->hits_remembered = true;
}

/* The physical line does not tell its linear page, so this forgets it in all of them. */
void hits_forget_line(struct pmu *pmu, u64 line)
{
	for (size_t slot = line % LINES_PER_PAGE; slot < L1_LINES; slot += LINES_PER_PAGE)
		__atomic_store_n(&pmu->hits.lines[slot], 0, __ATOMIC_RELAXED);
}

void hits_forget_all(struct pmu *pmu)
{
	if (pmu->hits_remembered)
		memset(pmu->hits.lines, 0, sizeof(pmu->hits.lines));
	pmu->hits_remembered = false;
}

/* Gives the counters their hits, and allows no more. */
void hits_settle(struct pmu *pmu)
{
	for (int store = 0; store < 2; store++) {
		u64 hits = pmu->hits_allowed[store] - pmu->hits.left[store];

		pmu->hits_allowed[store] = 0;
		pmu->hits.left[store] = 0;
		if (!hits || !(pmu->counted_traits & hit_traits[store]))
			continue;
		for_each_bit(bit, pmu->counting) {
			if (pmu->counters[bit].event->traits & hit_traits[store])
				pmu->counters[bit].occurrences += hits;
		}
	}
}

static u64 harmless_hits(const struct pmu *pmu, u32 traits)
{
	u64 hits = UINT64_MAX;

	if (!(pmu->counted_traits & traits))
		return hits;
	for_each_bit(bit, pmu->counting) {
		const struct counter *counter = &pmu->counters[bit];
		u64 last = counter->occurrence_limit - 1;

		if (counter->event->traits & traits)
			hits = min_u64(hits, last - min_u64(counter->occurrences, last));
	}
	return hits;
}

/* Allows the hits that bring no counter to its limit. No event counts both kinds. */
void hits_allow(struct pmu *pmu)
{
	static const struct access hit = { .level = L1 };

	hits_settle(pmu);
	for (int store = 0; store < 2; store++) {
		if (!store && pmu->counted_traits & LOAD_SLOW &&
		    access_latency(&hit) > pmu->load_latency)
			continue;
		pmu->hits_allowed[store] = harmless_hits(pmu, hit_traits[store]);
		pmu->hits.left[store] = pmu->hits_allowed[store];
	}
}
