// SPDX-License-Identifier: GPL-2.0
/* A frequency event takes a PMI for each sample if batching could change what its user sees. */
#include "pebs_frequency.h"

FIXTURE(veto) {
	struct pmu pmu;
};

FIXTURE_VARIANT(veto) {
	__u64	with;
	__u64	without;
	__u32	wakeup_bytes;
	bool	wakeup_each;
	bool	sigtrap;
	bool	clockid;
};

FIXTURE_VARIANT_ADD(veto, wakeup_events)	{ .wakeup_each = true };
FIXTURE_VARIANT_ADD(veto, low_watermark)	{ .wakeup_bytes = 1 };
FIXTURE_VARIANT_ADD(veto, sigtrap)		{ .sigtrap = true };
FIXTURE_VARIANT_ADD(veto, clockid)		{ .clockid = true };
FIXTURE_VARIANT_ADD(veto, no_time)		{ .without = PERF_SAMPLE_TIME };
FIXTURE_VARIANT_ADD(veto, callchain)		{ .with = PERF_SAMPLE_CALLCHAIN };
FIXTURE_VARIANT_ADD(veto, read)			{ .with = PERF_SAMPLE_READ };

FIXTURE_SETUP(veto)
{
	require_frequency_pebs(_metadata, &self->pmu);
	signal(SIGTRAP, SIG_IGN);
}

FIXTURE_TEARDOWN(veto)
{
}

TEST_F(veto, takes_each_interrupt)
{
	struct event control = frequency_event(&self->pmu, EVENT_CYCLES), event = control;

	test_open_self(_metadata, &control);
	event_enable(&control);
	REQUIRE(runs_batched(_metadata, &self->pmu, &control), "frequency events do not batch");
	EXPECT_FALSE(!!control.page->cap_user_rdpmc);
	event_close(&control);

	event.attr.sample_type = (event.attr.sample_type | variant->with) & ~variant->without;
	event.attr.watermark = !!variant->wakeup_bytes;
	event.attr.wakeup_events = variant->wakeup_bytes ?: variant->wakeup_each;
	event.attr.sigtrap = variant->sigtrap;
	event.attr.remove_on_exec = variant->sigtrap;
	event.attr.use_clockid = variant->clockid;
	event.attr.clockid = variant->clockid ? CLOCK_MONOTONIC : 0;
	test_open(_metadata, &event, 0, self->pmu.cpu, NULL);
	test_map(_metadata, &event, RING_PAGES);
	event_enable(&event);
	EXPECT_FALSE(runs_batched(_metadata, &self->pmu, &event));

	/* This is the way to opt out. */
	if (variant->wakeup_each && read_number(0, DEVICES "%s/rdpmc", self->pmu.device))
		EXPECT_TRUE(!!event.page->cap_user_rdpmc);
}

TEST_HARNESS_MAIN
