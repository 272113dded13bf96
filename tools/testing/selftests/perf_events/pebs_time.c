// SPDX-License-Identifier: GPL-2.0
/*
 * PEBS supplies the time of each record through sample_flags. If the core
 * overwrote it, the samples of a batch would all have the time of the drain.
 */
#include "lib/pebs_test.h"

#define PERIOD			5003
#define NR_PHASES		8
#define SAMPLES_PER_PHASE	4

TEST(batched_sample_keeps_its_own_time)
{
	__u64 data[2], times[NR_PHASES + 1], interrupts, previous = 0;
	size_t seen[NR_PHASES] = {};
	struct samples samples = {};
	struct event event;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	event = pmu_event(&pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_IP | PERF_SAMPLE_TIME);
	test_open_self(_metadata, &event);

	interrupts = pmu_interrupts(pmu.cpu);
	event_enable(&event);
	times[0] = pmu_now(&event);
	for (int phase = 0; phase < NR_PHASES; phase++) {
		workload_spin[phase].run(SAMPLES_PER_PHASE * PERIOD, data, 0);
		times[phase + 1] = pmu_now(&event);
	}
	event_disable(&event);
	interrupts = pmu_interrupts(pmu.cpu) - interrupts;
	samples_collect(&samples, &event);

	REQUIRE(times[0], "perf's clock is not the TSC");
	ASSERT_NE(0, samples.nr);
	REQUIRE(pmu_batched(samples.nr, interrupts), "the event did not batch");

	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		ASSERT_GT(s->time, previous);
		previous = s->time;

		for (int phase = 0; phase < NR_PHASES; phase++) {
			if (!workload_has(&workload_spin[phase], s->ip))
				continue;
			ASSERT_GE(s->time, times[phase]);
			ASSERT_LE(s->time, times[phase + 1]);
			seen[phase]++;
		}
	}
	for (int phase = 0; phase < NR_PHASES; phase++)
		EXPECT_GE(seen[phase], SAMPLES_PER_PHASE - 1);
}

TEST_HARNESS_MAIN
