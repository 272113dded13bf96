// SPDX-License-Identifier: GPL-2.0
/* An event with a fixed period batches exactly if its records hold all that it asks for. */
#include "lib/pebs_test.h"

#define PERIOD		10007
#define NR_SAMPLES	16
#define MAX_ROUNDS	1000

#define SEGMENT_REGS	(REG_BIT(CS) | REG_BIT(SS) | REG_BIT(DS) | REG_BIT(ES) |	\
			 REG_BIT(FS) | REG_BIT(GS))
#define RECORDED_REGS	((REG_BIT(64_MAX) - 1) & ~SEGMENT_REGS)

FIXTURE(event) {
	struct pmu pmu;
};

FIXTURE_VARIANT(event) {
	__u64	fields;
	__u64	regs;
	__u32	wakeup;
	int	clockid;
	bool	watermark;
	bool	kernel;
	bool	batches;
};

FIXTURE_VARIANT_ADD(event, ids) {
	.fields		= PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER |
			  PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, watermark) {
	.wakeup		= 4096,
	.watermark	= true,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, wakeup_events) {
	.wakeup		= 1,
};

FIXTURE_VARIANT_ADD(event, intr_regs) {
	.fields		= PERF_SAMPLE_REGS_INTR,
	.regs		= RECORDED_REGS,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, intr_regs_with_a_segment) {
	.fields		= PERF_SAMPLE_REGS_INTR,
	.regs		= REG_BIT(AX) | REG_BIT(CS),
};

FIXTURE_VARIANT_ADD(event, user_regs) {
	.fields		= PERF_SAMPLE_REGS_USER,
	.regs		= RECORDED_REGS,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, user_regs_with_a_segment) {
	.fields		= PERF_SAMPLE_REGS_USER,
	.regs		= REG_BIT(AX) | REG_BIT(CS),
};

/* A record from the kernel has no user registers. */
FIXTURE_VARIANT_ADD(event, user_regs_with_kernel) {
	.fields		= PERF_SAMPLE_REGS_USER,
	.regs		= REG_BIT(AX),
	.kernel		= true,
};

FIXTURE_VARIANT_ADD(event, cgroup) {
	.fields		= PERF_SAMPLE_CGROUP,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, data_page_size) {
	.fields		= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE,
	.batches	= true,
};

FIXTURE_VARIANT_ADD(event, raw_clock) {
	.fields		= PERF_SAMPLE_TIME,
	.clockid	= CLOCK_MONOTONIC_RAW,
	.batches	= true,
};

/* NTP steers this clock, so an old TSC value cannot be converted. */
FIXTURE_VARIANT_ADD(event, monotonic_clock) {
	.fields		= PERF_SAMPLE_TIME,
	.clockid	= CLOCK_MONOTONIC,
};

FIXTURE_SETUP(event)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	if (variant->clockid == CLOCK_MONOTONIC_RAW)
		REQUIRE(clocksource_is_tsc(), "the clocksource is not the TSC");
}

FIXTURE_TEARDOWN(event)
{
}

TEST_F(event, batches_only_if_it_can)
{
	struct event event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2,
				       PERF_SAMPLE_IP | variant->fields);
	struct samples samples = {};
	__u64 data[2], interrupts;

	if (variant->fields & PERF_SAMPLE_REGS_INTR)
		event.attr.sample_regs_intr = variant->regs;
	else
		event.attr.sample_regs_user = variant->regs;
	event.attr.wakeup_events = variant->wakeup;
	event.attr.watermark = variant->watermark;
	event.attr.use_clockid = !!variant->clockid;
	event.attr.clockid = variant->clockid;
	event.attr.exclude_kernel = !variant->kernel;
	test_open_self(_metadata, &event);

	interrupts = pmu_interrupts(self->pmu.cpu);
	/* One round is enough unless the event is throttled. */
	for (int round = 0; samples.nr < NR_SAMPLES; round++) {
		ASSERT_LT(round, MAX_ROUNDS);
		event_enable(&event);
		workload_spin[0].run(NR_SAMPLES * PERIOD + PERIOD / 2, data, 0);
		event_disable(&event);
		samples_collect(&samples, &event);
	}
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;

	EXPECT_EQ(variant->batches, pmu_batched(samples.nr, interrupts))
		TH_LOG("%zu samples, %llu PMIs", samples.nr, interrupts);
}

TEST_HARNESS_MAIN
