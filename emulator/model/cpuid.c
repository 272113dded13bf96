// SPDX-License-Identifier: GPL-2.0
/* How software finds the PMU. */
#include "model.h"

#define LEAF_FEATURES			0x01
#define LEAF_EXTENDED_FEATURES		0x07
#define LEAF_PERFMON			0x0a
#define LEAF_ARCH_LBR			0x1c
#define LEAF_PERFMON_EXTENDED		0x23

#define FEATURES_ECX_DTES64		BIT_ULL(2)
#define FEATURES_ECX_DS_CPL		BIT_ULL(4)
#define FEATURES_ECX_PDCM		BIT_ULL(15)
#define FEATURES_EDX_DS			BIT_ULL(21)
#define EXTENDED0_EDX_ARCH_LBR		BIT_ULL(19)
#define EXTENDED1_EAX_PERFMON		BIT_ULL(8)

#define PERFMON_EAX_GP			GENMASK_ULL(15, 8)
#define PERFMON_EAX_WIDTH		GENMASK_ULL(23, 16)
#define PERFMON_EAX_EVENTS		GENMASK_ULL(31, 24)
#define PERFMON_EDX_WIDTH		GENMASK_ULL(12, 5)
#define PERFMON_EDX_NO_ANY_THREAD	BIT_ULL(15)
#define FIXED_BITMAP_VERSION		5

/* Depths 8, 16 and 32, and entries that deep sleep clears; all filters; all of INFO. */
#define ARCH_LBR_EAX			0x4000000b
#define ARCH_LBR_EBX			0x7
#define ARCH_LBR_ECX			0x7

enum subleaf { SUBLEAVES, COUNTERS, EVENTS = 3, PEBS_GROUPS, PEBS_COUNTERS };

static void answer(u32 *regs, u32 eax, u32 ebx, u32 ecx, u32 edx)
{
	regs[PMU_EAX] = eax;
	regs[PMU_EBX] = ebx;
	regs[PMU_ECX] = ecx;
	regs[PMU_EDX] = edx;
}

static void perfmon(const struct pmu_profile *profile, u32 *regs)
{
	bool bitmap = profile->version >= FIXED_BITMAP_VERSION;
	u32 gp = profile->counters, fixed = profile->counters >> FIXED0;

	answer(regs,
	       profile->version | field_prep(PERFMON_EAX_GP, __builtin_ctz(~gp)) |
	       field_prep(PERFMON_EAX_WIDTH, COUNTER_WIDTH) |
	       field_prep(PERFMON_EAX_EVENTS, profile->arch_events),
	       profile->absent_arch_events, bitmap ? fixed : 0,
	       __builtin_ctz(~fixed) | field_prep(PERFMON_EDX_WIDTH, COUNTER_WIDTH) |
	       bitmap * PERFMON_EDX_NO_ANY_THREAD);
}

static void perfmon_extended(const struct pmu_profile *profile, u32 subleaf, u32 *regs)
{
	u64 counters = profile->counters, pdist = profile->pdist_counters;

	switch (subleaf) {
	case SUBLEAVES:
		answer(regs, BIT_ULL(SUBLEAVES) | BIT_ULL(COUNTERS) | BIT_ULL(EVENTS) |
		       BIT_ULL(PEBS_GROUPS) | BIT_ULL(PEBS_COUNTERS), 0, 0, 0);
		break;
	case COUNTERS:
		answer(regs, counters, counters >> FIXED0, 0, 0);
		break;
	case EVENTS:
		answer(regs, (BIT_ULL(profile->arch_events) - 1) & ~profile->absent_arch_events,
		       0, 0, 0);
		break;
	case PEBS_GROUPS:
		answer(regs, 0, (ARCH_PEBS_GROUPS | ARCH_PEBS_IN_SNAPSHOTS) >> 32, 0, 0);
		break;
	case PEBS_COUNTERS:
		answer(regs, counters, pdist, counters >> FIXED0, pdist >> FIXED0);
		break;
	}
}

void pmu_cpuid(const struct pmu *pmu, u32 leaf, u32 subleaf, u32 regs[PMU_CPUID_REGISTERS])
{
	switch (leaf) {
	case LEAF_FEATURES:
		regs[PMU_ECX] |= FEATURES_ECX_DTES64 | FEATURES_ECX_DS_CPL | FEATURES_ECX_PDCM;
		regs[PMU_EDX] |= FEATURES_EDX_DS;
		break;
	case LEAF_EXTENDED_FEATURES:
		if (subleaf == 0 && has_arch_lbr(pmu))
			regs[PMU_EDX] |= EXTENDED0_EDX_ARCH_LBR;
		if (subleaf == 1 && has_arch_pebs(pmu))
			regs[PMU_EAX] |= EXTENDED1_EAX_PERFMON;
		break;
	case LEAF_PERFMON:
		perfmon(pmu->profile, regs);
		break;
	case LEAF_ARCH_LBR:
		if (has_arch_lbr(pmu))
			answer(regs, ARCH_LBR_EAX, ARCH_LBR_EBX, ARCH_LBR_ECX, 0);
		break;
	case LEAF_PERFMON_EXTENDED:
		if (has_arch_pebs(pmu))
			perfmon_extended(pmu->profile, subleaf, regs);
		break;
	}
}

/* Takes the host's IA32_MISC_ENABLE, and puts in the read-only bits of the PMU. */
u64 pmu_misc_enable(const struct pmu *pmu, u64 value)
{
	return (value & ~MISC_ENABLE_NO_DS_PEBS) | MISC_ENABLE_PMU | MISC_ENABLE_NO_BTS |
	       has_arch_pebs(pmu) * MISC_ENABLE_NO_DS_PEBS;
}
