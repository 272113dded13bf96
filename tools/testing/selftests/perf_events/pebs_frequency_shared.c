// SPDX-License-Identifier: GPL-2.0
/* Frequency events that share a buffer, or take turns on the counters, each keep their rate. */
#include "pebs_frequency.h"

#define NR_EVENTS	3
#define RUN_TICKS	48

/* More than any PMU has counters. */
#define NR_RIVALS	12

/* Distinct, so that a sample given to the wrong event shows. */
static const struct {
	enum pmu_event	which;
	__u64		frequency;
} wanted[NR_EVENTS] = {
	{ EVENT_CYCLES,		FREQUENCY },
	{ EVENT_STORES,		2 * FREQUENCY },
	{ EVENT_BRANCHES,	3 * FREQUENCY },
};

FIXTURE(shared) {
	struct pmu pmu;
};

FIXTURE_VARIANT(shared) {
	pid_t	pid;
	bool	multiplexed;
};

FIXTURE_VARIANT_ADD(shared, task)		{ .pid = 0 };
FIXTURE_VARIANT_ADD(shared, cpu)		{ .pid = -1 };
FIXTURE_VARIANT_ADD(shared, task_multiplexed)	{ .pid = 0, .multiplexed = true };
FIXTURE_VARIANT_ADD(shared, cpu_multiplexed)	{ .pid = -1, .multiplexed = true };

FIXTURE_SETUP(shared)
{
	require_frequency_pebs(_metadata, &self->pmu);
	for (int i = 0; variant->multiplexed && i < NR_RIVALS; i++) {
		struct event rival = pmu_event(&self->pmu, EVENT_MISPREDICTS, 0, 0, 0);

		rival.attr.disabled = 0;
		test_open(_metadata, &rival, variant->pid, self->pmu.cpu, NULL);
	}
}

FIXTURE_TEARDOWN(shared)
{
}

/* Samples for each second on a counter, since the reading @before. */
static double check_run(struct __test_metadata *_metadata, const struct run *run,
			const struct reading *before, bool multiplexed)
{
	struct reading after = event_read(&run->event);
	__u64 running = after.running - before->running, sum = 0;

	for (const struct sample *s = run->samples.all; s < samples_end(&run->samples); s++) {
		ASSERT_EQ(run->event.id, s->id);
		sum += s->period;
	}
	EXPECT_EQ(multiplexed, running < (after.enabled - before->enabled) * 9 / 10);
	if (run->mode == BATCHED)
		EXPECT_NEAR(after.count - before->count, sum, 10);
	return (double)run->samples.nr * NSEC_PER_SEC / running;
}

TEST_F(shared, each_event_keeps_its_rate)
{
	double rates[NR_MODES][NR_EVENTS];

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct reading before[NR_EVENTS];
		struct run runs[NR_EVENTS];
		size_t nr = 0;

		for (int i = 0; i < NR_EVENTS; i++) {
			struct event event = frequency_event(&self->pmu, wanted[i].which);

			event.attr.sample_freq = wanted[i].frequency;
			event.attr.sample_type |= PERF_SAMPLE_ID;
			event.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
						 PERF_FORMAT_TOTAL_TIME_RUNNING;
			runs[i] = run_open(_metadata, &self->pmu, &event, variant->pid, mode);
			event_enable(&runs[i].event);
		}
		spin_collecting(&runs[0], 2 * settle_ns(FREQUENCY));

		for (int i = 0; i < NR_EVENTS; i++) {
			run_begin(&runs[i]);
			before[i] = event_read(&runs[i].event);
		}
		for (int tick = 0; tick < RUN_TICKS; tick++)
			spin_collecting(&runs[tick % NR_EVENTS], tick_length_ns());
		for (int i = 0; i < NR_EVENTS; i++) {
			run_end(&runs[i]);
			nr += runs[i].samples.nr;
		}

		run_expect_mode_of(_metadata, &runs[0], nr);
		for (int i = 0; i < NR_EVENTS; i++) {
			rates[mode][i] = check_run(_metadata, &runs[i], &before[i],
						   variant->multiplexed);
			run_close(&runs[i]);
		}
	}

	for (int i = 0; i < NR_EVENTS; i++) {
		EXPECT_NEAR(wanted[i].frequency, rates[BATCHED][i], variant->multiplexed ? 25 : 5);
		EXPECT_NEAR(rates[UNBATCHED][i], rates[BATCHED][i], variant->multiplexed ? 25 : 10);
	}
}

TEST_HARNESS_MAIN
