/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of precise events in frequency mode share. */
#ifndef PERF_EVENTS_PEBS_FREQUENCY_H
#define PERF_EVENTS_PEBS_FREQUENCY_H

#include "lib/run.h"

#define FREQUENCY	4000
#define NSEC_PER_SEC	1000000000ULL

/* Short beside a period, and long beside the clock read that follows. */
#define SPIN_LOOPS	5000

/* Each tick or sample moves the period an eighth of the way. The first ticks may be throttled. */
#define SETTLE_STEPS	50
#define SETTLE_TICKS	4

/* As perf record opens it, but for user space alone. */
static inline struct event frequency_event(const struct pmu *pmu, enum pmu_event which)
{
	struct event event = pmu_event(pmu, which, FREQUENCY, 2,
				       PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_PERIOD);

	event.attr.freq = 1;
	return event;
}

/* At a multiple of HZ, one sample of each tick can keep falling in the tick's own handler. */
static inline struct event frequency_event_with_kernel(const struct pmu *pmu)
{
	struct event event = frequency_event(pmu, EVENT_CYCLES);

	event.attr.sample_freq = FREQUENCY + 99;
	event.attr.exclude_kernel = 0;
	return event;
}

/* Run loop number @phase for as long as @nr samples should take. */
static inline void spin_for_samples(int phase, unsigned int nr)
{
	__u64 end = clock_ns(CLOCK_MONOTONIC) + nr * NSEC_PER_SEC / FREQUENCY, data[2];

	while (clock_ns(CLOCK_MONOTONIC) < end)
		workload_spin[phase].run(SPIN_LOOPS, data, 0);
}

/* Run loop 0 for @ns, and keep the ring of @run from filling up. */
static inline void spin_collecting(struct run *run, __u64 ns)
{
	__u64 end = clock_ns(CLOCK_MONOTONIC) + ns;

	while (clock_ns(CLOCK_MONOTONIC) < end) {
		spin_for_samples(0, 4);
		run_collect(run);
	}
}

static inline __u64 settle_ns(__u64 frequency)
{
	__u64 tick = tick_length_ns(), steps_per_sec = frequency + NSEC_PER_SEC / tick;

	return SETTLE_TICKS * tick + SETTLE_STEPS * NSEC_PER_SEC / steps_per_sec;
}

/* Begin a run once its period has settled. */
static inline void run_begin_settled(struct run *run)
{
	event_enable(&run->event);
	spin_collecting(run, settle_ns(run->event.attr.sample_freq));
	run_begin(run);
}

static inline size_t samples_in_phase(const struct samples *samples, int phase)
{
	size_t nr = 0;

	for (const struct sample *s = samples->all; s < samples_end(samples); s++)
		nr += workload_has(&workload_spin[phase], s->ip);
	return nr;
}

/* Does @event, which is running and mapped, take fewer PMIs than samples? */
static inline bool runs_batched(struct __test_metadata *_metadata, const struct pmu *pmu,
				struct event *event)
{
	struct samples samples = {};
	__u64 interrupts = pmu_interrupts(pmu->cpu);
	bool batched;

	/* By samples and not by time, for a busy machine; in steps, for a small ring. */
	for (int step = 0; samples.nr < 64; step++) {
		ASSERT_LT(step, 1000);
		spin_for_samples(0, 8);
		samples_collect(&samples, event);
	}
	batched = pmu_batched(samples.nr, pmu_interrupts(pmu->cpu) - interrupts);
	samples_free(&samples);
	return batched;
}

/* Only a stable TSC can date a record, and PREEMPT_RT never batches. */
static inline void require_frequency_pebs(struct __test_metadata *_metadata, struct pmu *pmu)
{
	struct event event;

	test_require_pebs(_metadata, pmu, PEBS_TIMED);
	REQUIRE(!read_number(0, "/sys/kernel/realtime"), "PREEMPT_RT does not batch");
	event = frequency_event(pmu, EVENT_CYCLES);
	test_open_self(_metadata, &event);
	event_enable(&event);
	REQUIRE(pmu_now(&event), "perf's clock is not the TSC");
	event_close(&event);
	wait_until_alone();
}

#endif
