/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's numbers, kept apart from the model's own so that a slip in either shows. */
#ifndef TESTS_INTEL_H
#define TESTS_INTEL_H

#define BIT(n)			(1ULL << (n))
#define BITS(high, low)		((~0ULL >> (63 - (high))) & (~0ULL << (low)))
#define COUNT_OF(array)		(sizeof(array) / sizeof(*(array)))

#define PMC(n)			(0xc1 + (n))
#define EVENTSEL(n)		(0x186 + (n))
#define LBR_SELECT		0x1c8
#define LBR_TOS			0x1c9
#define DEBUGCTL		0x1d9
#define LER_FROM		0x1dd
#define LER_INFO		0x1e0
#define FIXED_CTR(n)		(0x309 + (n))
#define PERF_METRICS		0x329
#define PERF_CAPABILITIES	0x345
#define FIXED_CTR_CTRL		0x38d
#define GLOBAL_STATUS		0x38e
#define GLOBAL_CTRL		0x38f
#define STATUS_RESET		0x390
#define STATUS_SET		0x391
#define GLOBAL_INUSE		0x392
#define PEBS_ENABLE		0x3f1
#define PEBS_DATA_CFG		0x3f2
#define PEBS_BASE		0x3f4
#define PEBS_INDEX		0x3f5
#define LATENCY_THRESHOLD	0x3f6
#define FULL_PMC(n)		(0x4c1 + (n))
#define DS_AREA			0x600
#define LBR_FROM(n)		(0x680 + (n))
#define LBR_TO(n)		(0x6c0 + (n))
#define LBR_INFO(n)		(0xdc0 + (n))
#define ARCH_LBR_INFO(n)	(0x1200 + (n))
#define ARCH_LBR_CTL		0x14ce
#define ARCH_LBR_DEPTH		0x14cf
#define ARCH_LBR_FROM(n)	(0x1500 + (n))
#define ARCH_LBR_TO(n)		(0x1600 + (n))
#define V6_GP(n)		(0x1900 + 4 * (n))
#define V6_FIXED(n)		(0x1980 + 4 * (n))
#define V6_EVENTSEL		1
#define V6_PEBS			3

/* Event select */
#define USR			BIT(16)
#define OS			BIT(17)
#define EDGE			BIT(18)
#define INT			BIT(20)
#define EN			BIT(22)
#define INV			BIT(23)
#define CMASK(n)		((unsigned long long)(n) << 24)
#define ADAPTIVE		BIT(34)

#define CORE_CYCLES		0x003c
#define INST_RETIRED		0x00c0
#define PREC_DIST		0x01c0
#define BRANCHES		0x00c4
#define MISPREDICTS		0x00c5
#define LOADS			0x81d0
#define STORES			0x82d0
#define LOAD_LATENCY		0x01cd
#define STORE_SAMPLE		0x02cd
#define LOADS_AUX		0x8203
#define LLC_REFERENCES		0x4f2e
#define LLC_MISSES		0x412e

/* Bits of GLOBAL_CTRL and GLOBAL_STATUS, and the MSRs of the counter with such a bit */
#define FIXED(n)		(32 + (n))
#define COUNTER(bit)		((bit) < 32 ? FULL_PMC(bit) : FIXED_CTR((bit) - 32))
#define ARCH_PEBS(bit)		(((bit) < 32 ? V6_GP(bit) : V6_FIXED((bit) - 32)) + V6_PEBS)
#define METRICS			BIT(48)
#define ARCH_PEBS_THRESHOLD	BIT(54)
#define LBR_FRZ			BIT(58)
#define CTR_FRZ			BIT(59)
#define DS_BUFFER		BIT(62)

/* DEBUGCTL */
#define LBR_ON			BIT(0)
#define FREEZE_LBRS		BIT(11)
#define FREEZE_COUNTERS		BIT(12)

#define DS_BASE			0x20
#define DS_INDEX		0x28
#define DS_MAXIMUM		0x30
#define DS_THRESHOLD		0x38
#define DS_RESET(bit)		((bit) < 32 ? 0x40 + 8 * (bit) : 0x80 + 8 * ((bit) - 32))

/* PEBS_DATA_CFG */
#define GROUP_MEMORY		BIT(0)
#define GROUP_GPRS		BIT(1)
#define GROUP_XMMS		BIT(2)
#define GROUP_LBRS(entries)	(BIT(3) | ((entries) - 1ULL) << 24)

/* Architectural PEBS, from Linux's msr-index.h */
#define ARCH_INDEX_FULL		BIT(31)
#define ARCH_INDEX_ENABLE	BIT(32)
#define ARCH_CONTINUED		BIT(31)
#define ARCH_IN_SNAPSHOTS	BIT(35)
#define ARCH_SNAPSHOT_GP	BIT(36)
#define ARCH_SNAPSHOT_FIXED	BIT(37)
#define ARCH_LBRS		BITS(41, 40)
#define ARCH_XMMS		BIT(49)
#define ARCH_GPRS		BIT(61)
#define ARCH_MEMORY		BIT(62)
#define ARCH_ENABLE		BIT(63)

#define MINUS(n)		(BIT(48) - (n))

#endif
