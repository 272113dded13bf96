// SPDX-License-Identifier: GPL-2.0
/* The modelled CPUs. Event codes are the umask, then the event, as in Intel's event lists. */
#include "model.h"

#define GP(n)		BIT_ULL(n)
#define GP0_3		GENMASK_ULL(3, 0)
#define GP0_7		GENMASK_ULL(7, 0)
#define GP1_7		GENMASK_ULL(7, 1)
#define GP0_1		GENMASK_ULL(1, 0)
#define FIXED(n)	BIT_ULL(FIXED0 + (n))
#define FIXED0_2	(FIXED(0) | FIXED(1) | FIXED(2))
#define FIXED4_6	(FIXED(4) | FIXED(5) | FIXED(6))

/* Columns: code, unit, traits, counters, precise on, PDist on, detail. */
static const struct event skylake_events[] = {
	{ 0,      INSTRUCTIONS, 0,		FIXED(0) },
	{ 0,      CYCLES, 0,			FIXED(1) | FIXED(2) },
	{ 0x003c, CYCLES, 0,			GP0_3 },
	{ 0x013c, CYCLES, 0,			GP0_3 },
	{ 0x00c0, INSTRUCTIONS, 0,		GP0_3 },
	{ 0x01c0, INSTRUCTIONS, 0,		GP0_3, GP(1) },
	{ 0x010e, CYCLES, 0,			GP0_3 },
	{ 0x02c2, CYCLES, 0,			GP0_3 },
	{ 0x00c4, OCCURRENCES, ANY_BRANCH,	GP0_3 },
	{ 0x04c4, OCCURRENCES, ANY_BRANCH,	GP0_3, GP0_3 },
	{ 0x01c4, OCCURRENCES, CONDITIONAL,	GP0_3, GP0_3 },
	{ 0x02c4, OCCURRENCES, ANY_CALL,	GP0_3, GP0_3 },
	{ 0x08c4, OCCURRENCES, RETURN,		GP0_3, GP0_3 },
	{ 0x10c4, OCCURRENCES, NOT_TAKEN,	GP0_3 },
	{ 0x20c4, OCCURRENCES, NEAR_TAKEN,	GP0_3, GP0_3 },
	{ 0x40c4, OCCURRENCES, FAR_BRANCH,	GP0_3, GP0_3 },
	{ 0x00c5, OCCURRENCES, MISPREDICTED,	GP0_3 },
	{ 0x04c5, OCCURRENCES, MISPREDICTED,	GP0_3, GP0_3 },
	{ 0x20cc, OCCURRENCES, LBR_INSERT,	GP0_3 },
	{ 0x81d0, OCCURRENCES, LOAD,		GP0_3, GP0_3, 0, ADDRESS },
	{ 0x82d0, OCCURRENCES, STORE,		GP0_3, GP0_3, 0, STORE_STATUS },
	{ 0x11d0, OCCURRENCES, LOAD_STLB_MISS,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x12d0, OCCURRENCES, STORE_STLB_MISS,	GP0_3, GP0_3, 0, STORE_STATUS },
	{ 0x21d0, OCCURRENCES, LOAD_LOCKED,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x01d1, OCCURRENCES, LOAD_L1,		GP0_3, GP0_3, 0, ADDRESS },
	{ 0x02d1, OCCURRENCES, LOAD_L2,		GP0_3, GP0_3, 0, ADDRESS },
	{ 0x04d1, OCCURRENCES, LOAD_L3_HIT,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x08d1, OCCURRENCES, LOAD_L1_MISS,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x10d1, OCCURRENCES, LOAD_L2_MISS,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x20d1, OCCURRENCES, LOAD_DRAM,	GP0_3, GP0_3, 0, ADDRESS },
	{ 0x01cd, OCCURRENCES, LOAD_SLOW,	GP0_3, GP0_3, 0, LOAD_LATENCY },
	{ 0x0151, OCCURRENCES, L1_FILL,		GP0_3 },
	{ 0x4f2e, OCCURRENCES, LLC_REFERENCE,	GP0_3 },
	{ 0x412e, OCCURRENCES, LLC_MISS,	GP0_3 },
	{}
};

