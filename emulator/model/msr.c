// SPDX-License-Identifier: GPL-2.0
/* The PMU's MSRs: which exist, which bits they take, and what a write sets off. */
#include "model.h"

#define ALL_BITS	(~0ULL)
#define MIN_LBR_DEPTH	8

/* Banks of MSRs with one member for each counter or LBR. */
static const struct bank {
	u32		first;
	unsigned int	members;
	unsigned int	stride;
	/* The bank that it is another name for, with the index of its first member there. */
	u32		alias_of;
	unsigned int	first_index;
} banks[] = {
	{ MSR_PMC0,		MAX_GP,		1 },
	{ MSR_FULL_PMC0,	MAX_GP,		1 },
	{ MSR_EVENTSEL0,	MAX_GP,		1 },
	{ MSR_FIXED_CTR0,	MAX_FIXED,	1,		MSR_FULL_PMC0, FIXED0 },
	{ MSR_V6_GP0_CTR,	MAX_GP,		MSR_V6_STRIDE,	MSR_FULL_PMC0 },
	{ MSR_V6_GP0_EVENTSEL,	MAX_GP,		MSR_V6_STRIDE,	MSR_EVENTSEL0 },
	{ MSR_V6_GP0_PEBS,	MAX_GP,		MSR_V6_STRIDE },
	{ MSR_V6_FIXED0_CTR,	MAX_FIXED,	MSR_V6_STRIDE,	MSR_FULL_PMC0, FIXED0 },
	{ MSR_V6_FIXED0_PEBS,	MAX_FIXED,	MSR_V6_STRIDE,	MSR_V6_GP0_PEBS, FIXED0 },
	{ MSR_OFFCORE_RSP0,	2,		1 },
	{ MSR_SNOOP_RSP0,	2,		1 },
	{ MSR_LBR_FROM0,	LBR_ENTRIES,	1 },
	{ MSR_LBR_TO0,		LBR_ENTRIES,	1 },
	{ MSR_LBR_INFO0,	LBR_ENTRIES,	1 },
	{ MSR_ARCH_LBR_FROM0,	LBR_ENTRIES,	1 },
	{ MSR_ARCH_LBR_TO0,	LBR_ENTRIES,	1 },
	{ MSR_ARCH_LBR_INFO0,	LBR_ENTRIES,	1 },
};

/* @name is the first MSR of the bank. With no @valid bits, any write faults. */
struct msr {
	u32		name;
	unsigned int	index;
	bool		present;
	u64		*storage;
	u64		valid;
};

static u64 valid_select(const struct pmu *pmu, unsigned int bit)
{
	u64 valid = GENMASK_ULL(31, 0) & ~SELECT_PIN_CONTROL;

	if (!pmu->profile->atom)
		valid |= SELECT_IN_TX | (bit == TXCP_COUNTER ? SELECT_IN_TXCP : 0);
	return has_extended_pebs(pmu) ? valid | SELECT_ADAPTIVE : valid;
}

static u64 valid_fixed_ctrl(const struct pmu *pmu)
{
	u64 one = GENMASK_ULL(FIXED_CTRL_STRIDE - 1, 0), valid = 0;

	if (has_extended_pebs(pmu))
		one |= FIXED_CTRL_ADAPTIVE;
	for_each_bit(n, pmu->profile->counters >> FIXED0)
		valid |= one << n * FIXED_CTRL_STRIDE;
	return valid;
}

static u64 valid_pebs_enable(const struct pmu *pmu)
{
	u64 gp = pmu->profile->counters & GP_BITS;

	return has_extended_pebs(pmu) ? pmu->profile->counters :
					gp | gp << LOAD_LATENCY_ENABLE_SHIFT;
}

static bool define(struct msr *msr, bool present, u64 *storage, u64 valid)
{
	msr->present &= present;
	msr->storage = storage;
	msr->valid = valid;
	return true;
}

