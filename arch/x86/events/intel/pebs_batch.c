// SPDX-License-Identifier: GPL-2.0
/*
 * Large PEBS for frequency events; kernel/events/batch.c has the policy.
 *
 * While such an event batches it is an ordinary large-PEBS event with
 * auto-reload, but for a lower threshold. Otherwise it has neither.
 */

#include <linux/perf_event.h>
#include <linux/sched/clock.h>

#include <asm/timer.h>

#include "../perf_event.h"

#define PEBS_BATCH_FLAGS	(PERF_X86_EVENT_AUTO_RELOAD | PERF_X86_EVENT_LARGE_PEBS)

/* The first format with a time stamp in the record. */
#define PEBS_FORMAT_SKL		3

/* The limit of x86_perf_event_set_period(). */
#define PEBS_MIN_RELOAD		2

/* What stands in the way of a frequency event, but not of one with a period? */
unsigned int intel_pmu_pebs_batch_vetoes(struct perf_event *event)
{
	/* An aborted transaction rolls a checkpointed counter back. */
	if (x86_pmu.intel_cap.pebs_format < PEBS_FORMAT_SKL ||
	    (event->hw.config & HSW_IN_TX_CHECKPOINTED))
		return PERF_BATCH_VETO_PMU;

	/* That is for good, so the event may as well keep user rdpmc. */
	if (!using_native_sched_clock() || !sched_clock_stable())
		return PERF_BATCH_VETO_CLOCK;

	if (needs_branch_stack(event) && !intel_pmu_lbr_is_plain(event))
		return PERF_BATCH_VETO_BRANCH_FILTER;

	return 0;
}

/* Offer to batch a frequency event that has no veto. Returns true if the core may. */
bool intel_pmu_pebs_batch_config(struct perf_event *event)
{
	u64 min_period = max(intel_pmu_pebs_min_period(event), PEBS_MIN_RELOAD);

	if (!perf_batch_init(event, min_period, intel_pmu_pebs_max_period()))
		return false;

	event->hw.flags |= PERF_X86_EVENT_FREQ_BATCH;
	return true;
}

/* Follow the core's decision, in pmu::start() and before PEBS is enabled. */
void intel_pmu_pebs_batch_start(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	bool batching = perf_event_is_batching(event);
	struct hw_perf_event *hwc = &event->hw;

	if (batching != !!(hwc->flags & PERF_X86_EVENT_LARGE_PEBS)) {
		intel_pmu_pebs_del(event);
		x86_event_change_flags(event, 0, PEBS_BATCH_FLAGS);
		intel_pmu_pebs_add(event);
	}

	if (batching)
		cpuc->pebs_batching |= BIT_ULL(hwc->idx);
}

/* After how many records do the batching events, which share a buffer, want a PMI? */
unsigned int intel_pmu_pebs_batch_records(struct cpu_hw_events *cpuc)
{
	unsigned int size = 0, room = PERF_HOLD_MAX;
	u64 mask;

	for (mask = cpuc->pebs_batching; mask; mask &= mask - 1) {
		struct perf_batch *batch = &cpuc->events[__ffs64(mask)]->hw.batch;

		size += batch->size;
		room = min(room, batch->room);
	}
	return min(size, room);
}

/* Runs at the end of a PMI, as a restart in the middle of the drain would miscount. */
void intel_pmu_pebs_batch_interrupt(struct cpu_hw_events *cpuc)
{
	u64 mask;

	for (mask = cpuc->pebs_batching; mask; mask &= mask - 1) {
		int idx = __ffs64(mask);

		/* An earlier event may have throttled its group. */
		if (!(cpuc->pebs_batching & BIT_ULL(idx)) || !perf_batch_is_full(cpuc->events[idx]))
			continue;

		/* The SDM wants PEBS off while the DS area changes. */
		static_call_cond(x86_pmu_pebs_disable_all)();
		perf_batch_interrupt(cpuc->events[idx]);
		static_call_cond(x86_pmu_pebs_enable_all)();
	}
}
