// SPDX-License-Identifier: GPL-2.0
/* The three layouts of a PEBS record: format 3, adaptive and architectural. */
#include "model.h"

/* From dispatch to the cache. */
#define DISPATCH_LATENCY	2

static bool reports_blocks(const struct pmu *pmu)
{
	if (!pmu->profile->blocks_need_aux_event)
		return pmu->profile->atom;
	for_each_bit(bit, pmu->enabled) {
		if (pmu->counters[bit].event->code == EVENT_LOADS_AUX)
			return true;
	}
	return false;
}

struct memory_info record_memory_info(const struct pmu *pmu, unsigned int bit)
{
	const struct source_format *format = pmu->profile->source;
	const struct access *access = &pmu->counters[bit].access;
	enum detail detail = pmu->counters[bit].event->detail;
	struct memory_info info = { .address = detail ? access->address : 0 };
	u64 latency = access_latency(access);

	if (detail == STORE_STATUS && access->level == L1)
		info.source = SOURCE_STORE_L1_HIT;
	if (detail != LOAD_LATENCY && detail != STORE_LATENCY)
		return info;

	info.source = format->level[access->level] | access->stlb_miss * format->stlb_miss |
		      access->locked * format->locked;
	if (reports_blocks(pmu))
		info.source |= access->data_blocked * format->data_blocked |
			       access->address_blocked * format->address_blocked;

	info.latency = pmu->profile->split_latency ? field_prep(LATENCY_CACHE, latency) : latency;
	if (pmu->profile->split_latency && detail == LOAD_LATENCY)
		info.latency |= field_prep(LATENCY_INSTRUCTION, latency + DISPATCH_LATENCY);
	return info;
}

static void put(struct record *record, u64 word)
{
	record->words[record->count++] = word;
}

static void put_zeros(struct record *record, unsigned int words)
{
	while (words--)
		put(record, 0);
}

static void put_gprs(struct record *record, const struct pmu_regs *regs)
{
	put(record, regs->flags);
	put(record, regs->ip);
	for (int i = 0; i < PMU_GPRS; i++)
		put(record, regs->gpr[i]);
}

static void put_xmms(struct record *record, const struct pmu_regs *regs)
{
	for (int i = 0; i < PMU_XMMS; i++) {
		put(record, regs->xmm[i][0]);
		put(record, regs->xmm[i][1]);
	}
}

static void put_memory(struct record *record, const struct memory_info *memory)
{
	put(record, memory->address);
	put(record, memory->source);
	put(record, memory->latency);
}

static void put_lbr(struct record *record, const struct lbr_entry *entry)
{
	put(record, entry->from);
	put(record, entry->to);
	put(record, entry->info);
}

static void put_lbrs(struct pmu *pmu, struct record *record, unsigned int entries)
{
	for (unsigned int age = 0; age < entries; age++)
		put_lbr(record, lbr_entry(pmu, age));
}

static void put_basic(struct record *record, u64 counters, const struct pmu_regs *regs)
{
	put(record, regs->eventing_ip);
	put(record, counters);
	put(record, regs->tsc);
}

/* In all three layouts, the word for TSX stays zero. */
static void build_format3(u64 counters, const struct memory_info *memory,
			  const struct pmu_regs *regs, struct record *record)
{
	/* AX, BX, CX, DX, SI, DI, BP, SP, then R8 to R15 */
	static const u8 order[PMU_GPRS] = { 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15 };

	put(record, regs->flags);
	put(record, regs->ip);
	for (int i = 0; i < PMU_GPRS; i++)
		put(record, regs->gpr[order[i]]);
	put(record, counters);
	put_memory(record, memory);
	put(record, regs->eventing_ip);
	put(record, 0);
	put(record, regs->tsc);
}

static void build_adaptive(struct pmu *pmu, u64 counters, const struct memory_info *memory,
			   const struct pmu_regs *regs, struct record *record)
{
	u64 format = 0;

	for_each_bit(bit, counters) {
		if (pmu->counters[bit].select & SELECT_ADAPTIVE)
			format = pmu->data_cfg;
	}

	put(record, 0);
	put_basic(record, counters, regs);
	if (format & DATA_CFG_MEMORY) {
		put_memory(record, memory);
		put(record, 0);
	}
	if (format & DATA_CFG_GPRS)
		put_gprs(record, regs);
	if (format & DATA_CFG_XMMS)
		put_xmms(record, regs);
	if (format & DATA_CFG_LBRS) {
		u64 entries = min_u64(field_get(DATA_CFG_LBR_ENTRIES, format) + 1, pmu->lbr.depth);

		put_lbrs(pmu, record, entries);
		format &= ~DATA_CFG_LBR_ENTRIES;
		format |= field_prep(DATA_CFG_LBR_ENTRIES, entries - 1);
	}
	record->words[0] = format | field_prep(ADAPTIVE_RECORD_SIZE, record->count * sizeof(u64));
}

