// SPDX-License-Identifier: GPL-2.0
/* When records are taken, and what the assist does to counters and buffer. */
#include "host.h"

/* Has ordinary precise events on every generation. */
#define PLAIN	2

/* In a run of loads, each of which is also one instruction and one cycle. */
static void expect_spacing(struct cpu *cpu, unsigned int bit, u64 select, u64 period, u64 spacing)
{
	restart(cpu, (struct pmu_options) {});
	sample(cpu, bit, select, period);
	load_often(cpu, 3 * spacing);
	EXPECT_EQ(records(cpu), 3);
	for (u64 i = 0; i < 3; i++) {
		EXPECT_EQ(record(cpu, i).tsc, (i + 1) * spacing);
		EXPECT_EQ(record(cpu, i).counters, BIT(bit));
	}
	EXPECT_EQ(cpu->pmis, 0);
	EXPECT_EQ(cost(cpu, PMU_COST_PEBS_RECORDS), 3);
}

TEST(ordinary_precise_events_are_n_plus_1_apart, ALL)
{
	expect_spacing(cpu, PLAIN, LOADS, 1000, 1001);
	expect_spacing(cpu, PLAIN, LOADS, 1, 2);
}

TEST(pdir_skids_by_one_event, SKL | ICX)
{
	expect_spacing(cpu, cpu->generation == SKL ? 1 : FIXED(0), PREC_DIST, 1000, 1001);
}

TEST(pdist_is_exact_from_a_period_of_256, SPR | CWF)
{
	expect_spacing(cpu, FIXED(0), 0, 1000, 1000);
	expect_spacing(cpu, 0, LOADS, 256, 256);
	expect_spacing(cpu, 0, LOADS, 255, 256);
	expect_spacing(cpu, 0, LOADS | CMASK(1), 1000, 1001);
}

TEST(pdist_is_only_on_its_counters, ICX | SPR)
{
	expect_spacing(cpu, cpu->generation == SPR ? 1 : 0, LOADS, 1000, 1001);
}

TEST(other_events_need_no_further_event, ICX | SPR | CWF)
{
	expect_spacing(cpu, FIXED(1), 0, 100, 100);
	expect_spacing(cpu, 7, CORE_CYCLES, 100, 100);
}

TEST(software_can_set_the_overflow_of_such_an_event, ICX | SPR)
{
	sample(cpu, FIXED(1), 0, 100);
	wrmsr(cpu, STATUS_SET, BIT(FIXED(1)));
	EXPECT_EQ(records(cpu), 1);
}

TEST(skylake_has_precise_cycles, SKL)
{
	expect_spacing(cpu, 0, PREC_DIST | INV | CMASK(10), 1000, 1001);
	expect_spacing(cpu, 3, PREC_DIST | INV | CMASK(16), 1000, 1001);
}

TEST(skylake_only_overflows_for_what_is_not_listed, SKL)
{
	static const u64 selects[] = { CORE_CYCLES, INST_RETIRED, PREC_DIST, LOADS | CMASK(1),
				       LOAD_LATENCY };

	for (size_t i = 0; i < COUNT_OF(selects); i++) {
		restart(cpu, (struct pmu_options) {});
		sample(cpu, 0, selects[i] | INT, 10);
		load_often(cpu, 30);
		EXPECT_EQ(records(cpu), 0);
		EXPECT_EQ(cpu->pmis, 1);
	}
}

TEST(an_armed_counter_shows_its_overflow_but_no_record, ALL)
{
	sample(cpu, PLAIN, LOADS, 10);
	load_often(cpu, 10);
	run(cpu, 100);
	EXPECT_EQ(records(cpu), 0);
	EXPECT_EQ(counter(cpu, PLAIN), 0);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(PLAIN));
	load_often(cpu, 1);
	EXPECT_EQ(records(cpu), 1);
	EXPECT_EQ(counter(cpu, PLAIN), MINUS(10));
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), 0);
}

TEST(a_stopped_counter_stays_armed, ALL)
{
	sample(cpu, PLAIN, LOADS, 10);
	load_often(cpu, 10);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	load_often(cpu, 100);
	EXPECT_EQ(records(cpu), 0);
	wrmsr(cpu, GLOBAL_CTRL, BIT(PLAIN));
	load_often(cpu, 1);
	EXPECT_EQ(records(cpu), 1);
}

TEST(an_armed_counter_that_loses_pebs_writes_no_record, ALL)
{
	sample(cpu, PLAIN, LOADS, 10);
	load_often(cpu, 10);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	wrmsr(cpu, cpu->generation == CWF ? ARCH_PEBS(PLAIN) : PEBS_ENABLE, 0);
	wrmsr(cpu, GLOBAL_CTRL, BIT(PLAIN));
	load_often(cpu, 5);
	EXPECT_EQ(records(cpu), 0);
	EXPECT_EQ(counter(cpu, PLAIN), 5);
}

