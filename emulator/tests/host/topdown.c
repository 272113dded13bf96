// SPDX-License-Identifier: GPL-2.0
/* Slots, and their division into the topdown metrics. */
#include "host.h"

#define SLOTS	FIXED(3)

enum { RETIRING, BAD_SPECULATION, FRONT_END, BACK_END };

static u64 width(const struct cpu *cpu)
{
	return cpu->generation == ICX ? 5 : 6;
}

static u64 metric(struct cpu *cpu, int n)
{
	return (u8)(rdmsr(cpu, PERF_METRICS) >> 8 * n);
}

static void start_metrics(struct cpu *cpu, u64 select, u64 slots)
{
	wrmsr(cpu, GLOBAL_CTRL, METRICS);
	start(cpu, SLOTS, select, slots);
}

static void run_mix(struct cpu *cpu)
{
	for (int i = 0; i < 100; i++) {
		branch(cpu, PMU_RETURN, USER_TEXT);
		branch(cpu, PMU_JUMP, USER_TEXT);
		branch(cpu, PMU_JUMP, USER_TEXT);
		run(cpu, 7);
	}
}

TEST(slots_are_cycles_times_the_width, ICX | SPR)
{
	start(cpu, SLOTS, 0, 0);
	start(cpu, 7, 0x01a4, 0);
	run(cpu, 100);
	EXPECT_EQ(counter(cpu, SLOTS), 100 * width(cpu));
	EXPECT_EQ(counter(cpu, 7), 100 * width(cpu));
}

TEST(level_1_metrics_add_up_to_the_whole, ICX | SPR)
{
	u64 lost = 255 * (width(cpu) - 1) / width(cpu), value;

	start_metrics(cpu, 0, 0);
	EXPECT_EQ(rdmsr(cpu, PERF_METRICS), 0);
	run_mix(cpu);
	EXPECT_WITHIN(metric(cpu, RETIRING), 255 / width(cpu), 255 / width(cpu) + 1);
	EXPECT_WITHIN(metric(cpu, BAD_SPECULATION), lost / 10, lost / 10 + 1);
	EXPECT_WITHIN(metric(cpu, FRONT_END), lost / 5, lost / 5 + 1);
	EXPECT_EQ(metric(cpu, RETIRING) + metric(cpu, BAD_SPECULATION) + metric(cpu, FRONT_END) +
		  metric(cpu, BACK_END), 255);
	EXPECT(pmu_rdpmc(cpu->pmu, 0x20000000, &value));
	EXPECT_EQ(value, rdmsr(cpu, PERF_METRICS));

	EXPECT_EQ(!!(value >> 32), cpu->generation == SPR);
	for (int n = RETIRING; n <= BACK_END; n++)
		EXPECT_WITHIN(metric(cpu, 4 + n), 0, metric(cpu, n));
}

TEST(metrics_survive_a_save_and_restore, ICX | SPR)
{
	start_metrics(cpu, 0, 0);
	run_mix(cpu);
	wrmsr(cpu + 1, FIXED_CTR(3), counter(cpu, SLOTS));
	wrmsr(cpu + 1, PERF_METRICS, rdmsr(cpu, PERF_METRICS));
	EXPECT_EQ(rdmsr(cpu + 1, PERF_METRICS), rdmsr(cpu, PERF_METRICS));
}

TEST(slots_overflow_sets_the_metrics_status_too, ICX | SPR)
{
	start_metrics(cpu, INT, MINUS(10 * width(cpu) + 1));
	run(cpu, 20);
	EXPECT_EQ(cpu->pmi_tsc, 11);
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(SLOTS) | METRICS);
}

TEST(an_atom_divides_its_slots_among_counters, CWF)
{
	start(cpu, 0, 0x02a4, 0);
	for (int n = 4; n <= 6; n++)
		start(cpu, FIXED(n), 0, 0);
	run_mix(cpu);
	EXPECT_EQ(counter(cpu, FIXED(4)), 100 * 7);
	EXPECT_EQ(counter(cpu, FIXED(5)), 200 * 7);
	EXPECT_EQ(counter(cpu, FIXED(6)), 1000);
	EXPECT_EQ(counter(cpu, 0), 700 * 7);
}