static void put_snapshot(const struct pmu *pmu, struct record *record, u64 groups)
{
	u64 wanted = (groups & ARCH_PEBS_SNAPSHOT_GP ? GP_BITS : 0) |
		     (groups & ARCH_PEBS_SNAPSHOT_FIXED ? ~GP_BITS : 0);
	size_t bitmaps = record->count;

	put_zeros(record, 2);
	for_each_bit(bit, wanted & pmu->profile->counters) {
		if (pmu->counters[bit].arch_pebs & ARCH_PEBS_IN_SNAPSHOTS) {
			record->words[bitmaps] |= BIT_ULL(bit);
			put(record, pmu->counters[bit].value);
		}
	}
}

/* Returns the groups that it wrote. */
static u64 put_arch_groups(struct pmu *pmu, u64 groups, const struct memory_info *memory,
			   const struct pmu_regs *regs, struct record *record)
{
	u64 entries = field_get(ARCH_PEBS_LBRS, groups) * ARCH_PEBS_LBR_UNIT;

	if (groups & ARCH_PEBS_MEMORY) {
		put(record, memory->address);
		put_zeros(record, 4);
		put(record, memory->source);
		put(record, memory->latency);
		put(record, 0);
	}
	if (groups & ARCH_PEBS_GPRS) {
		put_gprs(record, regs);
		put_zeros(record, 2);
	}
	if (groups & ARCH_PEBS_XMMS) {
		put(record, XSTATE_SSE);
		put(record, 0);
		put_xmms(record, regs);
	}
	if (entries) {
		/* The field's highest value stands for the whole depth. */
		if (entries > pmu->lbr.depth || (groups & ARCH_PEBS_LBRS) == ARCH_PEBS_LBRS) {
			groups |= ARCH_PEBS_LBRS;
			entries = pmu->lbr.depth;
		}
		put(record, 0);
		put(record, pmu->lbr.control);
		put(record, pmu->lbr.depth);
		put_lbr(record, &pmu->lbr.last_event);
		put_lbrs(pmu, record, entries);
	}
	if (groups & (ARCH_PEBS_SNAPSHOT_GP | ARCH_PEBS_SNAPSHOT_FIXED))
		put_snapshot(pmu, record, groups);
	return groups;
}

static size_t open_fragment(struct record *record)
{
	put_zeros(record, 2);
	return record->count - 2;
}

static void close_fragment(struct record *record, size_t header, u64 contents)
{
	put_zeros(record, record->count % (ARCH_PEBS_INDEX_UNIT / sizeof(u64)));
	record->words[header] = contents | (record->count - header) * sizeof(u64);
}

static void build_arch(struct pmu *pmu, u64 counters, const struct memory_info *memory,
		       const struct pmu_regs *regs, struct record *record)
{
	u64 mode = regs->long_mode ? ARCH_RECORD_LONG_MODE : 0, groups = 0, later;
	size_t header = open_fragment(record);

	for_each_bit(bit, counters)
		groups |= pmu->counters[bit].arch_pebs & ARCH_PEBS_GROUPS;
	/* A record may come in fragments. */
	later = awkward_below(pmu, 2) ? groups & ~(ARCH_PEBS_MEMORY | ARCH_PEBS_GPRS) : 0;

	put_basic(record, counters, regs);
	put_zeros(record, 3);
	groups = put_arch_groups(pmu, groups & ~later, memory, regs, record);
	close_fragment(record, header,
		       ARCH_RECORD_BASIC | mode | groups | (later ? ARCH_RECORD_CONTINUED : 0));
	if (later) {
		header = open_fragment(record);
		later = put_arch_groups(pmu, later, memory, regs, record);
		close_fragment(record, header, mode | later);
	}
}

void record_build(struct pmu *pmu, u64 counters, const struct memory_info *memory,
		  struct record *record)
{
	struct pmu_regs regs;

	pmu->host->get_regs(pmu->cpu, &regs);
	record->count = 0;
	if (has_arch_pebs(pmu))
		build_arch(pmu, counters, memory, &regs, record);
	else if (has_extended_pebs(pmu))
		build_adaptive(pmu, counters, memory, &regs, record);
	else
		build_format3(counters, memory, &regs, record);
}
