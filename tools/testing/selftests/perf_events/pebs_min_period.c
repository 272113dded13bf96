// SPDX-License-Identifier: GPL-2.0
/* A period below Intel's minimum for a reload is raised, if the samples can say so. */
#include <sys/ioctl.h>

#include "lib/pebs_test.h"

/* Few, as this many in a tick must not be throttled. */
#define NR_SAMPLES	24
#define LONG_PERIOD	100003

enum { TWIN, SAMPLER, GROUP_SIZE };

FIXTURE(minimum) {
	struct pmu	pmu;
	struct event	event;
};

FIXTURE_VARIANT(minimum) {
	enum pmu_event	which;
	int		precise;
	__u64		period;
	__u64		minimum;
};

/* Erratum SKL161: with INV and CMASK, a shorter period gives redundant records. */
FIXTURE_VARIANT_ADD(minimum, skylake_cycles) {
	.which		= EVENT_CYCLES,
	.precise	= 2,
	.period		= 200,
	.minimum	= 1000,
};

/* With a shorter period, the distribution is not precise. */
FIXTURE_VARIANT_ADD(minimum, pdist) {
	.which		= EVENT_BRANCHES,
	.precise	= 3,
	.period		= 150,
	.minimum	= 256,
};

static bool has_pdist(const struct pmu *pmu)
{
	return pmu->pebs >= PEBS_ADAPTIVE && pmu->max_precise >= 3 &&
	       strcmp(pmu->name, "icelake") && strcmp(pmu->name, "Tremont");
}

FIXTURE_SETUP(minimum)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	if (variant->which == EVENT_CYCLES)
		REQUIRE(!strcmp(self->pmu.name, "skylake"), "needs Skylake");
	else
		REQUIRE(has_pdist(&self->pmu), "needs precise distribution");
	self->event = pmu_event(&self->pmu, variant->which, variant->period, variant->precise,
				PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
}

FIXTURE_TEARDOWN(minimum)
{
}

static void expect_period(struct __test_metadata *_metadata, struct event *event,
			  const struct event *twin, __u64 period)
{
	bool cycles = event->attr.type == PERF_TYPE_HARDWARE;
	__u64 data[2], counts[GROUP_SIZE], sum;
	struct samples samples = {};

	/* A turn takes some 5 to 20 cycles. */
	event_enable(twin);
	workload_spin[0].run(NR_SAMPLES * period / (cycles ? 8 : 1), data, 0);
	event_disable(twin);
	event_read_group(twin, counts, GROUP_SIZE);
	samples_collect(&samples, event);
	REQUIRE(!samples.throttles, "the event was throttled");

	ASSERT_GE(samples.nr, NR_SAMPLES / 2);
	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		if (event->attr.sample_type & PERF_SAMPLE_PERIOD)
			ASSERT_EQ(period, s->period);
	}
	sum = samples.nr * period;
	EXPECT_NEAR(counts[SAMPLER], sum, 15);
	/* The cycles of an assist are lost to the sampling event. */
	EXPECT_NEAR(counts[TWIN], sum, cycles ? 50 : 15);
}

TEST_F(minimum, holds_from_the_open)
{
	struct event twin = test_open_with_twin(_metadata, &self->event);

	expect_period(_metadata, &self->event, &twin, variant->minimum);
}

TEST_F(minimum, holds_for_a_new_period)
{
	struct event twin;

	self->event.attr.sample_period = LONG_PERIOD;
	twin = test_open_with_twin(_metadata, &self->event);
	event_ioctl(&self->event, PERF_EVENT_IOC_PERIOD, (unsigned long)&variant->period);
	expect_period(_metadata, &self->event, &twin, variant->minimum);
}

/* The reader will take each sample for the period that it asked for. */
TEST_F(minimum, yields_if_samples_lack_the_period)
{
	struct event twin;

	self->event.attr.sample_type = PERF_SAMPLE_IP;
	twin = test_open_with_twin(_metadata, &self->event);
	expect_period(_metadata, &self->event, &twin, variant->period);
}

/* Architectural PEBS reloads 32 bits, and would cut the period short. */
TEST(period_too_long_to_reload_is_refused)
{
	__u64 period = _BITULL(32) + LONG_PERIOD;
	struct event event;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	event = pmu_event(&pmu, EVENT_BRANCHES, LONG_PERIOD, 2, PERF_SAMPLE_IP);
	test_open_self(_metadata, &event);
	EXPECT_EQ(pmu.arch_pebs ? EINVAL : 0,
		  ioctl(event.fd, PERF_EVENT_IOC_PERIOD, &period) ? errno : 0);
}

TEST_HARNESS_MAIN
