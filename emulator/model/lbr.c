// SPDX-License-Identifier: GPL-2.0
/* Last branch records: format 5 and architectural. */
#include <string.h>

#include "model.h"

#define LINEAR_ADDRESS_BITS	48

/* Words of XSAVE component 15. */
enum { XSAVE_CONTROL, XSAVE_DEPTH, XSAVE_LAST_EVENT, XSAVE_ENTRIES = XSAVE_LAST_EVENT + 3 };

#define ENTRY_WORDS		(sizeof(struct lbr_entry) / sizeof(u64))

static const struct {
	u64	suppressed_by;
	u64	enabled_by;
	u8	info_type;
} types[] = {
	[PMU_CONDITIONAL]	= { LBR_SELECT_CONDITIONAL,	LBR_CTL_CONDITIONAL,	0 },
	[PMU_INDIRECT_JUMP]	= { LBR_SELECT_INDIRECT_JUMP,	LBR_CTL_INDIRECT_JUMP,	1 },
	[PMU_JUMP]		= { LBR_SELECT_JUMP,		LBR_CTL_JUMP,		2 },
	[PMU_INDIRECT_CALL]	= { LBR_SELECT_INDIRECT_CALL,	LBR_CTL_INDIRECT_CALL,	3 },
	[PMU_CALL]		= { LBR_SELECT_CALL,		LBR_CTL_CALL,		4 },
	[PMU_RETURN]		= { LBR_SELECT_RETURN,		LBR_CTL_RETURN,		5 },
	[PMU_FAR]		= { LBR_SELECT_FAR,		LBR_CTL_OTHER,		8 },
	[PMU_INTERRUPT]		= { LBR_SELECT_FAR,		LBR_CTL_OTHER,		8 },
};

u64 canonical(u64 address)
{
	u64 sign = BIT_ULL(LINEAR_ADDRESS_BITS - 1);

	return ((address & (2 * sign - 1)) ^ sign) - sign;
}

bool pmu_has_arch_lbr(const struct pmu *pmu)
{
	return has_arch_lbr(pmu);
}

/* Each CPU has only one of the two bits. */
bool lbr_enabled(const struct pmu *pmu)
{
	return pmu->debugctl & DEBUGCTL_LBR || pmu->lbr.control & LBR_CTL_ENABLE;
}

static unsigned int slot_of(const struct lbr *lbr, unsigned int age)
{
	return (lbr->top - age) & (lbr->depth - 1);
}

struct lbr_entry *lbr_entry(struct pmu *pmu, unsigned int age)
{
	return &pmu->lbr.entries[slot_of(&pmu->lbr, age)];
}

void lbr_clear(struct pmu *pmu)
{
	memset(pmu->lbr.entries, 0, sizeof(pmu->lbr.entries));
	pmu->lbr.clock_valid = false;
}

static bool logs_ring(const struct pmu *pmu, bool user)
{
	if (has_arch_lbr(pmu))
		return pmu->lbr.control & (user ? LBR_CTL_USER : LBR_CTL_KERNEL);
	return !(pmu->lbr.select & (user ? LBR_SELECT_USER : LBR_SELECT_KERNEL));
}

static bool logs_type(const struct pmu *pmu, enum pmu_branch type)
{
	if (has_arch_lbr(pmu))
		return pmu->lbr.control & types[type].enabled_by;
	return !(pmu->lbr.select & types[type].suppressed_by);
}