static bool describe_lbr(struct pmu *pmu, struct msr *msr)
{
	bool arch = has_arch_lbr(pmu), within = arch && msr->index < pmu->lbr.depth;
	struct lbr_entry *by_age = lbr_entry(pmu, msr->index);
	struct lbr *lbr = &pmu->lbr;

	switch (msr->name) {
	case MSR_LBR_SELECT:
		return define(msr, !arch, &lbr->select, LBR_SELECT_VALID);
	case MSR_LBR_TOS:
		return define(msr, !arch, &lbr->top, LBR_ENTRIES - 1);
	case MSR_LBR_FROM0:
		return define(msr, !arch, &lbr->entries[msr->index].from, ALL_BITS);
	case MSR_LBR_TO0:
		return define(msr, !arch, &lbr->entries[msr->index].to, ALL_BITS);
	case MSR_LBR_INFO0:
		return define(msr, !arch, &lbr->entries[msr->index].info, LBR_INFO_VALID);
	case MSR_ARCH_LBR_CTL:
		return define(msr, arch, &lbr->control, LBR_CTL_VALID);
	case MSR_ARCH_LBR_DEPTH:
		return define(msr, arch, &lbr->depth, ALL_BITS);
	case MSR_ARCH_LBR_FROM0:
		return define(msr, within, &by_age->from, ALL_BITS);
	case MSR_ARCH_LBR_TO0:
		return define(msr, within, &by_age->to, ALL_BITS);
	case MSR_ARCH_LBR_INFO0:
		return define(msr, within, &by_age->info, ARCH_LBR_INFO_VALID);
	case MSR_LER_FROM:
		return define(msr, true, &lbr->last_event.from, arch ? ALL_BITS : 0);
	case MSR_LER_TO:
		return define(msr, true, &lbr->last_event.to, arch ? ALL_BITS : 0);
	case MSR_LER_INFO:
		return define(msr, arch, &lbr->last_event.info, ARCH_LBR_INFO_VALID);
	default:
		return false;
	}
}

/* Returns false for an MSR that belongs to no PMU. */
static bool describe(struct pmu *pmu, struct msr *msr)
{
	const struct pmu_profile *profile = pmu->profile;
	u64 global = profile->counters | (profile->metrics ? GLOBAL_METRICS : 0);
	bool exists = profile->counters & BIT_ULL(msr->index), arch = has_arch_pebs(pmu);
	struct counter *counter = &pmu->counters[msr->index];

	switch (msr->name) {
	case MSR_PMC0:
		return define(msr, exists, &counter->value, ALL_BITS);
	case MSR_FULL_PMC0:
		return define(msr, exists, &counter->value, COUNTER_MASK);
	case MSR_EVENTSEL0:
		return define(msr, exists, &counter->select, valid_select(pmu, msr->index));
	case MSR_V6_GP0_PEBS:
		return define(msr, exists, &counter->arch_pebs, ARCH_PEBS_RELOAD |
			      ARCH_PEBS_IN_SNAPSHOTS | ARCH_PEBS_GROUPS | ARCH_PEBS_ENABLE);
	case MSR_FIXED_CTR_CTRL:
		return define(msr, true, &pmu->fixed_ctrl, valid_fixed_ctrl(pmu));
	case MSR_GLOBAL_CTRL:
		return define(msr, true, &pmu->global_ctrl, global);
	case MSR_GLOBAL_STATUS:
		return define(msr, true, &pmu->status, 0);
	case MSR_GLOBAL_STATUS_RESET:
	case MSR_GLOBAL_STATUS_SET:
		return define(msr, true, NULL, global | STATUS_FLAGS | buffer_status_bit(pmu));
	case MSR_GLOBAL_INUSE:
	case MSR_PERF_CAPABILITIES:
		return define(msr, true, NULL, 0);
	case MSR_PERF_METRICS:
		return define(msr, profile->metrics, NULL,
			      profile->metrics ? GENMASK_ULL(8 * profile->metrics - 1, 0) : 0);
	case MSR_DEBUGCTL:
		return define(msr, true, &pmu->debugctl, DEBUGCTL_VALID);
	case MSR_DS_AREA:
		return define(msr, true, &pmu->ds_area, ALL_BITS);
	case MSR_PEBS_ENABLE:
		return define(msr, !arch, &pmu->pebs_enable, valid_pebs_enable(pmu));
	case MSR_PEBS_DATA_CFG:
		return define(msr, !arch && has_extended_pebs(pmu), &pmu->data_cfg, DATA_CFG_VALID);
	case MSR_PEBS_BASE:
		return define(msr, arch, &pmu->pebs_base,
			      ARCH_PEBS_BASE_ADDRESS | ARCH_PEBS_BASE_ORDER);
	case MSR_PEBS_INDEX:
		return define(msr, arch, &pmu->pebs_index,
			      ARCH_PEBS_INDEX_OFFSET | ARCH_PEBS_INDEX_FULL |
			      ARCH_PEBS_INDEX_INTERRUPT | ARCH_PEBS_INDEX_THRESHOLD);
	case MSR_LOAD_LATENCY:
		return define(msr, true, &pmu->load_latency, ALL_BITS);
	case MSR_PEBS_FRONTEND:
		return define(msr, !profile->atom, &pmu->frontend, ALL_BITS);
	case MSR_OFFCORE_RSP0:
		return define(msr, true, &pmu->offcore[msr->index], ALL_BITS);
	case MSR_SNOOP_RSP0:
		return define(msr, profile->atom, &pmu->snoop[msr->index], ALL_BITS);
	default:
		return describe_lbr(pmu, msr);
	}
}

