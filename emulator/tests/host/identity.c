// SPDX-License-Identifier: GPL-2.0
/* CPUID and the capability MSRs, against dumps of real machines. */
#include "host.h"

static u32 cpuid(struct cpu *cpu, u32 leaf, u32 subleaf, enum pmu_cpuid_register reg)
{
	u32 regs[PMU_CPUID_REGISTERS] = {};

	pmu_cpuid(cpu->pmu, leaf, subleaf, regs);
	return regs[reg];
}

TEST(leaf_0xa_matches_the_dumps, DS_PEBS)
{
	bool skylake = cpu->generation == SKL;

	EXPECT_EQ(cpuid(cpu, 0xa, 0, PMU_EAX), skylake ? 0x07300404 : 0x08300805);
	EXPECT_EQ(cpuid(cpu, 0xa, 0, PMU_EBX), 0);
	EXPECT_EQ(cpuid(cpu, 0xa, 0, PMU_ECX), skylake ? 0 : 0xf);
	EXPECT_EQ(cpuid(cpu, 0xa, 0, PMU_EDX), skylake ? 0x603 : 0x8604);
}

TEST(leaf_1_gains_the_debug_store_and_keeps_the_rest, ALL)
{
	u32 regs[PMU_CPUID_REGISTERS] = { 1, 1, 1, 1 };

	pmu_cpuid(cpu->pmu, 1, 0, regs);
	EXPECT_EQ(regs[PMU_EAX], 1);
	EXPECT_EQ(regs[PMU_ECX], 1 | BIT(2) | BIT(4) | BIT(15));
	EXPECT_EQ(regs[PMU_EDX], 1 | BIT(21));
}

TEST(architectural_lbrs_are_enumerated_where_they_exist, ALL)
{
	bool arch = cpu->generation & (SPR | CWF);

	EXPECT_EQ(pmu_has_arch_lbr(cpu->pmu), arch);
	EXPECT_EQ(cpuid(cpu, 7, 0, PMU_EDX), arch * BIT(19));
	EXPECT_EQ(cpuid(cpu, 0x1c, 0, PMU_EAX), arch * 0x4000000b);
	EXPECT_EQ(cpuid(cpu, 0x1c, 0, PMU_EBX), arch * 7);
	EXPECT_EQ(cpuid(cpu, 0x1c, 0, PMU_ECX), arch * 7);
}

TEST(leaf_0x23_is_shaped_like_panther_lakes, CWF)
{
	EXPECT_EQ(cpuid(cpu, 7, 1, PMU_EAX), BIT(8));
	EXPECT_EQ(cpuid(cpu, 0x23, 0, PMU_EAX), 0x3b);
	EXPECT_EQ(cpuid(cpu, 0x23, 1, PMU_EAX), 0xff);
	EXPECT_EQ(cpuid(cpu, 0x23, 1, PMU_EBX), 0x77);
	/* Less the metrics and the YMM registers */
	EXPECT_EQ(cpuid(cpu, 0x23, 4, PMU_EBX), 0x60060378 & ~(BIT(6) | BIT(18)));
	EXPECT_EQ(cpuid(cpu, 0x23, 5, PMU_EBX), 3);
	EXPECT_EQ(cpuid(cpu, 0x23, 5, PMU_EDX), 1);
}

TEST(capabilities_are_as_documented_and_read_only, DS_PEBS)
{
	static const u64 expected[] = { [SKL] = 0x33c5, [ICX] = 0xf4c5, [SPR] = 0xf4ff };

	EXPECT_EQ(rdmsr(cpu, PERF_CAPABILITIES), expected[cpu->generation]);
	EXPECT(!writes(cpu, PERF_CAPABILITIES, expected[cpu->generation]));
}

TEST(misc_enable_shows_a_pmu_without_bts, ALL)
{
	EXPECT_EQ(pmu_misc_enable(cpu->pmu, 1 | BIT(12)),
		  1 | BIT(7) | BIT(11) | (cpu->generation == CWF ? BIT(12) : 0));
}

TEST(an_unknown_model_has_no_profile, SKL)
{
	EXPECT(!pmu_find_profile(0x3c));
}
