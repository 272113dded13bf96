// SPDX-License-Identifier: GPL-2.0
/* A large-PEBS record becomes a sample within two ticks, with no task switch to drain it. */
#include "lib/pebs_test.h"

#define PERIOD		20011
#define NR_SAMPLES	5

/* An interrupt takes some hundreds of branches. */
#define IDLE_PERIOD	1009
#define NR_IPIS		100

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

/* Interrupts give the idle task records, and nothing switches to another task. */
TEST(idle_cpu_delivers)
{
	struct event event, clock = {
		.attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK },
	};
	struct samples in_time = {}, rest = {};
	size_t nr_idle = 0;
	__u64 deadline;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	pin_to_cpu(test_other_cpu(_metadata, &pmu));
	event = pmu_event(&pmu, EVENT_BRANCHES, IDLE_PERIOD, 2, PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	event.attr.exclude_kernel = 0;
	test_open(_metadata, &clock, -1, pmu.cpu, NULL);
	test_open(_metadata, &event, -1, pmu.cpu, NULL);
	test_map(_metadata, &event, RING_PAGES);
	event_enable(&event);
	REQUIRE(pmu_now(&event), "perf's clock is not the TSC");

	/* Each read sends an IPI, and leaves PEBS alone. */
	for (int i = 0; i < NR_IPIS; i++) {
		event_count(&clock);
		usleep(50);
	}
	deadline = pmu_now(&event);
	usleep(MAX_AGE_NS / 1000);
	samples_collect(&in_time, &event);
	event_disable(&event);
	samples_collect(&rest, &event);

	if (rest.nr)
		ASSERT_GT(rest.all[0].time, deadline);
	for (const struct sample *s = in_time.all; s < samples_end(&in_time); s++)
		nr_idle += !s->tid;
	REQUIRE(nr_idle || in_time.nr < NR_SAMPLES, "other tasks took the CPU");
	EXPECT_GE(in_time.nr, NR_SAMPLES);
}

TEST_HARNESS_MAIN