static enum pmu_msr_result find(struct pmu *pmu, u32 number, struct msr *msr)
{
	*msr = (struct msr) { .name = number, .present = true };

	for (const struct bank *bank = banks; bank < banks + ARRAY_SIZE(banks); bank++) {
		u32 offset = number - bank->first;

		if (offset >= bank->members * bank->stride || offset % bank->stride)
			continue;
		msr->name = bank->alias_of ?: bank->first;
		msr->index = bank->first_index + offset / bank->stride;
		msr->present = bank->stride != MSR_V6_STRIDE || pmu->profile->version >= 6;
		break;
	}
	if (!describe(pmu, msr))
		return PMU_MSR_NOT_OURS;
	pmu->costs[PMU_COST_MSR_ACCESSES]++;
	return msr->present ? PMU_MSR_DONE : PMU_MSR_FAULT;
}

static u64 in_use(const struct pmu *pmu)
{
	u64 used = pebs_counters(pmu) ? INUSE_PMI : 0;

	for_each_bit(bit, pmu->profile->counters) {
		u64 select = pmu->counters[bit].select;

		if (select & (bit < FIXED0 ? SELECT_EVENT : SELECT_ENABLE))
			used |= BIT_ULL(bit);
		if (select & SELECT_INT)
			used |= INUSE_PMI;
	}
	return used;
}

static bool in_lbr_stack(const struct msr *msr)
{
	switch (msr->name) {
	case MSR_LBR_TOS:
	case MSR_LBR_FROM0:
	case MSR_LBR_TO0:
	case MSR_LBR_INFO0:
	case MSR_ARCH_LBR_FROM0:
	case MSR_ARCH_LBR_TO0:
	case MSR_ARCH_LBR_INFO0:
		return true;
	default:
		return false;
	}
}

enum pmu_msr_result pmu_read_msr(struct pmu *pmu, u32 number, u64 *value)
{
	struct msr msr;
	enum pmu_msr_result result = find(pmu, number, &msr);

