/* SPDX-License-Identifier: GPL-2.0 */
/* All that a test of PEBS or LBR includes. */
#ifndef PERF_EVENTS_LIB_PEBS_TEST_H
#define PERF_EVENTS_LIB_PEBS_TEST_H

#include "test.h"

#include "pmu.h"
#include "workload.h"

/* Find the PMU and move to pmu->cpu. Skips unless it has PEBS of @level or better. */
static inline void test_require_pebs(struct __test_metadata *_metadata, struct pmu *pmu,
				     enum pebs_level level)
{
	static const char * const needs[] = {
		[PEBS_BASIC]		= "PEBS",
		[PEBS_TIMED]		= "PEBS format 3 or later, on bare metal",
		[PEBS_ADAPTIVE]		= "adaptive PEBS",
		[PEBS_SNAPSHOTS]	= "PEBS counter snapshots",
	};
	const char *missing = pmu_find(pmu);

	REQUIRE(!missing, "%s", missing);
	REQUIRE(pmu->pebs >= level, "needs %s", needs[level]);
	pin_to_cpu(pmu->cpu);
}

/* A CPU of the PMU other than pmu->cpu. Skips if there is none. */
static inline int test_other_cpu(struct __test_metadata *_metadata, const struct pmu *pmu)
{
	int cpu = 0;

	while (!CPU_ISSET(cpu, &pmu->cpus))
		cpu++;
	REQUIRE(cpu != pmu->cpu, "needs two CPUs");
	return cpu;
}

/*
 * Open @event in a group under its counting twin, with a ring. Enabling the
 * twin starts both, and one event_read_group() reads the twin, then @event.
 */
static inline struct event test_open_with_twin(struct __test_metadata *_metadata,
					       struct event *event)
{
	struct event twin = *event;

	/* This would compete for the only counter that it can use. */
	if (twin.attr.config == INST_RETIRED_PREC_DIST)
		twin.attr.config = INST_RETIRED_ANY;
	twin.attr.sample_period = 0;
	twin.attr.sample_type = 0;
	twin.attr.precise_ip = 0;
	twin.attr.read_format = PERF_FORMAT_GROUP;
	test_open(_metadata, &twin, 0, -1, NULL);

	event->attr.disabled = 0;
	test_open(_metadata, event, 0, -1, &twin);
	test_map(_metadata, event, RING_PAGES);
	return twin;
}

/* The count of an event that has written @records may trail its twin's only by the armed events. */
static inline void test_expect_exact(struct __test_metadata *_metadata, __u64 twin, __u64 count,
				     size_t records)
{
	EXPECT_LE(count, twin);
	EXPECT_GE(count + records * MAX_ARMED_EVENTS, twin);
}

#endif
