// SPDX-License-Identifier: GPL-2.0
/* Counting, overflow, interrupts and freezing. */
#include "host.h"

static void repeat_store(struct cpu *cpu, unsigned int passes)
{
	while (passes--)
		execute(cpu, (struct instruction) { PMU_STORE, DATA, .repeats = passes });
}

TEST(a_rep_instruction_retires_once, ALL)
{
	start(cpu, 0, INST_RETIRED, 0);
	start(cpu, 1, CORE_CYCLES, 0);
	start(cpu, 2, STORES, 0);
	for (int n = 0; n < 3; n++)
		start(cpu, FIXED(n), 0, 0);
	run(cpu, 10);
	repeat_store(cpu, 5);
	EXPECT_EQ(counter(cpu, 0), 11);
	EXPECT_EQ(counter(cpu, 1), 15);
	EXPECT_EQ(counter(cpu, 2), 5);
	EXPECT_EQ(counter(cpu, FIXED(0)), 11);
	EXPECT_EQ(counter(cpu, FIXED(1)), 15);
	EXPECT_EQ(counter(cpu, FIXED(2)), 15);
}

TEST(counting_needs_both_enables_and_no_freeze, ALL)
{
	start(cpu, 0, INST_RETIRED, 0);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	run(cpu, 1);
	wrmsr(cpu, EVENTSEL(0), INST_RETIRED | USR);
	wrmsr(cpu, GLOBAL_CTRL, 1);
	run(cpu, 2);
	wrmsr(cpu, STATUS_SET, CTR_FRZ);
	wrmsr(cpu, EVENTSEL(0), INST_RETIRED | USR | EN);
	run(cpu, 4);
	wrmsr(cpu, STATUS_RESET, CTR_FRZ);
	run(cpu, 8);
	EXPECT_EQ(counter(cpu, 0), 8);
}

TEST(counters_and_costs_follow_the_ring, ALL)
{
	start(cpu, 0, INST_RETIRED | USR, 0);
	start(cpu, 1, INST_RETIRED | OS, 0);
	start(cpu, FIXED(0), USR, 0);
	start(cpu, FIXED(1), OS, 0);
	run(cpu, 3);
	branch(cpu, PMU_INTERRUPT, KERNEL_TEXT);
	run(cpu, 10);
	repeat_store(cpu, 7);
	EXPECT_EQ(cost(cpu, PMU_COST_USER_INSTRUCTIONS), 3);
	EXPECT_EQ(cost(cpu, PMU_COST_KERNEL_INSTRUCTIONS), 11);
	EXPECT_EQ(cost(cpu, PMU_COST_REP_ITERATIONS), 6);
	EXPECT_EQ(counter(cpu, 0), 3);
	EXPECT_EQ(counter(cpu, 1), 11);
	EXPECT_EQ(counter(cpu, FIXED(0)), 3);
	EXPECT_EQ(counter(cpu, FIXED(1)), 17);
}

/* Each type runs a power of two times, so that a count names its types. */
static u64 count_branches(struct cpu *cpu, u64 select)
{
	start(cpu, 0, select, 0);
	for (int type = PMU_NOT_TAKEN; type <= PMU_FAR; type++) {
		for (u64 i = 0; i < BIT(type); i++)
			branch(cpu, type, USER_TEXT);
	}
	return counter(cpu, 0);
}

TEST(branch_events_select_their_types, DS_PEBS)
{
	EXPECT_EQ(count_branches(cpu, BRANCHES), BITS(PMU_FAR, PMU_NOT_TAKEN));
	EXPECT_EQ(count_branches(cpu, cpu->generation == SKL ? 0x01c4 : 0x11c4),
		  BIT(PMU_NOT_TAKEN) | BIT(PMU_CONDITIONAL));
	EXPECT_EQ(count_branches(cpu, 0x02c4), BIT(PMU_CALL) | BIT(PMU_INDIRECT_CALL));
	EXPECT_EQ(count_branches(cpu, 0x08c4), BIT(PMU_RETURN));
	EXPECT_EQ(count_branches(cpu, 0x20c4), BITS(PMU_RETURN, PMU_CONDITIONAL));
	EXPECT_EQ(count_branches(cpu, 0x40c4), BIT(PMU_FAR));
	EXPECT_EQ(count_branches(cpu, 0x20cc), 0);
	start_lbrs(cpu);
	EXPECT_EQ(count_branches(cpu, 0x20cc), BITS(PMU_FAR, PMU_CONDITIONAL));
}

TEST(every_enumerated_architectural_event_counts, ALL)
{
	static const u16 events[] = {
		0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
		0x01a4, 0x02a4, 0x0073, 0x019c, 0x02c2, 0x01e4,
	};
	u32 regs[PMU_CPUID_REGISTERS];

	pmu_cpuid(cpu->pmu, 0xa, 0, regs);
	start_lbrs(cpu);
	for (u32 i = 0; i < regs[PMU_EAX] >> 24; i++) {
		start(cpu, 3, events[i], 0);
		touch(cpu, PMU_LOAD, DATA + 64 * i);
		branch(cpu, PMU_JUMP, USER_TEXT);
		branch(cpu, PMU_RETURN, USER_TEXT);
		EXPECT_EQ(!counter(cpu, 3), regs[PMU_EBX] >> i & 1);
	}
}

