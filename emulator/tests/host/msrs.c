// SPDX-License-Identifier: GPL-2.0
/* Which MSRs exist, and which of their bits raise #GP. */
#include "host.h"

static u64 accepted_bits(struct cpu *cpu, u32 msr)
{
	u64 accepted = 0;

	for (int bit = 0; bit < 64; bit++)
		accepted |= writes(cpu, msr, BIT(bit)) * BIT(bit);
	wrmsr(cpu, msr, 0);
	return accepted;
}

TEST(reserved_bits_fault_as_on_an_i7_6700k, SKL)
{
	u64 counters = BITS(3, 0) | BITS(34, 32);

	EXPECT_EQ(accepted_bits(cpu, EVENTSEL(0)), BITS(32, 0) & ~BIT(19));
	EXPECT_EQ(accepted_bits(cpu, EVENTSEL(2)), BITS(33, 0) & ~BIT(19));
	EXPECT_EQ(accepted_bits(cpu, FULL_PMC(3)), BITS(47, 0));
	EXPECT_EQ(accepted_bits(cpu, FIXED_CTR(2)), BITS(47, 0));
	EXPECT_EQ(accepted_bits(cpu, FIXED_CTR_CTRL), BITS(11, 0));
	EXPECT_EQ(accepted_bits(cpu, GLOBAL_CTRL), counters);
	EXPECT_EQ(accepted_bits(cpu, STATUS_SET), counters | BIT(55) | BITS(63, 58));
	EXPECT_EQ(accepted_bits(cpu, STATUS_RESET), counters | BIT(55) | BITS(63, 58));
	EXPECT_EQ(accepted_bits(cpu, PEBS_ENABLE), BITS(3, 0) | BITS(35, 32));
	EXPECT_EQ(accepted_bits(cpu, LATENCY_THRESHOLD), ~0ULL);
	EXPECT_EQ(accepted_bits(cpu, DEBUGCTL), BITS(1, 0) | BITS(15, 6));
	EXPECT_EQ(accepted_bits(cpu, LBR_SELECT), BITS(9, 0));
	EXPECT_EQ(accepted_bits(cpu, LBR_TOS), BITS(4, 0));
	EXPECT_EQ(accepted_bits(cpu, LBR_INFO(31)), ~BITS(60, 16));
	EXPECT_EQ(accepted_bits(cpu, LBR_FROM(0)), BITS(46, 0));
	EXPECT_EQ(accepted_bits(cpu, LBR_TO(31)), BITS(46, 0));
	EXPECT_EQ(accepted_bits(cpu, DS_AREA), BITS(46, 0));
}

TEST(adaptive_pebs_adds_its_bits, ICX | SPR)
{
	u64 counters = BITS(7, 0) | BITS(35, 32);

	EXPECT_EQ(accepted_bits(cpu, EVENTSEL(7)), (BITS(32, 0) & ~BIT(19)) | ADAPTIVE);
	EXPECT_EQ(accepted_bits(cpu, FIXED_CTR_CTRL),
		  BITS(15, 0) | BIT(32) | BIT(36) | BIT(40) | BIT(44));
	EXPECT_EQ(accepted_bits(cpu, GLOBAL_CTRL), counters | METRICS);
	EXPECT_EQ(accepted_bits(cpu, PEBS_ENABLE), counters);
	EXPECT_EQ(accepted_bits(cpu, PEBS_DATA_CFG), BITS(3, 0) | BITS(31, 24));
}

TEST(architectural_registers_take_their_fields, CWF)
{
	EXPECT_EQ(accepted_bits(cpu, GLOBAL_CTRL), BITS(7, 0) | BITS(34, 32) | BITS(38, 36));
	EXPECT_EQ(accepted_bits(cpu, PEBS_INDEX), BITS(26, 4) | BITS(32, 31) | BITS(58, 36));
	EXPECT_EQ(accepted_bits(cpu, ARCH_LBR_CTL), BITS(3, 0) | BITS(22, 16));
}

TEST(absent_msrs_fault, ALL)
{
	static const struct {
		u32		msr;
		unsigned int	present;
	} msrs[] = {
		{ PMC(3), ALL },		{ PMC(4), ALL & ~SKL },
		{ EVENTSEL(7), ALL & ~SKL },	{ FULL_PMC(4), ALL & ~SKL },
		{ FIXED_CTR(3), ICX | SPR },	{ FIXED_CTR(4), CWF },
		{ PERF_METRICS, ICX | SPR },	{ PEBS_ENABLE, DS_PEBS },
		{ PEBS_DATA_CFG, ICX | SPR },	{ PEBS_BASE, CWF },
		{ PEBS_INDEX, CWF },		{ V6_GP(0), CWF },
		{ V6_FIXED(3), 0 },		{ V6_FIXED(0) + V6_PEBS, CWF },
		{ LBR_SELECT, SKL | ICX },	{ LBR_TOS, SKL | ICX },
		{ LBR_FROM(0), SKL | ICX },	{ LBR_INFO(31), SKL | ICX },
		{ LER_INFO, SPR | CWF },
		{ ARCH_LBR_CTL, SPR | CWF },	{ ARCH_LBR_TO(31), SPR | CWF },
	};

	for (size_t i = 0; i < COUNT_OF(msrs); i++) {
		enum pmu_msr_result result;
		u64 value;

		result = msrs[i].present & cpu->generation ? PMU_MSR_DONE : PMU_MSR_FAULT;
		EXPECT_EQ(pmu_read_msr(cpu->pmu, msrs[i].msr, &value), result);
		EXPECT_EQ(pmu_write_msr(cpu->pmu, msrs[i].msr, 0), result);
	}
}

