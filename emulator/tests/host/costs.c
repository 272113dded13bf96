// SPDX-License-Identifier: GPL-2.0
/* The figures that the benchmark takes for a drain's length, and for reading the LBRs. */
#include "host.h"

#define PLAIN	2
#define PERIOD	9

static void take_records(struct cpu *cpu, u64 count)
{
	load_often(cpu, count * (PERIOD + 1));
	settle(cpu);
}

TEST(the_largest_batch_counts_from_an_empty_buffer, ALL)
{
	sample(cpu, PLAIN, LOADS, PERIOD);
	take_records(cpu, 5);
	set_buffer(cpu, RAM_SIZE - BUFFER_OFFSET, RAM_SIZE - BUFFER_OFFSET);
	take_records(cpu, 3);
	EXPECT_EQ(pmu_take_peak(cpu->pmu, PMU_PEAK_BATCH), 5);
	EXPECT_EQ(pmu_take_peak(cpu->pmu, PMU_PEAK_BATCH), 0);
	take_records(cpu, 1);
	EXPECT_EQ(pmu_take_peak(cpu->pmu, PMU_PEAK_BATCH), 4);
}

TEST(a_pause_lasts_from_the_first_clearing_of_global_ctrl, ALL)
{
	wrmsr(cpu, GLOBAL_CTRL, BIT(0));
	pmu_take_peak(cpu->pmu, PMU_PEAK_PAUSE);
	run(cpu, 1000);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	run(cpu, 30);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	run(cpu, 40);
	wrmsr(cpu, GLOBAL_CTRL, BIT(0));
	run(cpu, 1000);
	wrmsr(cpu, GLOBAL_CTRL, BIT(1));
	wrmsr(cpu, GLOBAL_CTRL, 0);
	run(cpu, 20);
	wrmsr(cpu, GLOBAL_CTRL, BIT(0));
	EXPECT_EQ(pmu_take_peak(cpu->pmu, PMU_PEAK_PAUSE), 70);
}

TEST(only_reads_of_the_stack_are_lbr_reads, ALL)
{
	bool arch = cpu->generation & (SPR | CWF);

	start_lbrs(cpu);
	rdmsr(cpu, arch ? ARCH_LBR_CTL : LBR_SELECT);
	wrmsr(cpu, arch ? ARCH_LBR_FROM(0) : LBR_FROM(0), 0);
	EXPECT_EQ(cost(cpu, PMU_COST_LBR_READS), 0);
	rdmsr(cpu, arch ? ARCH_LBR_FROM(1) : LBR_FROM(1));
	rdmsr(cpu, arch ? ARCH_LBR_TO(2) : LBR_TO(2));
	rdmsr(cpu, arch ? ARCH_LBR_INFO(31) : LBR_INFO(31));
	EXPECT_EQ(cost(cpu, PMU_COST_LBR_READS), 3);
}
