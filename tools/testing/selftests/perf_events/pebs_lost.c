// SPDX-License-Identifier: GPL-2.0
/* A batch overflows the ring. The loss is reported, and the samples after it are intact. */
#include "lib/pebs_test.h"

#define PERIOD		1009
/* One page holds 256 of these samples. */
#define TOO_MANY	300
#define A_FEW		16

TEST(time_goes_forward_across_a_loss)
{
	struct samples samples = {};
	size_t steps_back = 0;
	struct event event;
	struct pmu pmu;
	__u64 data[2];

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	event = pmu_event(&pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_TIME);
	event.attr.sample_id_all = 1;
	test_open(_metadata, &event, 0, -1, NULL);
	test_map(_metadata, &event, 1);
	REQUIRE(pmu_now(&event), "perf's clock is not the TSC");

	for (int round = 0; round < 2; round++) {
		event_enable(&event);
		workload_spin[0].run((round ? A_FEW : TOO_MANY) * PERIOD, data, 0);
		event_disable(&event);
		samples_collect(&samples, &event);
	}
	ASSERT_NE(0, samples.lost);
	/* Each of the two stops may catch the counter armed. */
	ASSERT_LE(samples.nr + samples.lost, event_count(&event) / PERIOD);
	ASSERT_GE(samples.nr + samples.lost + 2, event_count(&event) / PERIOD);

	for (size_t i = 1; i < samples.nr; i++)
		steps_back += samples.all[i].time < samples.all[i - 1].time;
	EXPECT_EQ(0, steps_back);
}

TEST_HARNESS_MAIN