TEST(other_msrs_are_left_to_the_host_and_cost_nothing, ALL)
{
	u32 efer = 0xc0000080, tsc = 0x10;
	u64 value;

	EXPECT_EQ(pmu_read_msr(cpu->pmu, efer, &value), PMU_MSR_NOT_OURS);
	EXPECT_EQ(pmu_write_msr(cpu->pmu, tsc, 0), PMU_MSR_NOT_OURS);
	EXPECT_EQ(cost(cpu, PMU_COST_MSR_ACCESSES), 0);
	wrmsr(cpu, GLOBAL_CTRL, rdmsr(cpu, GLOBAL_CTRL));
	EXPECT_EQ(cost(cpu, PMU_COST_MSR_ACCESSES), 2);
}

TEST(a_faulting_write_changes_nothing, ALL)
{
	wrmsr(cpu, EVENTSEL(0), CORE_CYCLES);
	EXPECT(!writes(cpu, EVENTSEL(0), INST_RETIRED | BIT(63)));
	EXPECT_EQ(rdmsr(cpu, EVENTSEL(0)), CORE_CYCLES);
}

TEST(a_legacy_counter_write_sign_extends_eax, ALL)
{
	wrmsr(cpu, PMC(1), 0x1234567880000000);
	EXPECT_EQ(rdmsr(cpu, PMC(1)), 0xffff80000000);
	wrmsr(cpu, PMC(1), 0xffffffff7fffffff);
	EXPECT_EQ(counter(cpu, 1), 0x7fffffff);
}

TEST(version_6_aliases_reach_the_same_registers, CWF)
{
	wrmsr(cpu, V6_GP(5), 7);
	wrmsr(cpu, V6_GP(5) + V6_EVENTSEL, LOADS);
	wrmsr(cpu, V6_FIXED(2), 9);
	EXPECT_EQ(counter(cpu, 5), 7);
	EXPECT_EQ(rdmsr(cpu, EVENTSEL(5)), LOADS);
	EXPECT_EQ(counter(cpu, FIXED(2)), 9);
}

TEST(the_latency_threshold_drops_its_high_bits, ALL)
{
	wrmsr(cpu, LATENCY_THRESHOLD, ~0ULL);
	EXPECT_EQ(rdmsr(cpu, LATENCY_THRESHOLD), 0xffff);
}

TEST(status_changes_only_through_set_and_reset, ALL)
{
	EXPECT(!writes(cpu, GLOBAL_STATUS, 0));
	wrmsr(cpu, STATUS_SET, BIT(0) | BIT(FIXED(1)));
	wrmsr(cpu, STATUS_RESET, BIT(0));
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(FIXED(1)));
}

TEST(in_use_lists_programmed_counters, ALL)
{
	start(cpu, 2, CORE_CYCLES, 0);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_INUSE), BIT(2));
	start(cpu, FIXED(1), INT, 0);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_INUSE), BIT(2) | BIT(FIXED(1)) | BIT(63));
}

TEST(reset_leaves_only_the_general_bits_of_global_ctrl, ALL)
{
	start(cpu, FIXED(0), 0, 5);
	pmu_reset(cpu->pmu);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_CTRL), cpu->generation == SKL ? 0xf : 0xff);
	EXPECT_EQ(rdmsr(cpu, FIXED_CTR_CTRL), 0);
	EXPECT_EQ(counter(cpu, FIXED(0)), 0);
}

TEST(rdpmc_reads_the_counters_that_exist, ALL)
{
	u64 value;

	wrmsr(cpu, FULL_PMC(3), MINUS(1));
	wrmsr(cpu, FIXED_CTR(2), 42);
	EXPECT(pmu_rdpmc(cpu->pmu, 3, &value) && value == MINUS(1));
	EXPECT(pmu_rdpmc(cpu->pmu, 0x40000002, &value) && value == 42);
	EXPECT_EQ(pmu_rdpmc(cpu->pmu, 4, &value), cpu->generation != SKL);
	EXPECT_EQ(pmu_rdpmc(cpu->pmu, 0x20000000, &value), !!(cpu->generation & (ICX | SPR)));
	EXPECT(!pmu_rdpmc(cpu->pmu, 8, &value));
	EXPECT(!pmu_rdpmc(cpu->pmu, 32, &value));
	EXPECT(!pmu_rdpmc(cpu->pmu, 0x40000007, &value));
	EXPECT(!pmu_rdpmc(cpu->pmu, 0x20000001, &value));
	EXPECT(!pmu_rdpmc(cpu->pmu, 0x10000000, &value));
}
