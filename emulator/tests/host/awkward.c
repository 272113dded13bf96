// SPDX-License-Identifier: GPL-2.0
/* Awkward mode shows each behaviour that silicon may have; the plain mode shows none. */
#include "host.h"

#define SEEDS		64
#define PLAIN		2
#define CYCLES_PS	(PREC_DIST | INV | CMASK(16))

typedef bool behaviour(struct cpu *cpu);

static u64 seeds_with(struct cpu *cpu, behaviour *shows, u64 seed_mask, u64 seed_bits)
{
	u64 count = 0;

	for (u64 seed = 0; seed < SEEDS; seed++) {
		if ((seed & seed_mask) != seed_bits)
			continue;
		restart(cpu, (struct pmu_options) { .awkward = true, .seed = seed });
		count += shows(cpu);
	}
	return count;
}

static void expect_sometimes(struct cpu *cpu, behaviour *shows)
{
	EXPECT(!shows(cpu));
	EXPECT(seeds_with(cpu, shows, 0, 0));
}

/* One bit of the seed answers a question that the documents leave open. */
static void expect_with_seed_bit(struct cpu *cpu, behaviour *shows, int bit)
{
	EXPECT(!shows(cpu));
	EXPECT_EQ(seeds_with(cpu, shows, BIT(bit), 0), 0);
	EXPECT_EQ(seeds_with(cpu, shows, BIT(bit), BIT(bit)), SEEDS / 2);
}

/* Skylake has its errata with every seed, the later CPUs by bit 4. */
static void expect_erratum(struct cpu *cpu, behaviour *shows)
{
	expect_sometimes(cpu, shows);
	EXPECT_EQ(!!seeds_with(cpu, shows, BIT(4), 0), cpu->generation == SKL);
}

static bool pmi_skids(struct cpu *cpu)
{
	wrmsr(cpu, DEBUGCTL, FREEZE_COUNTERS);
	start(cpu, 0, CORE_CYCLES | INT, MINUS(10));
	run(cpu, 1000);
	EXPECT_EQ(cpu->pmis, 1);
	EXPECT_EQ(counter(cpu, 0), 0);
	return cpu->pmi_tsc > 10;
}

TEST(a_pmi_skids_but_its_freeze_does_not, ALL)
{
	expect_sometimes(cpu, pmi_skids);
}

static bool pmi_arrives_in_hlt(struct cpu *cpu)
{
	start(cpu, 0, CORE_CYCLES | INT, MINUS(10));
	run(cpu, 10);
	settle(cpu);
	pmu_halt(cpu->pmu);
	return cpu->pmis == 1;
}

TEST(a_skidding_pmi_ends_hlt, ICX)
{
	EXPECT_EQ(seeds_with(cpu, pmi_arrives_in_hlt, 0, 0), SEEDS);
}

static bool is_late(struct cpu *cpu, unsigned int bit, u64 select, u64 earliest)
{
	sample(cpu, bit, select, 300);
	load_often(cpu, 400);
	EXPECT_WITHIN(record(cpu, 0).tsc, earliest, 400);
	return record(cpu, 0).tsc > earliest;
}

static bool precise_event_is_late(struct cpu *cpu)
{
	return is_late(cpu, PLAIN, LOADS, 301);
}

static bool cycles_are_late(struct cpu *cpu)
{
	return is_late(cpu, FIXED(1), 0, 300);
}

static bool best_counter_is_late(struct cpu *cpu)
{
	return is_late(cpu, cpu->generation == SKL ? 1 : FIXED(0), PREC_DIST,
		       cpu->generation & (SKL | ICX) ? 301 : 300);
}

TEST(a_counter_stays_armed_for_further_events, ALL)
{
	expect_sometimes(cpu, precise_event_is_late);
}

TEST(the_assist_of_other_events_is_delayed, ICX | SPR | CWF)
{
	expect_sometimes(cpu, cycles_are_late);
}

TEST(pdir_and_pdist_keep_their_promise, ALL)
{
	EXPECT_EQ(seeds_with(cpu, best_counter_is_late, 0, 0), 0);
}

static void arm(struct cpu *cpu)
{
	sample(cpu, PLAIN, LOADS, 100);
	load_often(cpu, 100);
}

static bool record_lands_after(struct cpu *cpu, u32 msr)
{
	arm(cpu);
	wrmsr(cpu, msr, 0);
	run(cpu, 100);
	return records(cpu);
}

static bool lands_after_global_ctrl(struct cpu *cpu)
{
	return record_lands_after(cpu, GLOBAL_CTRL);
}

static bool lands_after_pebs_enable(struct cpu *cpu)
{
	return record_lands_after(cpu, PEBS_ENABLE);
}

TEST(skl104_a_record_lands_after_global_ctrl_is_cleared, ALL)
{
	expect_erratum(cpu, lands_after_global_ctrl);
}