TEST(an_event_counts_only_on_its_counters, ICX | SPR)
{
	start(cpu, 3, LOADS, 0);
	start(cpu, 4, LOADS, 0);
	load_often(cpu, 3);
	EXPECT_EQ(counter(cpu, 3), 3);
	EXPECT_EQ(counter(cpu, 4), 0);
}

TEST(patterns_are_learned_and_surprises_mispredict, ALL)
{
	start(cpu, 0, MISPREDICTS, 0);
	for (int i = 0; i < 200; i++) {
		if (i == 100)
			wrmsr(cpu, FULL_PMC(0), 0);
		branch(cpu, PMU_CALL, USER_TEXT + 0x100);
		branch(cpu, PMU_RETURN, USER_TEXT + LENGTH);
		branch(cpu, i % 2 ? PMU_CONDITIONAL : PMU_NOT_TAKEN, USER_TEXT + 2 * LENGTH);
		branch(cpu, PMU_INDIRECT_JUMP, USER_TEXT);
	}
	EXPECT_EQ(counter(cpu, 0), 0);
	branch(cpu, PMU_CALL, USER_TEXT + 0x100);
	branch(cpu, PMU_RETURN, USER_TEXT + 2 * LENGTH);
	branch(cpu, PMU_INDIRECT_JUMP, USER_TEXT + LENGTH);
	EXPECT_EQ(counter(cpu, 0), 2);
}

/* Six of these ten cycles have a load, in two runs. */
static u64 count_pattern(struct cpu *cpu, u64 select)
{
	start(cpu, 0, select, 0);
	for (const char *cycle = "LL..LLLL.."; *cycle; cycle++)
		touch(cpu, *cycle == 'L' ? PMU_LOAD : PMU_NO_ACCESS, DATA);
	return counter(cpu, 0);
}

TEST(cmask_invert_and_edge_judge_each_cycle, ALL)
{
	EXPECT_EQ(count_pattern(cpu, LOADS | CMASK(1) | EDGE), 2);
	EXPECT_EQ(count_pattern(cpu, LOADS | INV), 6);
	EXPECT_EQ(count_pattern(cpu, LOADS | CMASK(1)), 6);
	EXPECT_EQ(count_pattern(cpu, LOADS | CMASK(1) | INV), 4);
	EXPECT_EQ(count_pattern(cpu, LOADS | CMASK(2)), 0);
	EXPECT_EQ(count_pattern(cpu, INST_RETIRED | CMASK(16)), 0);
	EXPECT_EQ(count_pattern(cpu, INST_RETIRED | CMASK(16) | INV), 10);
}

TEST(overflow_is_the_step_to_zero, ALL)
{
	start(cpu, 1, INST_RETIRED | INT, MINUS(100));
	run(cpu, 99);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), 0);
	run(cpu, 11);
	EXPECT_EQ(cpu->pmis, 1);
	EXPECT_EQ(cpu->pmi_tsc, 100);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(1));
	EXPECT_EQ(counter(cpu, 1), 10);
}

TEST(overflow_without_int_only_sets_the_status, ALL)
{
	wrmsr(cpu, DEBUGCTL, FREEZE_COUNTERS | FREEZE_LBRS);
	start(cpu, FIXED(1), 0, MINUS(5));
	run(cpu, 10);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(FIXED(1)));
	EXPECT_EQ(cpu->pmis, 0);
}

TEST(simultaneous_overflows_share_a_pmi, ALL)
{
	start(cpu, 0, LOADS | INT, MINUS(5));
	start(cpu, FIXED(0), INT, MINUS(5));
	load_often(cpu, 10);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(0) | BIT(FIXED(0)));
	EXPECT_EQ(cpu->pmis, 1);
	EXPECT_EQ(cost(cpu, PMU_COST_PMIS), 1);
}

TEST(a_masked_pmi_is_lost, ALL)
{
	cpu->lvtpc_masked = true;
	start(cpu, 0, CORE_CYCLES | INT, MINUS(5));
	run(cpu, 10);
	cpu->lvtpc_masked = false;
	run(cpu, 10);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(0));
	EXPECT_EQ(cpu->pmis, 0);
	EXPECT_EQ(cost(cpu, PMU_COST_PMIS), 0);
}

TEST(a_pmi_freezes_counters_until_the_status_is_cleared, ALL)
{
	wrmsr(cpu, DEBUGCTL, FREEZE_COUNTERS);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	start(cpu, 0, CORE_CYCLES | INT, MINUS(5));
	start(cpu, 1, CORE_CYCLES, 0);
	run(cpu, 20);
	EXPECT_EQ(counter(cpu, 1), 5);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(0) | CTR_FRZ);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_CTRL), 3);
	wrmsr(cpu, STATUS_RESET, CTR_FRZ);
	run(cpu, 2);
	EXPECT_EQ(counter(cpu, 1), 7);
}

TEST(an_idle_pmu_asks_nothing_of_the_host, ALL)
{
	start(cpu, 0, CORE_CYCLES, 0);
	EXPECT_EQ(pmu_watches(cpu->pmu), 0);
	EXPECT_WITHIN(cpu->budget, BIT(30), ~0ULL);
	start(cpu, 1, LOADS, 0);
	EXPECT_EQ(pmu_watches(cpu->pmu), PMU_WATCH_MEMORY);
	start(cpu, 1, BRANCHES, 0);
	EXPECT_EQ(pmu_watches(cpu->pmu), PMU_WATCH_BRANCHES);
}