/* What Ice Lake and Sapphire Rapids share. Only the latter has PDist counters. */
#define COVE_EVENTS									\
	{ 0,      INSTRUCTIONS, 0,		FIXED(0), FIXED(0), FIXED(0) },		\
	{ 0,      CYCLES, 0,			FIXED(1) | FIXED(2) },			\
	{ 0,      SLOTS, 0,			FIXED(3) },				\
	{ 0x003c, CYCLES, 0,			GP0_7 },				\
	{ 0x013c, CYCLES, 0,			GP0_7 },				\
	{ 0x01a4, SLOTS, 0,			GP0_7 },				\
	{ 0x02a4, OTHER_LOST_SLOTS, MISPREDICTED | PREDICTED_TAKEN, GP0_7 },		\
	{ 0x02c2, CYCLES, 0,			GP0_7 },				\
	{ 0x00c4, OCCURRENCES, ANY_BRANCH,	GP0_7, GP0_7, GP(0) },			\
	{ 0x01c4, OCCURRENCES, TAKEN_CONDITIONAL, GP0_7, GP0_7, GP(0) },		\
	{ 0x10c4, OCCURRENCES, NOT_TAKEN,	GP0_7, GP0_7, GP(0) },			\
	{ 0x11c4, OCCURRENCES, CONDITIONAL,	GP0_7, GP0_7, GP(0) },			\
	{ 0x02c4, OCCURRENCES, ANY_CALL,	GP0_7, GP0_7, GP(0) },			\
	{ 0x08c4, OCCURRENCES, RETURN,		GP0_7, GP0_7, GP(0) },			\
	{ 0x20c4, OCCURRENCES, NEAR_TAKEN,	GP0_7, GP0_7, GP(0) },			\
	{ 0x40c4, OCCURRENCES, FAR_BRANCH,	GP0_7, GP0_7, GP(0) },			\
	{ 0x00c5, OCCURRENCES, MISPREDICTED,	GP0_7, GP0_7, GP(0) },			\
	{ 0x20cc, OCCURRENCES, LBR_INSERT,	GP0_7 },				\
	{ 0x81d0, OCCURRENCES, LOAD,		GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x82d0, OCCURRENCES, STORE,		GP0_3, GP0_3, GP(0), STORE_STATUS },	\
	{ 0x11d0, OCCURRENCES, LOAD_STLB_MISS,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x12d0, OCCURRENCES, STORE_STLB_MISS,	GP0_3, GP0_3, GP(0), STORE_STATUS },	\
	{ 0x21d0, OCCURRENCES, LOAD_LOCKED,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x01d1, OCCURRENCES, LOAD_L1,		GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x02d1, OCCURRENCES, LOAD_L2,		GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x04d1, OCCURRENCES, LOAD_L3_HIT,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x08d1, OCCURRENCES, LOAD_L1_MISS,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x10d1, OCCURRENCES, LOAD_L2_MISS,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x20d1, OCCURRENCES, LOAD_DRAM,	GP0_3, GP0_3, GP(0), ADDRESS },		\
	{ 0x0151, OCCURRENCES, L1_FILL,		GP0_3 },				\
	{ 0x4f2e, OCCURRENCES, LLC_REFERENCE,	GP0_7 },				\
	{ 0x412e, OCCURRENCES, LLC_MISS,	GP0_7 }

static const struct event icelake_events[] = {
	COVE_EVENTS,
	{ 0x00c0, INSTRUCTIONS, 0,		GP0_7, GP0_7 },
	{ 0x010e, CYCLES, 0,			GP0_7 },
	{ 0x01cd, OCCURRENCES, LOAD_SLOW,	GP0_7, GP0_7, 0, LOAD_LATENCY },
	{}
};

static const struct event sapphirerapids_events[] = {
	COVE_EVENTS,
	{ 0x00c0, INSTRUCTIONS, 0,		GP0_7, GP1_7 },
	{ 0x01ae, CYCLES, 0,			GP0_7 },
	{ 0x01cd, OCCURRENCES, LOAD_SLOW,	GP1_7, GP1_7, 0, LOAD_LATENCY },
	{ 0x02cd, OCCURRENCES, STORE,		GP(0), GP(0), GP(0), STORE_LATENCY },
	{ EVENT_LOADS_AUX, OCCURRENCES, 0,	GP0_3 },
	{}
};

