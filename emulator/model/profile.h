/* SPDX-License-Identifier: GPL-2.0 */
/* What tells one CPU generation from another. */
#ifndef PMU_PROFILE_H
#define PMU_PROFILE_H

#include "pmu.h"
#include "registers.h"

/* What can be said of one memory access or branch. */
enum trait {
	LOAD			= 1 << 0,
	LOAD_L1			= 1 << 1,
	LOAD_L2			= 1 << 2,
	LOAD_L3			= 1 << 3,
	LOAD_SNOOP_CLEAN	= 1 << 4,
	LOAD_SNOOP_MODIFIED	= 1 << 5,
	LOAD_DRAM		= 1 << 6,
	LOAD_LOCKED		= 1 << 7,
	LOAD_SLOW		= 1 << 8,
	LOAD_STLB_MISS		= 1 << 9,
	STORE			= 1 << 10,
	STORE_STLB_MISS		= 1 << 11,
	L1_FILL			= 1 << 12,
	LLC_REFERENCE		= 1 << 13,
	LLC_MISS		= 1 << 14,

	NOT_TAKEN		= 1 << 16,
	TAKEN_CONDITIONAL	= 1 << 17,
	JUMP			= 1 << 18,
	INDIRECT_JUMP		= 1 << 19,
	CALL			= 1 << 20,
	INDIRECT_CALL		= 1 << 21,
	RETURN			= 1 << 22,
	FAR_BRANCH		= 1 << 23,
	MISPREDICTED		= 1 << 24,
	PREDICTED_TAKEN		= 1 << 25,
	LBR_INSERT		= 1 << 26,
};

#define MEMORY_TRAITS	(NOT_TAKEN - 1)
#define LOAD_L3_HIT	(LOAD_L3 | LOAD_SNOOP_CLEAN | LOAD_SNOOP_MODIFIED)
#define LOAD_L2_MISS	(LOAD_L3_HIT | LOAD_DRAM)
#define LOAD_L1_MISS	(LOAD_L2 | LOAD_L2_MISS)
#define CONDITIONAL	(NOT_TAKEN | TAKEN_CONDITIONAL)
#define ANY_CALL	(CALL | INDIRECT_CALL)
#define NEAR_TAKEN	(TAKEN_CONDITIONAL | JUMP | INDIRECT_JUMP | ANY_CALL | RETURN)
#define ANY_BRANCH	(NOT_TAKEN | NEAR_TAKEN | FAR_BRANCH)

/* One slot of each cycle retires; the cycle's branch, if any, takes the blame for the rest. */
enum unit {
	OCCURRENCES,
	CYCLES,
	INSTRUCTIONS,
	SLOTS,
	SLOTS_LOST_TO_TRAITS,
	OTHER_LOST_SLOTS,
};

/* What a record tells of the access that triggered it. */
enum detail {
	NO_DETAIL,
	ADDRESS,
	STORE_STATUS,
	LOAD_LATENCY,
	STORE_LATENCY,
};

/* @counters, @precise and @pdist are masks of counters. A table ends with no counters. */
struct event {
	u16		code;
	enum unit	unit;
	u32		traits;
	u64		counters;
	u64		precise;
	u64		pdist;
	enum detail	detail;
};

#define EVENT_INSTRUCTIONS	0x00c0
#define EVENT_PREC_DIST		0x01c0
#define EVENT_LOADS_AUX		0x8203

enum level { L1, L2, L3, SNOOP_CLEAN, SNOOP_MODIFIED, DRAM, LEVELS };

/* The encoding of a record's data source. */
struct source_format {
	u8	level[LEVELS];
	u8	stlb_miss;
	u8	locked;
	u8	data_blocked;
	u8	address_blocked;
};

struct pmu_profile {
	unsigned int			model;
	unsigned int			version;
	unsigned int			arch_events;
	u32				absent_arch_events;
	u64				counters;
	u64				pdist_counters;
	u64				capabilities;
	unsigned int			slots_per_cycle;
	unsigned int			metrics;
	unsigned int			min_load_latency;
	const struct event		*events;
	const struct source_format	*source;
	bool				split_latency;
	bool				blocks_need_aux_event;
	bool				atom;
	bool				skylake_errata;
};

#endif