TEST(a_new_reset_value_starts_at_the_next_record, DS_PEBS)
{
	sample(cpu, PLAIN, LOADS, 100);
	load_often(cpu, 50);
	*ds(cpu, DS_RESET(PLAIN)) = -10;
	load_often(cpu, 70);
	EXPECT_EQ(record(cpu, 0).tsc, 101);
	EXPECT_EQ(record(cpu, 1).tsc, 101 + 11);
	EXPECT_EQ(counter(cpu, PLAIN), MINUS(2));
}

TEST(the_threshold_interrupts_and_freezes_without_int, ALL)
{
	wrmsr(cpu, DEBUGCTL, FREEZE_COUNTERS | FREEZE_LBRS);
	set_buffer(cpu, 3 * basic_size(cpu), 10 * basic_size(cpu));
	sample(cpu, PLAIN, LOADS, 9);
	load_often(cpu, 29);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS) & ~BIT(PLAIN), 0);
	load_often(cpu, 50);
	EXPECT_EQ(records(cpu), 3);
	EXPECT_EQ(cpu->pmis, 1);
	EXPECT_EQ(cpu->pmi_tsc, 30);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), threshold_bit(cpu) | CTR_FRZ | LBR_FRZ);
}

TEST(with_int_the_assist_comes_before_the_interrupt, ALL)
{
	sample(cpu, PLAIN, LOADS | INT, 9);
	load_often(cpu, 15);
	EXPECT_EQ(cpu->pmis, 1);
	EXPECT_EQ(cpu->pmi_tsc, record(cpu, 0).tsc);
}

TEST(a_full_buffer_neither_wraps_nor_reloads, DS_PEBS)
{
	u64 size = basic_size(cpu);

	set_buffer(cpu, 4 * size, 3 * size - 1);
	sample(cpu, PLAIN, LOADS, 9);
	load_often(cpu, 100);
	EXPECT_EQ(records(cpu), 2);
	EXPECT_EQ(record(cpu, 0).tsc, 10);
	EXPECT_EQ(counter(cpu, PLAIN), 100 - 29);
	EXPECT_EQ(cpu->pmis, 0);

	/* Room alone does not wake the counter. */
	*ds(cpu, DS_INDEX) = BUFFER;
	load_often(cpu, 100);
	EXPECT_EQ(records(cpu), 0);
}

TEST(a_record_may_end_at_the_maximum, DS_PEBS)
{
	set_buffer(cpu, basic_size(cpu), 2 * basic_size(cpu));
	sample(cpu, PLAIN, LOADS, 9);
	load_often(cpu, 100);
	EXPECT_EQ(records(cpu), 2);
}

TEST(an_index_past_the_maximum_is_a_full_buffer, DS_PEBS)
{
	set_buffer(cpu, 0, 0);
	*ds(cpu, DS_INDEX) = BUFFER + 8;
	sample(cpu, PLAIN, LOADS, 9);
	load_often(cpu, 10);
	EXPECT_EQ(*ds(cpu, DS_INDEX), BUFFER + 8);
}

TEST(a_full_architectural_buffer_says_so, CWF)
{
	u64 room = (RAM_SIZE - BUFFER_OFFSET) / basic_size(cpu);

	sample(cpu, PLAIN, LOADS, 1);
	wrmsr(cpu, PEBS_INDEX, 0);
	load_often(cpu, 2 * room);
	EXPECT(!(rdmsr(cpu, PEBS_INDEX) & ARCH_INDEX_FULL));
	load_often(cpu, 2);
	EXPECT(rdmsr(cpu, PEBS_INDEX) & ARCH_INDEX_FULL);
	EXPECT_EQ(records(cpu), room);
	EXPECT_EQ(cpu->pmis, 0);
}

TEST(one_record_names_and_reloads_several_counters, ALL)
{
	sample(cpu, 2, LOADS, 9);
	sample(cpu, 3, LOADS, 19);
	start(cpu, 0, LOADS, 0);
	load_often(cpu, 20);
	EXPECT_EQ(records(cpu), 2);
	EXPECT_EQ(record(cpu, 0).counters, BIT(2));
	EXPECT_EQ(record(cpu, 1).counters, BIT(2) | BIT(3));
	EXPECT_EQ(counter(cpu, 2), MINUS(9));
	EXPECT_EQ(counter(cpu, 3), MINUS(19));
	EXPECT_EQ(counter(cpu, 0), 20);
}

TEST(separate_records_go_in_counter_order, ALL)
{
	sample_latency(cpu, 3);
	sample(cpu, 3, LOADS, 1);
	load_often(cpu, 2);
	EXPECT_EQ(record(cpu, 0).counters, BIT(1));
	EXPECT_EQ(record(cpu, 1).counters, BIT(3));
}
