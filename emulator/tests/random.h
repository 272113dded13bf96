/* SPDX-License-Identifier: GPL-2.0 */
/* Random writes to the PMU's MSRs, seeded with srand48(). */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdlib.h>

#include "../model/pmu.h"
#include "intel.h"

struct msr_write {
	u32	msr;
	u64	value;
};

static inline u64 below(u64 limit)
{
	return ((u64)mrand48() << 32 ^ (u32)mrand48()) % limit;
}

#define ONE_OF(...) ({ const u64 choices[] = { __VA_ARGS__ }; choices[below(COUNT_OF(choices))]; })

static inline u64 noise(void)
{
	return ONE_OF(0, ~0ULL, below(~0ULL), BIT(below(64)), below(BIT(below(63) + 1)));
}

static inline u64 random_select(void)
{
	return ONE_OF(CORE_CYCLES, INST_RETIRED, PREC_DIST, BRANCHES, MISPREDICTS, LOADS, STORES,
		      LOAD_LATENCY, STORE_SAMPLE, LOADS_AUX, LLC_MISSES, 0x05d0, 0x06d0, 0x01a4,
		      0x02a4, 0x0073, 0x20cc, 0x04c4) |
	       ONE_OF(0, 0, 0, INV | CMASK(16), CMASK(below(9)) | below(2) * INV, EDGE) |
	       ONE_OF(USR, OS, USR | OS) | ONE_OF(0, INT) | ONE_OF(0, ADAPTIVE) | EN;
}

/* Mostly values that some CPU takes, or the PMU would never get going. */
static inline struct msr_write random_write(void)
{
	u64 counters = ONE_OF(0x70000000f, 0x7000000ff);
	u64 bit = ONE_OF(below(4), below(8), FIXED(below(7))), any = below(~0ULL);
	const u64 choices[][2] = {
		{ COUNTER(bit), MINUS(1 + below(300)) },
		{ COUNTER(bit), MINUS(1 + below(30)) },
		{ PMC(below(8)), -below(300) },
		{ EVENTSEL(below(4)), random_select() },
		{ EVENTSEL(below(8)), random_select() },
		{ FIXED_CTR_CTRL, any & ONE_OF(0xfff, 0x11110000ffff, 0xfff0fff) },
		{ GLOBAL_CTRL, ONE_OF(counters, any & counters, 0x7 | BITS(35, 32) | METRICS) },
		{ STATUS_RESET, (any & counters) | CTR_FRZ | LBR_FRZ | DS_BUFFER },
		{ STATUS_SET, BIT(bit) },
		{ DEBUGCTL, any & (LBR_ON | FREEZE_LBRS | FREEZE_COUNTERS) },
		{ PEBS_ENABLE, ONE_OF(counters, any & counters) },
		{ PEBS_DATA_CFG, any & 0xff00000f },
		{ ONE_OF(DS_AREA, PEBS_BASE), noise() },
		{ PEBS_INDEX, any & ONE_OF(0xff1000000f0, BITS(26, 4) | BITS(32, 31)) },
		{ ARCH_PEBS(bit), (any & 0x6002033800000000) | ARCH_ENABLE | (u32)-below(300) },
		{ LATENCY_THRESHOLD, below(100) },
		{ PERF_METRICS, (u32)any },
		{ ONE_OF(LBR_SELECT, LBR_TOS), below(ONE_OF(32, 0x400)) },
		{ ARCH_LBR_CTL, any & 0x7f000f },
		{ ARCH_LBR_DEPTH, 8 * below(5) },
		{ ONE_OF(LBR_FROM(0), LBR_INFO(0), ARCH_LBR_TO(0), V6_GP(0)) + below(33), noise() },
		{ ONE_OF(GLOBAL_STATUS, GLOBAL_INUSE, PERF_CAPABILITIES, LER_FROM), noise() },
	};
	const u64 *choice = choices[below(COUNT_OF(choices))];

	return (struct msr_write) { choice[0], below(16) ? choice[1] : noise() };
}

#endif
