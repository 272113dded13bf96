// SPDX-License-Identifier: GPL-2.0
/*
 * A PMU marks the fields that it has supplied in perf_sample_data::sample_flags.
 * Those must survive, and the core must fill in all others. Needs no hardware PMU.
 */
#include <sched.h>
#include <sys/prctl.h>

#include "lib/test.h"

#define NR_PAGES	32
#define CLOCK_PERIOD_NS	100000

#define NO_DATA_SRC	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) |	\
			 PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

FIXTURE(sample_flags) {
	struct samples	samples;
	int		cpu;
};

FIXTURE_SETUP(sample_flags)
{
	self->cpu = sched_getcpu();
	pin_to_cpu(self->cpu);
}

FIXTURE_TEARDOWN(sample_flags)
{
	samples_free(&self->samples);
}

static struct event software_event(__u64 config, __u64 period, __u64 sample_type)
{
	return (struct event) {
		.attr = {
			.type		= PERF_TYPE_SOFTWARE,
			.config		= config,
			.sample_period	= period,
			.sample_type	= sample_type,
			.disabled	= 1,
			.exclude_kernel	= 1,
			.exclude_hv	= 1,
		},
	};
}

TEST_F(sample_flags, supplied_address_survives)
{
	struct event event = software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, PERF_SAMPLE_ADDR);
	size_t size = NR_PAGES * getpagesize(), seen = 0;
	char *pages = map_pages(size);

	ASSERT_EQ(0, madvise(pages, size, MADV_DONTNEED));
	test_open_self(_metadata, &event);

	event_enable(&event);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		__atomic_store_n(pages + offset, 1, __ATOMIC_RELAXED);
	event_disable(&event);
	samples_collect(&self->samples, &event);

	/* The test's own code and stack may fault as well. */
	for (const struct sample *s = self->samples.all; s < samples_end(&self->samples); s++) {
		if (s->addr == (unsigned long)pages + seen * getpagesize() && seen < NR_PAGES)
			seen++;
	}
	EXPECT_EQ(NR_PAGES, seen);
}

TEST_F(sample_flags, supplied_raw_data_survives)
{
	static const char name[] = "sample-flags";
	struct event event;

	REQUIRE(tracepoint_event(&event, "task/task_rename"), "no access to tracepoints");
	event.attr.sample_period = 1;
	event.attr.sample_type = PERF_SAMPLE_RAW;
	test_open_self(_metadata, &event);

	event_enable(&event);
	ASSERT_EQ(0, prctl(PR_SET_NAME, name));
	event_disable(&event);
	samples_collect(&self->samples, &event);

	ASSERT_EQ(1, self->samples.nr);
	EXPECT_NE(NULL, memmem(self->samples.all->raw, self->samples.all->raw_size,
			       name, sizeof(name)));
}

/* The clock supplies only the period. The rest would be whatever the stack held. */
TEST_F(sample_flags, other_fields_are_filled_in)
{
	struct event event = software_event(PERF_COUNT_SW_TASK_CLOCK, CLOCK_PERIOD_NS,
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
		PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
		PERF_SAMPLE_TRANSACTION);
	__u64 start, end;

	event.attr.use_clockid = 1;
	event.attr.clockid = CLOCK_MONOTONIC_RAW;
	test_open_self(_metadata, &event);

	start = clock_ns(CLOCK_MONOTONIC_RAW);
	event_enable(&event);
	while (self->samples.nr < 32)
		samples_collect(&self->samples, &event);
	event_disable(&event);
	end = clock_ns(CLOCK_MONOTONIC_RAW);

	for (const struct sample *s = self->samples.all; s < samples_end(&self->samples); s++) {
		ASSERT_NE(0, s->ip);
		ASSERT_EQ(getpid(), s->pid);
		ASSERT_EQ(gettid(), s->tid);
		ASSERT_GE(s->time, start);
		ASSERT_LE(s->time, end);
		ASSERT_EQ(event.id, s->id);
		ASSERT_EQ(event.id, s->stream_id);
		ASSERT_EQ(self->cpu, s->cpu);
		ASSERT_EQ(CLOCK_PERIOD_NS, s->period);
		ASSERT_EQ(0, s->addr);
		ASSERT_EQ(sizeof(__u32), s->raw_size);
		ASSERT_EQ(0, s->weight.full);
		ASSERT_EQ(NO_DATA_SRC, s->data_src.val);
		ASSERT_EQ(0, s->transaction);
	}
}

TEST_HARNESS_MAIN
