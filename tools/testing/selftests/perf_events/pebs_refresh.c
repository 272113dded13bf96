// SPDX-License-Identifier: GPL-2.0
/* PERF_EVENT_IOC_REFRESH gives exactly as many samples as it says, and a large limit batches. */
#include "lib/pebs_test.h"

#define PERIOD	5003

FIXTURE(refresh) {
	struct pmu pmu;
};

FIXTURE_VARIANT(refresh) {
	size_t	limit;
	bool	batches;
};

FIXTURE_VARIANT_ADD(refresh, one)	{ .limit = 1 };
FIXTURE_VARIANT_ADD(refresh, few)	{ .limit = 7 };
FIXTURE_VARIANT_ADD(refresh, many)	{ .limit = 500, .batches = true };

FIXTURE_SETUP(refresh)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
}

FIXTURE_TEARDOWN(refresh)
{
}

TEST_F(refresh, stops_at_its_limit)
{
	struct event event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_IP);
	__u64 data[2], interrupts = pmu_interrupts(self->pmu.cpu);
	struct samples samples = {};

	test_open_self(_metadata, &event);
	event_ioctl(&event, PERF_EVENT_IOC_REFRESH, variant->limit);
	workload_spin[0].run((variant->limit + 100) * PERIOD, data, 0);
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;

	EXPECT_LT(event_count(&event), (variant->limit + 50) * PERIOD);
	samples_collect(&samples, &event);
	EXPECT_EQ(variant->limit, samples.nr);
	if (variant->batches)
		EXPECT_TRUE(pmu_batched(samples.nr, interrupts));
}

TEST_HARNESS_MAIN
