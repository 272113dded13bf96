// SPDX-License-Identifier: GPL-2.0
/*
 * Loads and stores, through direct-mapped caches. The shared L3 is inclusive
 * and is the directory too: a private copy is good while the L3 lists its CPU.
 */
#include "model.h"

#define L3_SHARERS		GENMASK_ULL(31, 0)
#define L3_MODIFIED		BIT_ULL(32)
#define L3_TAG			GENMASK_ULL(63, 33)

#define STLB_MISS_LATENCY	30
#define LOCK_LATENCY		18
#define FORWARDING_BYTES	8

static const struct {
	unsigned int	latency;
	u32		load_traits;
	u32		traits;
} levels[LEVELS] = {
	[L1]		 = {   5, LOAD_L1,		0 },
	[L2]		 = {  14, LOAD_L2,		L1_FILL },
	[L3]		 = {  70, LOAD_L3,		L1_FILL | LLC_REFERENCE },
	[SNOOP_CLEAN]	 = {  90, LOAD_SNOOP_CLEAN,	L1_FILL | LLC_REFERENCE },
	[SNOOP_MODIFIED] = { 110, LOAD_SNOOP_MODIFIED,	L1_FILL | LLC_REFERENCE },
	[DRAM]		 = { 250, LOAD_DRAM,		L1_FILL | LLC_REFERENCE | LLC_MISS },
};

unsigned int access_latency(const struct access *access)
{
	return levels[access->level].latency + access->stlb_miss * STLB_MISS_LATENCY +
	       access->locked * LOCK_LATENCY;
}

/* Returns true on a hit. Zero marks an empty slot. */
static bool fill(u64 *slot, u64 number)
{
	bool hit = *slot == number + 1;

	*slot = number + 1;
	return hit;
}

static u64 l3_tag(u64 line)
{
	return field_prep(L3_TAG, line / L3_LINES + 1);
}

static void l3_replace(struct pmu_package *package, u64 line, u64 old, u64 new)
{
	__atomic_store_n(&package->l3[line % L3_LINES], new, __ATOMIC_RELAXED);
	for_each_bit(sharer, old & L3_SHARERS)
		hits_forget_line(package->sharers[sharer], line);
}

/* The linear address picks the L1's slot. */
static enum level fetch(struct pmu *pmu, u64 linear, u64 line, bool exclusive)
{
	u64 *slot = &pmu->package->l3[line % L3_LINES], tag = l3_tag(line);
	u64 old = __atomic_load_n(slot, __ATOMIC_RELAXED), new;
	u64 self = BIT_ULL(pmu->index % MAX_SHARERS);
	enum level level = L3;

	if (fill(&pmu->caches.l1[(linear >> LINE_SHIFT) % L1_LINES], line))
		level = L1;
	else if (fill(&pmu->caches.l2[line % L2_LINES], line))
		level = L2;

	if ((old & L3_TAG) != tag) {
		level = DRAM;
		new = tag | self;
	} else if (!(old & self)) {
		level = old & L3_MODIFIED ? SNOOP_MODIFIED : SNOOP_CLEAN;
		new = (old & ~L3_MODIFIED) | self;
	} else {
		if (exclusive && old & L3_SHARERS & ~self)
			level = SNOOP_CLEAN;
		new = old;
	}
	if (exclusive)
		new = tag | self | L3_MODIFIED;
	if (new != old)
		l3_replace(pmu->package, line, old, new);
	hits_remember(pmu, linear, exclusive);
	return level;
}

static void flush(struct pmu *pmu, u64 line)
{
	u64 old = __atomic_load_n(&pmu->package->l3[line % L3_LINES], __ATOMIC_RELAXED);

	if ((old & L3_TAG) == l3_tag(line))
		l3_replace(pmu->package, line, old, 0);
}

static u32 load_traits(struct pmu *pmu, const struct access *access)
{
	u32 traits = LOAD | levels[access->level].load_traits | access->locked * LOAD_LOCKED |
		     access->stlb_miss * LOAD_STLB_MISS;

	/* Hardware tags only some loads for the latency event. */
	if (pmu->counted_traits & LOAD_SLOW && access_latency(access) > pmu->load_latency &&
	    !awkward_below(pmu, 2))
		traits |= LOAD_SLOW;
	return traits;
}

/* A load waits for the last store if it straddles it, or aliases it in another page. */
static void find_blocks(const struct pmu *pmu, struct access *access)
{
	u64 difference = access->address ^ pmu->hits.last_store;

	access->data_blocked = difference && difference < FORWARDING_BYTES;
	access->address_blocked = difference && !(difference % BIT_ULL(PAGE_SHIFT));
}

__attribute__((flatten))
bool pmu_access(struct pmu *pmu, enum pmu_access type, u64 linear, u64 physical)
{
	struct access access = {
		.address	= linear,
		.locked		= type == PMU_LOCKED_LOAD || type == PMU_LOCKED_STORE,
	};
	u64 page = linear >> PAGE_SHIFT;
	u32 traits;

	if (type == PMU_FLUSH) {
		flush(pmu, physical >> LINE_SHIFT);
		return false;
	}

	access.level = fetch(pmu, linear, physical >> LINE_SHIFT, type != PMU_LOAD);
	access.stlb_miss = access.level != L1 &&
			   !fill(&pmu->caches.stlb[page % STLB_PAGES], page);
	traits = levels[access.level].traits;
	if (type == PMU_STORE || type == PMU_LOCKED_STORE) {
		traits |= STORE | access.stlb_miss * STORE_STLB_MISS;
		pmu->hits.last_store = linear;
	} else {
		traits |= load_traits(pmu, &access);
	}

	if (!(traits & pmu->counted_traits))
		return false;
	find_blocks(pmu, &access);
	hits_settle(pmu);
	if (counters_observe(pmu, traits, &access))
		return true;
	hits_allow(pmu);
	return false;
}
