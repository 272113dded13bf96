/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the model, and what its files offer one another. */
#ifndef PMU_MODEL_H
#define PMU_MODEL_H

#include "profile.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))

#define for_each_bit(bit, mask) \
	for (u64 rest = (mask), bit; rest && (bit = __builtin_ctzll(rest), 1); rest &= rest - 1)

#define PAGE_SHIFT		12
#define LINE_SHIFT		6
#define L1_LINES		PMU_L1_LINES
#define L2_LINES		(1 << 20 >> LINE_SHIFT)
#define L3_LINES		(8 << 20 >> LINE_SHIFT)
#define STLB_PAGES		2048
#define PREDICTOR_ENTRIES	4096
#define RETURN_STACK_ENTRIES	32
#define MAX_RECORD_WORDS	256
#define MAX_SHARERS		32

/* Where the documents allow several behaviours, a seed picks these in awkward mode. */
enum quirk {
	STATUS_RESET_DISARMS	= 1 << 0,
	WRITE_KEEPS_ARMED	= 1 << 1,
	DS_FIELDS_CACHED	= 1 << 2,
	FULL_BUFFER_INTERRUPTS	= 1 << 3,
	SKYLAKE_ERRATA		= 1 << 4,
	ALL_QUIRKS		= (1 << 5) - 1,
};

enum finding {
	COUNTER_WRITTEN_ENABLED,
	INDEX_MOVED_ENABLED,
	PDIST_PERIOD_SHORT,
	SKL161_PERIOD_SHORT,
	CYCLES_ENCODING_UNLISTED,
	PEBS_EVENT_UNLISTED,
	STORE_THRESHOLD_LOW,
	LOAD_LATENCY_NOT_ALONE,
	FIRST_NEW_FINDING,
	COUNTER_WRITTEN_COUNTING = FIRST_NEW_FINDING,
	SELECT_CHANGED_COUNTING,
	PEBS_SWITCHED_COUNTING,
	BUFFER_CHANGED_COUNTING,
	INDEX_MOVED_COUNTING,
	DS_FIELD_CHANGED_ENABLED,
	BUFFER_UNMAPPED,
	LOAD_LATENCY_MISCONFIGURED,
	CALL_STACK_FILTER_UNDEFINED,
	FINDINGS
};

/* What the CPUs share. They race for both tables, with atomic accesses. */
struct pmu_package {
	const struct pmu_profile	*profile;
	struct pmu_options		options;
	unsigned int			quirks;
	u32				findings;
	struct pmu			*sharers[MAX_SHARERS];
	u64				l3[L3_LINES];
};

struct access {
	u64		address;
	enum level	level;
	bool		locked;
	bool		stlb_miss;
	bool		data_blocked;
	bool		address_blocked;
};

struct counter {
	u64			value;
	/* For a fixed counter, its part of FIXED_CTR_CTRL in this form. */
	u64			select;
	u64			arch_pebs;
	const struct event	*event;

	/* Occurrences of the event's traits since pmu_advance(), and how many end the stretch. */
	u64			occurrences;
	u64			occurrence_limit;
	struct access		access;
	bool			condition_held;

	/* An armed counter waits for one of these two to run out. */
	u64			events_to_assist;
	u64			cycles_to_assist;
};

struct lbr_entry {
	u64	from;
	u64	to;
	u64	info;
};

/* A ring in both formats: the architectural one hides @top from software. */
struct lbr {
	struct lbr_entry	entries[LBR_ENTRIES];
	struct lbr_entry	last_event;
	u64			top;
	u64			depth;
	u64			select;
	u64			control;
	u64			last_clock;
	bool			clock_valid;
};

struct topdown {
	u64	retiring;
	u64	microcode;
	u64	bad_speculation;
	u64	front_end;
};

/* The DS area when PEBS_ENABLE was written, and how the PMU last left its index. */
struct ds_shadow {
	u64	threshold;
	u64	reset[FIXED0 + MAX_FIXED];
	u64	index;
	bool	paused;
};

struct predictor {
	u8	taken[PREDICTOR_ENTRIES];
	u32	target[PREDICTOR_ENTRIES];
	u64	returns[RETURN_STACK_ENTRIES];
	u32	return_top;
	u32	history;
};

struct caches {
	u64	l1[L1_LINES];
	u64	l2[L2_LINES];
	u64	stlb[STLB_PAGES];
};

struct pmu {
	struct pmu_package		*package;
	const struct pmu_profile	*profile;
	const struct pmu_host		*host;
	void				*cpu;
	unsigned int			index;
	u64				costs[PMU_COSTS];
	u64				peaks[PMU_PEAKS];
	u64				buffered_records;
	u64				pause_clock;