TEST(skl104_a_record_lands_after_pebs_enable_is_cleared, DS_PEBS)
{
	expect_erratum(cpu, lands_after_pebs_enable);
}

static bool repeats(struct cpu *cpu, u64 period)
{
	sample(cpu, 0, CYCLES_PS, period);
	run(cpu, period + 100);
	return records(cpu) > 1;
}

static bool repeats_at_999(struct cpu *cpu)
{
	return repeats(cpu, 999);
}

static bool repeats_at_1000(struct cpu *cpu)
{
	return repeats(cpu, 1000);
}

TEST(skl161_records_repeat_below_a_period_of_1000, SKL | ICX)
{
	expect_erratum(cpu, repeats_at_999);
	EXPECT_EQ(seeds_with(cpu, repeats_at_1000, 0, 0), 0);
}

static bool status_reset_disarms(struct cpu *cpu)
{
	arm(cpu);
	wrmsr(cpu, STATUS_RESET, BIT(PLAIN));
	load_often(cpu, 10);
	return !records(cpu);
}

TEST(clearing_the_overflow_may_disarm, ALL)
{
	expect_with_seed_bit(cpu, status_reset_disarms, 0);
}

static bool write_keeps_armed(struct cpu *cpu)
{
	arm(cpu);
	wrmsr(cpu, FULL_PMC(PLAIN), MINUS(100));
	load_often(cpu, 10);
	return records(cpu);
}

TEST(a_written_counter_may_stay_armed, ALL)
{
	expect_with_seed_bit(cpu, write_keeps_armed, 1);
}

static bool ds_is_cached(struct cpu *cpu)
{
	bool old_reset;

	sample(cpu, PLAIN, LOADS, 100);
	*ds(cpu, DS_RESET(PLAIN)) = MINUS(1000);
	*ds(cpu, DS_THRESHOLD) = BUFFER;
	load_often(cpu, 250);
	old_reset = records(cpu) == 2;
	EXPECT_EQ(!(rdmsr(cpu, GLOBAL_STATUS) & DS_BUFFER), old_reset);

	/* Whatever the answer, enabling PEBS anew takes up the change. */
	wrmsr(cpu, PEBS_ENABLE, 0);
	wrmsr(cpu, PEBS_ENABLE, BIT(PLAIN));
	load_often(cpu, 100);
	EXPECT_WITHIN(counter(cpu, PLAIN), MINUS(1000), MINUS(500));
	return old_reset;
}

TEST(reset_value_and_threshold_may_be_cached, DS_PEBS)
{
	expect_with_seed_bit(cpu, ds_is_cached, 2);
}

static bool full_buffer_interrupts(struct cpu *cpu)
{
	set_buffer(cpu, basic_size(cpu), 0);
	arm(cpu);
	load_often(cpu, 300);
	EXPECT_EQ(counter(cpu, PLAIN), 300);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), cpu->pmis ? DS_BUFFER : BIT(PLAIN));
	return cpu->pmis;
}

TEST(a_full_buffer_may_interrupt, DS_PEBS)
{
	expect_with_seed_bit(cpu, full_buffer_interrupts, 3);
}

static bool counters_get_a_record_each(struct cpu *cpu)
{
	sample(cpu, 0, LOADS, 300);
	sample(cpu, FIXED(0), 0, 300);
	load_often(cpu, 300);
	EXPECT(record(cpu, 0).counters & BIT(0));
	return records(cpu) == 2;
}

TEST(simultaneous_counters_may_not_share_a_record, SPR | CWF)
{
	expect_sometimes(cpu, counters_get_a_record_each);
}

static bool loads_go_untagged(struct cpu *cpu)
{
	wrmsr(cpu, LATENCY_THRESHOLD, 3);
	start(cpu, 1, LOAD_LATENCY, 0);
	load_often(cpu, 100);
	EXPECT(counter(cpu, 1));
	return counter(cpu, 1) < 100;
}

TEST(only_some_loads_are_tagged, DS_PEBS)
{
	expect_sometimes(cpu, loads_go_untagged);
}

static bool record_is_fragmented(struct cpu *cpu)
{
	const u64 *words;

	cpu->regs.xmm[0][0] = 7;
	select_groups(cpu, 0, GROUP_XMMS);
	sample(cpu, 0, LOADS, 300);
	load_often(cpu, 300);
	words = record(cpu, 0).words;
	if (!(words[0] & ARCH_CONTINUED))
		return false;
	EXPECT_EQ(words[0] & (ARCH_XMMS | BITS(15, 0)), 64);
	EXPECT_EQ(words[8] & (ARCH_XMMS | ARCH_CONTINUED | BITS(15, 0)), ARCH_XMMS | (32 + 256));
	EXPECT_EQ(words[12], 7);
	return true;
}

TEST(an_architectural_record_may_come_in_fragments, CWF)
{
	expect_sometimes(cpu, record_is_fragmented);
}
