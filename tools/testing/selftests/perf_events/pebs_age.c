// SPDX-License-Identifier: GPL-2.0
/* A large-PEBS record becomes a sample within two ticks, with no task switch to drain it. */
#include "lib/pebs_test.h"

#define PERIOD		20011
#define NR_SAMPLES	5

/* Two ticks with HZ=100, and then some. */
#define MAX_AGE_NS	25000000ULL

TEST(busy_cpu_delivers)
{
	struct samples samples = {};
	struct event event;
	__u64 data[2], end;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	event = pmu_event(&pmu, EVENT_STORES, PERIOD, 2, PERF_SAMPLE_IP);
	test_open_self(_metadata, &event);
	event_enable(&event);
	workload_spin[0].run(NR_SAMPLES * (PERIOD + MAX_ARMED_EVENTS), data, 0);

	/* Nearly free of stores, so that the buffer does not fill. */
	end = clock_ns(CLOCK_MONOTONIC) + MAX_AGE_NS;
	while (clock_ns(CLOCK_MONOTONIC) < end) {
		unsigned int turns = 100000;

		asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
	}

	samples_collect(&samples, &event);
	EXPECT_GE(samples.nr, NR_SAMPLES);
}

TEST_HARNESS_MAIN