static const struct event clearwaterforest_events[] = {
	{ 0,      INSTRUCTIONS, 0,		FIXED(0), FIXED(0), FIXED(0) },
	{ 0,      CYCLES, 0,			FIXED(1) | FIXED(2) | FIXED(6) },
	{ 0,      SLOTS_LOST_TO_TRAITS, MISPREDICTED, FIXED(4) },
	{ 0,      SLOTS_LOST_TO_TRAITS, PREDICTED_TAKEN, FIXED(5) },
	{ 0x003c, CYCLES, 0,			GP0_7 },
	{ 0x013c, CYCLES, 0,			GP0_7 },
	{ 0x00c0, INSTRUCTIONS, 0,		GP0_7, GP0_7, GP0_1 },
	{ 0x0073, SLOTS_LOST_TO_TRAITS, MISPREDICTED, GP0_7 },
	{ 0x019c, SLOTS_LOST_TO_TRAITS, PREDICTED_TAKEN, GP0_7 },
	{ 0x02a4, OTHER_LOST_SLOTS, MISPREDICTED | PREDICTED_TAKEN, GP0_7 },
	{ 0x02c2, CYCLES, 0,			GP0_7 },
	{ 0x00c4, OCCURRENCES, ANY_BRANCH,	GP0_7, GP0_7, GP0_1 },
	{ 0x03c4, OCCURRENCES, TAKEN_CONDITIONAL, GP0_7, GP0_7, GP0_1 },
	{ 0x04c4, OCCURRENCES, NOT_TAKEN,	GP0_7, GP0_7, GP0_1 },
	{ 0x07c4, OCCURRENCES, CONDITIONAL,	GP0_7, GP0_7, GP0_1 },
	{ 0x08c4, OCCURRENCES, RETURN,		GP0_7, GP0_7, GP0_1 },
	{ 0x30c4, OCCURRENCES, ANY_CALL,	GP0_7, GP0_7, GP0_1 },
	{ 0xfbc4, OCCURRENCES, NEAR_TAKEN,	GP0_7, GP0_7, GP0_1 },
	{ 0x00c5, OCCURRENCES, MISPREDICTED,	GP0_7, GP0_7, GP0_1 },
	{ 0x01e4, OCCURRENCES, LBR_INSERT,	GP0_7 },
	{ 0x81d0, OCCURRENCES, LOAD,		GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x82d0, OCCURRENCES, STORE,		GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x11d0, OCCURRENCES, LOAD_STLB_MISS,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x12d0, OCCURRENCES, STORE_STLB_MISS,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x21d0, OCCURRENCES, LOAD_LOCKED,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x05d0, OCCURRENCES, LOAD_SLOW,	GP0_7, GP0_7, 0, LOAD_LATENCY },
	{ 0x06d0, OCCURRENCES, STORE,		GP0_7, GP0_7, GP0_1, STORE_LATENCY },
	{ 0x01d1, OCCURRENCES, LOAD_L1,		GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x02d1, OCCURRENCES, LOAD_L2,		GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x1cd1, OCCURRENCES, LOAD_L3_HIT,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x40d1, OCCURRENCES, LOAD_L1_MISS,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x80d1, OCCURRENCES, LOAD_L2_MISS,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0xffd3, OCCURRENCES, LOAD_DRAM,	GP0_7, GP0_7, GP0_1, ADDRESS },
	{ 0x4f2e, OCCURRENCES, LLC_REFERENCE,	GP0_7 },
	{ 0x412e, OCCURRENCES, LLC_MISS,	GP0_7 },
	{}
};

static const struct source_format core_source = {
	.level			= { 0x1, 0x3, 0x4, 0x6, 0x7, 0xa },
	.stlb_miss		= BIT_ULL(4),
	.locked			= BIT_ULL(5),
	.data_blocked		= BIT_ULL(6),
	.address_blocked	= BIT_ULL(7),
};

static const struct source_format atom_source = {
	.level			= { 0x1, 0x3, 0x4, 0x6, 0x8, 0xa },
	.locked			= BIT_ULL(5),
	.stlb_miss		= BIT_ULL(6),
	.data_blocked		= BIT_ULL(7),
};

static const struct pmu_profile profiles[] = {
	{
		/* Skylake client */
		.model			= 0x5e,
		.version		= 4,
		.arch_events		= 7,
		.counters		= GP0_3 | FIXED0_2,
		.capabilities		= 0x33c5,
		.slots_per_cycle	= 4,
		.min_load_latency	= 3,
		.events			= skylake_events,
		.source			= &core_source,
		.skylake_errata		= true,
	}, {
		/* Ice Lake server */
		.model			= 0x6a,
		.version		= 5,
		.arch_events		= 8,
		.counters		= GP0_7 | FIXED0_2 | FIXED(3),
		.capabilities		= 0xf4c5,
		.slots_per_cycle	= 5,
		.metrics		= 4,
		.min_load_latency	= 1,
		.events			= icelake_events,
		.source			= &core_source,
	}, {
		/* Sapphire Rapids */
		.model			= 0x8f,
		.version		= 5,
		.arch_events		= 8,
		.counters		= GP0_7 | FIXED0_2 | FIXED(3),
		.pdist_counters		= GP(0) | FIXED(0),
		.capabilities		= 0xf4ff,
		.slots_per_cycle	= 6,
		.metrics		= 8,
		.min_load_latency	= 1,
		.events			= sapphirerapids_events,
		.source			= &core_source,
		.split_latency		= true,
		.blocks_need_aux_event	= true,
	}, {
		/* Clearwater Forest. Of the architectural events it lacks slots, number 7. */
		.model			= 0xdd,
		.version		= 6,
		.arch_events		= 13,
		.absent_arch_events	= BIT_ULL(7),
		.counters		= GP0_7 | FIXED0_2 | FIXED4_6,
		.pdist_counters		= GP0_1 | FIXED(0),
		.capabilities		= 0x7fff,
		.slots_per_cycle	= 8,
		.min_load_latency	= 1,
		.events			= clearwaterforest_events,
		.source			= &atom_source,
		.split_latency		= true,
		.atom			= true,
	},
};

const struct pmu_profile *pmu_find_profile(unsigned int model)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		if (profiles[i].model == model)
			return &profiles[i];
	}
	return NULL;
}