	if (result != PMU_MSR_DONE)
		return result;
	pmu->costs[PMU_COST_LBR_READS] += in_lbr_stack(&msr);
	if (msr.name == MSR_PERF_CAPABILITIES)
		*value = pmu->profile->capabilities;
	else if (msr.name == MSR_PERF_METRICS)
		*value = topdown_read(pmu);
	else if (msr.name == MSR_GLOBAL_INUSE)
		*value = in_use(pmu);
	else
		*value = msr.storage ? *msr.storage : 0;
	return PMU_MSR_DONE;
}

bool pmu_rdpmc(const struct pmu *pmu, u32 selector, u64 *value)
{
	u64 type = field_get(RDPMC_TYPE, selector), bit = field_get(RDPMC_INDEX, selector);

	if (type == RDPMC_METRICS && !bit && pmu->profile->metrics) {
		*value = topdown_read(pmu);
		return true;
	}
	if (bit >= FIXED0 || (type != RDPMC_GP && type != RDPMC_FIXED))
		return false;
	if (type == RDPMC_FIXED)
		bit += FIXED0;
	if (!(pmu->profile->counters & BIT_ULL(bit)))
		return false;
	*value = pmu->counters[bit].value;
	return true;
}

/* Makes @value what the MSR would hold. Returns false for #GP. */
static bool accept(const struct pmu *pmu, const struct msr *msr, u64 *value)
{
	switch (msr->name) {
	case MSR_PMC0:
		*value = (int32_t)*value & COUNTER_MASK;
		break;
	case MSR_LOAD_LATENCY:
		*value &= LOAD_LATENCY_THRESHOLD;
		break;
	case MSR_DEBUGCTL:
		if (has_arch_lbr(pmu))
			*value &= ~DEBUGCTL_LBR;
		break;
	case MSR_ARCH_LBR_FROM0:
	case MSR_ARCH_LBR_TO0:
	case MSR_LER_FROM:
	case MSR_LER_TO:
		*value = canonical(*value);
		break;
	case MSR_DS_AREA:
	case MSR_LBR_FROM0:
	case MSR_LBR_TO0:
		return *value == canonical(*value);
	case MSR_ARCH_LBR_DEPTH:
		return *value >= MIN_LBR_DEPTH && *value <= LBR_ENTRIES && !(*value & (*value - 1));
	}
	return msr->valid && !(*value & ~msr->valid);
}

static u64 sampling(const struct pmu *pmu)
{
	return pmu->status & STATUS_COUNTERS_FROZEN ? 0 : pmu->enabled & pebs_counters(pmu);
}

static void write_counter(struct pmu *pmu, unsigned int bit)
{
	if (sampling(pmu) & BIT_ULL(bit))
		strict_report(pmu, COUNTER_WRITTEN_COUNTING);
	else if (pmu->counters[bit].select & SELECT_ENABLE)
		strict_report(pmu, COUNTER_WRITTEN_ENABLED);
	if (!has_quirk(pmu, WRITE_KEEPS_ARMED))
		pebs_disarm(pmu, BIT_ULL(bit));
}

static void write_select(struct pmu *pmu, unsigned int bit, u64 select)
{
	if (select == pmu->counters[bit].select)
		return;
	if (!(select & SELECT_ENABLE))
		pebs_stopping(pmu, BIT_ULL(bit));
	else if (sampling(pmu) & BIT_ULL(bit))
		strict_report(pmu, SELECT_CHANGED_COUNTING);
	counter_select(pmu, bit, select);
}

static void write_fixed_ctrl(struct pmu *pmu, u64 value)
{
	for_each_bit(n, pmu->profile->counters >> FIXED0) {
		u64 own = value >> n * FIXED_CTRL_STRIDE;

		write_select(pmu, FIXED0 + n,
			     (own & FIXED_CTRL_OS ? SELECT_OS | SELECT_ENABLE : 0) |
			     (own & FIXED_CTRL_USR ? SELECT_USR | SELECT_ENABLE : 0) |
			     (own & FIXED_CTRL_ANY_THREAD ? SELECT_ANY_THREAD : 0) |
			     (own & FIXED_CTRL_INT ? SELECT_INT : 0) |
			     (own & FIXED_CTRL_ADAPTIVE ? SELECT_ADAPTIVE : 0));
	}
}