static void push(struct pmu *pmu, const struct pmu_transfer *branch, bool mispredicted)
{
	u64 now = pmu->clock + branch->elapsed;
	struct lbr *lbr = &pmu->lbr;
	struct lbr_entry entry = {
		.from	= branch->from,
		.to	= branch->to,
		.info	= min_u64(now - lbr->last_clock, LBR_INFO_CYCLES) |
			  mispredicted * LBR_INFO_MISPREDICTED,
	};

	if (has_arch_lbr(pmu)) {
		entry.info |= field_prep(LBR_INFO_TYPE, types[branch->type].info_type) |
			      lbr->clock_valid * LBR_INFO_CYCLES_VALID;
		if (!logs_ring(pmu, pmu->user))
			entry.from = ~0ULL;
	}
	lbr->top = slot_of(lbr, -1);
	lbr->entries[lbr->top] = entry;
	lbr->last_clock = now;
	lbr->clock_valid = true;
}

/* Returns true if the branch got an entry. */
bool lbr_record(struct pmu *pmu, const struct pmu_transfer *branch, bool mispredicted)
{
	struct lbr *lbr = &pmu->lbr;
	bool call_stack;

	if (!lbr_enabled(pmu))
		return false;
	if (branch->type == PMU_DEBUG_EXCEPTION) {
		pmu->debugctl &= ~DEBUGCTL_LBR;
		lbr->control &= ~LBR_CTL_ENABLE;
		counters_refresh(pmu);
		return false;
	}
	if (pmu->status & STATUS_LBR_FROZEN)
		return false;
	if (branch->type == PMU_INTERRUPT)
		lbr->last_event = *lbr_entry(pmu, 0);
	if (!logs_ring(pmu, branch->to_user) || !logs_type(pmu, branch->type))
		return false;

	call_stack = lbr->select & LBR_SELECT_CALL_STACK || lbr->control & LBR_CTL_CALL_STACK;
	if (branch->type == PMU_CALL && branch->to == branch->fall_through &&
	    (call_stack || has_arch_lbr(pmu)))
		return false;
	if (branch->type == PMU_RETURN && call_stack) {
		*lbr_entry(pmu, 0) = (struct lbr_entry) {};
		lbr->top = slot_of(lbr, 1);
		return false;
	}
	push(pmu, branch, mispredicted);
	return true;
}

unsigned int pmu_lbr_xsave(const struct pmu *pmu, u64 image[PMU_LBR_XSAVE_WORDS])
{
	unsigned int words = XSAVE_ENTRIES + pmu->lbr.depth * ENTRY_WORDS;
	const struct lbr *lbr = &pmu->lbr;

	image[XSAVE_CONTROL] = lbr->control;
	image[XSAVE_DEPTH] = lbr->depth;
	memcpy(&image[XSAVE_LAST_EVENT], &lbr->last_event, sizeof(lbr->last_event));
	for (unsigned int age = 0; age < lbr->depth; age++)
		memcpy(&image[XSAVE_ENTRIES + age * ENTRY_WORDS], &lbr->entries[slot_of(lbr, age)],
		       sizeof(struct lbr_entry));

	for (unsigned int i = 0; i < words; i++) {
		if (image[i] && i != XSAVE_DEPTH)
			return words;
	}
	return 0;
}

static struct lbr_entry entry_from(const u64 *words)
{
	return (struct lbr_entry) {
		canonical(words[0]), canonical(words[1]), words[2] & ARCH_LBR_INFO_VALID
	};
}

bool pmu_lbr_xrstor(struct pmu *pmu, const u64 *image)
{
	static const u64 initial[PMU_LBR_XSAVE_WORDS];
	struct lbr *lbr = &pmu->lbr;

	if (!image)
		image = initial;
	if (image[XSAVE_CONTROL] & ~LBR_CTL_VALID)
		return false;

	lbr->control = image[XSAVE_CONTROL];
	lbr->last_event = entry_from(&image[XSAVE_LAST_EVENT]);
	lbr_clear(pmu);
	if (image[XSAVE_DEPTH] == lbr->depth) {
		for (unsigned int age = 0; age < lbr->depth; age++)
			*lbr_entry(pmu, age) =
				entry_from(&image[XSAVE_ENTRIES + age * ENTRY_WORDS]);
	}
	counters_refresh(pmu);
	return true;
}
