// SPDX-License-Identifier: GPL-2.0
/* At each precise level, the count and the samples add up to the events that happened. */
#include "lib/pebs_test.h"

#define PERIOD		100003
#define NR_SAMPLES	20

enum { TWIN, SAMPLER, GROUP_SIZE };

FIXTURE(level) {
	struct pmu pmu;
};

FIXTURE_VARIANT(level) {
	int precise;
};

FIXTURE_VARIANT_ADD(level, 0) {
	.precise = 0,
};

FIXTURE_VARIANT_ADD(level, 1) {
	.precise = 1,
};

FIXTURE_VARIANT_ADD(level, 2) {
	.precise = 2,
};

FIXTURE_VARIANT_ADD(level, 3) {
	.precise = 3,
};

FIXTURE_SETUP(level)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	REQUIRE(self->pmu.max_precise >= variant->precise, "the PMU lacks this level");
}

FIXTURE_TEARDOWN(level)
{
}

static void check_totals(struct __test_metadata *_metadata, const struct pmu *pmu, int precise,
			 __u32 wakeup_events)
{
	struct event event = pmu_event(pmu, EVENT_INSTRUCTIONS, PERIOD, precise,
				       PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
	__u64 loops = (NR_SAMPLES * PERIOD + PERIOD / 2) / SPIN_INSTRUCTIONS;
	__u64 data[2], counts[GROUP_SIZE];
	struct samples samples = {};
	struct event twin;

	event.attr.wakeup_events = wakeup_events;
	twin = test_open_with_twin(_metadata, &event);
	event_enable(&twin);
	workload_spin[0].run(loops, data, 0);
	event_disable(&twin);
	event_read_group(&twin, counts, GROUP_SIZE);
	samples_collect(&samples, &event);
	REQUIRE(!samples.throttles, "the event was throttled");

	/* The rest is the way into and out of two system calls. */
	EXPECT_GE(counts[TWIN], loops * SPIN_INSTRUCTIONS);
	EXPECT_LE(counts[TWIN], loops * SPIN_INSTRUCTIONS + PERIOD / 10);
	test_expect_exact(_metadata, counts[TWIN], counts[SAMPLER], precise ? samples.nr : 0);

	EXPECT_EQ(NR_SAMPLES, samples.nr);
	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		ASSERT_EQ(PERIOD, s->period);
		ASSERT_EQ(precise >= 2, !!(s->record->misc & PERF_RECORD_MISC_EXACT_IP));
		/* With skid, the PMI may find the CPU in the kernel. */
		if (precise)
			ASSERT_TRUE(workload_has(&workload_spin[0], s->ip));
	}
}

TEST_F(level, totals_agree)
{
	check_totals(_metadata, &self->pmu, variant->precise, 0);
}

TEST_F(level, totals_agree_with_a_wakeup_for_each_sample)
{
	check_totals(_metadata, &self->pmu, variant->precise, 1);
}

TEST_HARNESS_MAIN
