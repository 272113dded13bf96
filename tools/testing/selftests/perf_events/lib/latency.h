/* SPDX-License-Identifier: GPL-2.0 */
/* Sample the latency of the two loads in workload_misses. */
#ifndef PERF_EVENTS_LIB_LATENCY_H
#define PERF_EVENTS_LIB_LATENCY_H

#include "pebs_test.h"

/* What is typical of a load: medians, as any single one may be disturbed. */
struct load_profile {
	size_t			nr;
	__u64			latency;
	union perf_mem_data_src	source;
};

struct latency_run {
	struct samples		samples;
	bool			batched;
	struct load_profile	hit;
	struct load_profile	miss;
};

static inline int compare_u64(const void *a, const void *b)
{
	const __u64 *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static inline __u64 median(__u64 *values, size_t nr)
{
	qsort(values, nr, sizeof(*values), compare_u64);
	return nr ? values[nr / 2] : 0;
}

static inline struct load_profile profile_load(const struct samples *samples, __u64 ip,
					       __u64 weight_type)
{
	__u64 *latencies = resize(NULL, (samples->nr + 1) * sizeof(__u64));
	__u64 *sources = resize(NULL, (samples->nr + 1) * sizeof(__u64));
	struct load_profile profile = {};

	for (const struct sample *s = samples->all; s < samples_end(samples); s++) {
		if (s->ip != ip)
			continue;
		latencies[profile.nr] = weight_type == PERF_SAMPLE_WEIGHT ? s->weight.full :
									   s->weight.var1_dw;
		sources[profile.nr++] = s->data_src.val;
	}
	profile.latency = median(latencies, profile.nr);
	profile.source.val = median(sources, profile.nr);
	free(latencies);
	free(sources);
	return profile;
}

/* @fields are added to the IP. They must include one of the two weight types. */
static inline struct latency_run sample_latencies(struct __test_metadata *_metadata,
						  const struct pmu *pmu, __u64 fields,
						  __u32 wakeup_events)
{
	/* The CPU tags only some loads, so the length of a run cannot be known. */
	const size_t period = 502, wanted = 32, max_rounds = 1000, size = 1 << 18;
	__u64 weight_type = fields & PERF_SAMPLE_WEIGHT_TYPE, interrupts;
	void *buffer = map_pages(size);
	struct latency_run run = {};
	struct event event;

	REQUIRE(pmu_has_event(pmu, EVENT_MEM_LOADS), "no load latency event");
	event = pmu_event(pmu, EVENT_MEM_LOADS, period, 2, PERF_SAMPLE_IP | fields);
	event.attr.wakeup_events = wakeup_events;
	test_open_self(_metadata, &event);

	interrupts = pmu_interrupts(pmu->cpu);
	for (size_t round = 0; run.hit.nr < wanted || run.miss.nr < wanted; round++) {
		/* An even spacing of the records would always pick the same load. */
		__u64 next_period = period + round % 2;

		ASSERT_LT(round, max_rounds);
		event_ioctl(&event, PERF_EVENT_IOC_PERIOD, (unsigned long)&next_period);
		event_enable(&event);
		workload_misses.run(wanted * period, buffer, size);
		event_disable(&event);

		samples_collect(&run.samples, &event);
		run.hit = profile_load(&run.samples, (unsigned long)workload_hit_load, weight_type);
		run.miss = profile_load(&run.samples, workload_misses.load, weight_type);
	}
	run.batched = pmu_batched(run.samples.nr, pmu_interrupts(pmu->cpu) - interrupts);

	event_close(&event);
	munmap(buffer, size);
	return run;
}

#endif