static void switch_pebs(struct pmu *pmu, u64 changed)
{
	if (changed & pmu->enabled && !(pmu->status & STATUS_COUNTERS_FROZEN))
		strict_report(pmu, PEBS_SWITCHED_COUNTING);
	pebs_stopping(pmu, changed);
}

/* On a counter that uses PEBS, a status bit that software sets is an overflow like any other. */
static void set_status(struct pmu *pmu, u64 bits)
{
	for_each_bit(bit, bits & ~pmu->status & pmu->enabled)
		pebs_arm(pmu, bit);
	pmu->status |= bits;
}

static void time_pause(struct pmu *pmu, u64 global_ctrl)
{
	if (pmu->global_ctrl && !global_ctrl)
		pmu->pause_clock = pmu->clock;
	else if (!pmu->global_ctrl && global_ctrl)
		raise_peak(pmu, PMU_PEAK_PAUSE, pmu->clock - pmu->pause_clock);
}

/* Runs while the MSR still has its old value. */
static void apply(struct pmu *pmu, const struct msr *msr, u64 value)
{
	u64 changed = msr->storage ? *msr->storage ^ value : 0;

	switch (msr->name) {
	case MSR_PMC0:
	case MSR_FULL_PMC0:
		write_counter(pmu, msr->index);
		break;
	case MSR_EVENTSEL0:
		write_select(pmu, msr->index, value);
		break;
	case MSR_FIXED_CTR_CTRL:
		write_fixed_ctrl(pmu, value);
		break;
	case MSR_GLOBAL_CTRL:
		pebs_stopping(pmu, ~value);
		time_pause(pmu, value);
		break;
	case MSR_GLOBAL_STATUS_RESET:
		if (has_quirk(pmu, STATUS_RESET_DISARMS))
			pebs_disarm(pmu, value);
		pmu->status &= ~value;
		break;
	case MSR_GLOBAL_STATUS_SET:
		set_status(pmu, value);
		break;
	case MSR_PERF_METRICS:
		topdown_write(pmu, value);
		break;
	case MSR_PEBS_ENABLE:
		switch_pebs(pmu, has_extended_pebs(pmu) ? changed : changed & GP_BITS);
		break;
	case MSR_V6_GP0_PEBS:
		switch_pebs(pmu, changed & ARCH_PEBS_ENABLE ? BIT_ULL(msr->index) : 0);
		break;
	case MSR_DS_AREA:
	case MSR_PEBS_BASE:
	case MSR_PEBS_DATA_CFG:
		if (changed && sampling(pmu))
			strict_report(pmu, BUFFER_CHANGED_COUNTING);
		break;
	case MSR_PEBS_INDEX:
		if (sampling(pmu))
			strict_report(pmu, INDEX_MOVED_COUNTING);
		break;
	case MSR_ARCH_LBR_DEPTH:
		lbr_clear(pmu);
		break;
	case MSR_ARCH_LBR_CTL:
		if (changed & LBR_CTL_ENABLE)
			pmu->lbr.clock_valid = false;
		break;
	}
}

enum pmu_msr_result pmu_write_msr(struct pmu *pmu, u32 number, u64 value)
{
	struct msr msr;
	enum pmu_msr_result result = find(pmu, number, &msr);

	if (result != PMU_MSR_DONE)
		return result;
	if (!accept(pmu, &msr, &value))
		return PMU_MSR_FAULT;

	apply(pmu, &msr, value);
	if (msr.storage)
		*msr.storage = value;
	counters_refresh(pmu);
	if (!has_arch_pebs(pmu) && (msr.name == MSR_PEBS_ENABLE || msr.name == MSR_DS_AREA))
		buffer_shadow(pmu);
	if (pmu->package->options.strict)
		strict_check_counting(pmu);
	return PMU_MSR_DONE;
}
