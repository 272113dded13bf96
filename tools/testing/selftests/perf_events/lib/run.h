/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Run an event batched, and then unbatched for comparison. The two cannot run
 * together, as an unbatched event keeps all others on its CPU from batching.
 */
#ifndef PERF_EVENTS_LIB_RUN_H
#define PERF_EVENTS_LIB_RUN_H

#include "pebs_test.h"

enum mode { BATCHED, UNBATCHED, NR_MODES };

/* The members from @samples on cover the time from run_begin() to run_end(). */
struct run {
	struct event	event;
	enum mode	mode;
	int		cpu;

	struct samples	samples;
	__u64		interrupts;
	__u64		thread_ns;	// The caller's CPU time
};

/* Open @event on pmu->cpu, with a ring. @pid is as for perf_event_open(). */
static inline struct run run_open(struct __test_metadata *_metadata, const struct pmu *pmu,
				  const struct event *event, pid_t pid, enum mode mode)
{
	struct run run = { .event = *event, .mode = mode, .cpu = pmu->cpu };

	run.event.attr.wakeup_events = mode == UNBATCHED;
	test_open(_metadata, &run.event, pid, run.cpu, NULL);
	test_map(_metadata, &run.event, RING_PAGES);
	return run;
}

static inline void run_collect(struct run *run)
{
	samples_collect(&run->samples, &run->event);
}

/* Enable the event. If it was running, forget its samples so far. */
static inline void run_begin(struct run *run)
{
	run->interrupts = pmu_interrupts(run->cpu);
	run_collect(run);
	samples_free(&run->samples);

	/* The above takes a while, and read() drains. */
	event_count(&run->event);
	run->event.page->data_tail += event_ring_bytes(&run->event);
	event_enable(&run->event);
	run->thread_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline void run_end(struct run *run)
{
	run->thread_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - run->thread_ns;
	event_disable(&run->event);
	run->interrupts = pmu_interrupts(run->cpu) - run->interrupts;
	run_collect(run);
}

static inline void run_close(struct run *run)
{
	event_close(&run->event);
	samples_free(&run->samples);
}

/* Did @nr samples come in the way that the run's mode says? */
static inline void run_expect_mode_of(struct __test_metadata *_metadata, const struct run *run,
				      size_t nr)
{
	EXPECT_EQ(run->mode == BATCHED, pmu_batched(nr, run->interrupts))
		TH_LOG("%zu samples, %llu PMIs", nr, run->interrupts);
}

static inline void run_expect_mode(struct __test_metadata *_metadata, const struct run *run)
{
	run_expect_mode_of(_metadata, run, run->samples.nr);
}

#endif
