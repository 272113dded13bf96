// SPDX-License-Identifier: GPL-2.0
/* Samples from either side of a suspend have their own times, and batching resumes. */
#include "lib/run.h"

#define PERIOD		200003
#define NR_SAMPLES	20

/* The CPU that stays online. */
#define BOOT_CPU	0

/* Go as far as the system core, and come back at once. */
static void prepare_suspend(struct __test_metadata *_metadata)
{
	REQUIRE_INTRUSIVE("suspend the machine for a moment");
	REQUIRE(setting_set("/sys/power/pm_test", "core") &&
		setting_set("/sys/module/suspend/parameters/pm_test_delay", "0"),
		"cannot test a suspend: %m");
	REQUIRE(setting_set("/sys/power/mem_sleep", "deep"), "no suspend to RAM: %m");
}

FIXTURE(suspend) {
	struct pmu pmu;
};

FIXTURE_VARIANT(suspend) {
	bool raw_clock;
};

FIXTURE_VARIANT_ADD(suspend, perf_clock)	{ .raw_clock = false };
/* This one stands still meanwhile, and the TSC does not. */
FIXTURE_VARIANT_ADD(suspend, raw_clock)		{ .raw_clock = true };

FIXTURE_SETUP(suspend)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	REQUIRE(CPU_ISSET(BOOT_CPU, &self->pmu.cpus), "the PMU lacks the boot CPU");
	REQUIRE(!variant->raw_clock || clocksource_is_tsc(), "the clocksource is not the TSC");
	self->pmu.cpu = BOOT_CPU;
	pin_to_cpu(BOOT_CPU);
	prepare_suspend(_metadata);
}

FIXTURE_TEARDOWN(suspend)
{
}

TEST_F(suspend, times_stay_in_order)
{
	__u64 data[2], before, after, end, previous;
	size_t nr_before = 0, nr_during = 0;
	struct event event;
	struct run run;

	/* With the kernel, as this task goes on running there until the clocks stop. */
	event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_IP | PERF_SAMPLE_TIME);
	event.attr.exclude_kernel = 0;
	event.attr.use_clockid = variant->raw_clock;
	event.attr.clockid = variant->raw_clock ? CLOCK_MONOTONIC_RAW : 0;
	run = run_open(_metadata, &self->pmu, &event, 0, BATCHED);
	run_begin(&run);
	previous = pmu_now(&run.event);
	REQUIRE(previous, "perf's clock is not the TSC");

	workload_spin[0].run(NR_SAMPLES * PERIOD, data, 0);
	before = pmu_now(&run.event);
	REQUIRE(write_line("mem", "/sys/power/state"), "cannot suspend: %m");
	after = pmu_now(&run.event);

	run.interrupts = pmu_interrupts(BOOT_CPU);
	workload_spin[1].run(NR_SAMPLES * PERIOD, data, 0);
	run_end(&run);
	end = pmu_now(&run.event);
	run_expect_mode_of(_metadata, &run, NR_SAMPLES);

	for (const struct sample *s = run.samples.all; s < samples_end(&run.samples); s++) {
		ASSERT_GE(s->time, previous);
		ASSERT_LE(s->time, end);
		previous = s->time;
		if (workload_has(&workload_spin[0], s->ip))
			ASSERT_LE(s->time, before);
		if (workload_has(&workload_spin[1], s->ip))
			ASSERT_GE(s->time, after);
		nr_before += s->time <= before;
		nr_during += s->time > before && s->time < after;
	}
	EXPECT_EQ(0, run.samples.lost);
	EXPECT_GE(nr_before, NR_SAMPLES - 1);
	EXPECT_NE(0, nr_during);
	EXPECT_GE(run.samples.nr - nr_before - nr_during, NR_SAMPLES - 1);
}

TEST_HARNESS_MAIN
