// SPDX-License-Identifier: GPL-2.0
/* The rate is right from 10 Hz to the maximum, and batched where a tick finds a sample. */
#include "pebs_frequency.h"

#define MIN_INTERVALS	2
#define MIN_TICKS	20

FIXTURE(range) {
	struct pmu pmu;
};

FIXTURE_VARIANT(range) {
	__u64	frequency;	// 0 for the maximum
	bool	cpu_wide;
};

FIXTURE_VARIANT_ADD(range, task_10)	{ .frequency = 10 };
FIXTURE_VARIANT_ADD(range, task_1000)	{ .frequency = 1000 };
FIXTURE_VARIANT_ADD(range, task_25000)	{ .frequency = 25000 };
FIXTURE_VARIANT_ADD(range, task_max)	{ .frequency = 0 };
FIXTURE_VARIANT_ADD(range, cpu_99)	{ .frequency = 99, .cpu_wide = true };
FIXTURE_VARIANT_ADD(range, cpu_1000)	{ .frequency = 1000, .cpu_wide = true };
FIXTURE_VARIANT_ADD(range, cpu_max)	{ .frequency = 0, .cpu_wide = true };

FIXTURE_SETUP(range)
{
	require_frequency_pebs(_metadata, &self->pmu);
}

FIXTURE_TEARDOWN(range)
{
}

/* By the times of the samples, which is exact even for a few. */
static double measure_rate(struct __test_metadata *_metadata, struct run *run)
{
	const struct samples *samples = &run->samples;
	__u64 start;

	run_begin_settled(run);
	start = clock_ns(CLOCK_MONOTONIC);
	spin_collecting(run, MIN_TICKS * tick_length_ns());
	while (samples->nr <= MIN_INTERVALS) {
		ASSERT_LT(clock_ns(CLOCK_MONOTONIC) - start, 5 * NSEC_PER_SEC);
		spin_collecting(run, tick_length_ns());
	}
	start = clock_ns(CLOCK_MONOTONIC) - start;
	run_end(run);

	REQUIRE(run->thread_ns > start * 95 / 100, "other tasks took the CPU");
	EXPECT_EQ(0, samples->lost);
	return (samples->nr - 1.0) * NSEC_PER_SEC /
	       (samples->all[samples->nr - 1].time - samples->all[0].time);
}

TEST_F(range, rate_is_right)
{
	__u64 frequency = variant->frequency ?: sysctl_get(MAX_SAMPLE_RATE);
	struct event event = frequency_event(&self->pmu, EVENT_CYCLES);
	pid_t pid = variant->cpu_wide ? -1 : 0;
	struct run runs[NR_MODES];
	double batched, unbatched;

	/* Both now, as the first run may lower the maximum. */
	event.attr.sample_freq = frequency;
	for (enum mode mode = BATCHED; mode < NR_MODES; mode++)
		runs[mode] = run_open(_metadata, &self->pmu, &event, pid, mode);

	batched = measure_rate(_metadata, &runs[BATCHED]);
	REQUIRE(frequency <= sysctl_get(MAX_SAMPLE_RATE), "the kernel lowered " MAX_SAMPLE_RATE);
	EXPECT_NEAR(frequency, batched, 10);
	if (frequency * tick_length_ns() < NSEC_PER_SEC)
		return;

	/* A PMI for each sample may not keep up. */
	unbatched = measure_rate(_metadata, &runs[UNBATCHED]);
	EXPECT_GE((__u64)batched, (__u64)unbatched * 9 / 10);
	for (enum mode mode = BATCHED; mode < NR_MODES; mode++)
		run_expect_mode(_metadata, &runs[mode]);
}

TEST_HARNESS_MAIN