	u64				global_ctrl;
	u64				status;
	u64				fixed_ctrl;
	u64				debugctl;
	u64				pebs_enable;
	u64				data_cfg;
	u64				ds_area;
	u64				pebs_base;
	u64				pebs_index;
	u64				load_latency;
	u64				frontend;
	u64				offcore[2];
	u64				snoop[2];

	/* Masks of counters: switched on; of those, counting here and now; due for a record. */
	u64				enabled;
	u64				counting;
	u64				triggered;
	u64				delayed;
	u32				counted_traits;
	unsigned int			watches;
	bool				user;
	bool				overflow_interrupt;
	bool				pmi_in_flight;
	u64				pmi_skid;
	u64				clock;
	u64				random;

	struct counter			counters[FIXED0 + MAX_FIXED];
	struct topdown			topdown;
	struct ds_shadow		shadow;
	struct lbr			lbr;
	struct predictor		predictor;
	struct caches			caches;
	struct pmu_hits			hits;
	u64				hits_allowed[2];
	bool				hits_remembered;
};

/* The memory group of a record. */
struct memory_info {
	u64	address;
	u64	source;
	u64	latency;
};

struct record {
	u64	words[MAX_RECORD_WORDS];
	size_t	count;
};

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline bool has_arch_pebs(const struct pmu *pmu)
{
	return field_get(CAP_PEBS_FORMAT, pmu->profile->capabilities) == PEBS_FORMAT_ARCH;
}

static inline bool has_arch_lbr(const struct pmu *pmu)
{
	return field_get(CAP_LBR_FORMAT, pmu->profile->capabilities) == LBR_FORMAT_ARCH;
}

/* PEBS on every counter and event. */
static inline bool has_extended_pebs(const struct pmu *pmu)
{
	return pmu->profile->capabilities & CAP_ADAPTIVE_PEBS;
}

static inline bool has_quirk(const struct pmu *pmu, enum quirk quirk)
{
	return pmu->package->quirks & quirk;
}

/* pmu.c */
u64 awkward_below(struct pmu *pmu, u64 limit);
void request_pmi(struct pmu *pmu);
void raise_peak(struct pmu *pmu, enum pmu_peak peak, u64 value);

/* counters.c */
void counter_select(struct pmu *pmu, unsigned int bit, u64 select);
void counters_refresh(struct pmu *pmu);
void counters_advance(struct pmu *pmu, u64 cycles, u64 rep_passes);
u64 counters_budget(struct pmu *pmu);
bool counters_observe(struct pmu *pmu, u32 traits, const struct access *access);

/* topdown.c */
bool topdown_enabled(const struct pmu *pmu);
void topdown_advance(struct pmu *pmu, u64 cycles, u64 rep_passes);
void topdown_branch(struct pmu *pmu, u32 traits);
u64 topdown_read(const struct pmu *pmu);
void topdown_write(struct pmu *pmu, u64 metrics);

/* pebs.c */
u64 pebs_counters(const struct pmu *pmu);
bool pebs_arm(struct pmu *pmu, unsigned int bit);
void pebs_disarm(struct pmu *pmu, u64 counters);
void pebs_stopping(struct pmu *pmu, u64 counters);
void pebs_assist(struct pmu *pmu);

/* buffer.c */
enum append_result { APPENDED, APPENDED_AT_THRESHOLD, BUFFER_FULL };
enum append_result buffer_append(struct pmu *pmu, u64 counters, const struct record *record);
u64 buffer_reset_value(struct pmu *pmu, unsigned int bit);
u64 buffer_status_bit(const struct pmu *pmu);
void buffer_shadow(struct pmu *pmu);

/* records.c */
struct memory_info record_memory_info(const struct pmu *pmu, unsigned int bit);
void record_build(struct pmu *pmu, u64 counters, const struct memory_info *memory,
		  struct record *record);

/* memory.c */
unsigned int access_latency(const struct access *access);

/* hits.c */
void hits_remember(struct pmu *pmu, u64 linear, bool writable);
void hits_forget_line(struct pmu *pmu, u64 line);
void hits_forget_all(struct pmu *pmu);
void hits_settle(struct pmu *pmu);
void hits_allow(struct pmu *pmu);

/* lbr.c */
bool lbr_enabled(const struct pmu *pmu);
bool lbr_record(struct pmu *pmu, const struct pmu_transfer *branch, bool mispredicted);
struct lbr_entry *lbr_entry(struct pmu *pmu, unsigned int age);
void lbr_clear(struct pmu *pmu);
u64 canonical(u64 address);

/* strict.c */
void strict_report(struct pmu *pmu, enum finding finding);
void strict_check_counting(struct pmu *pmu);

#endif
