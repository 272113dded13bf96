// SPDX-License-Identifier: GPL-2.0
/*
 * Large PEBS for frequency events; kernel/events/batch.c has the policy.
 *
 * While such an event batches it is an ordinary large-PEBS event with
 * auto-reload, but for a lower threshold. Otherwise it has neither.
 */

#include <linux/perf_event.h>

#include <asm/timer.h>

#include "../perf_event.h"

#define PEBS_BATCH_FLAGS	(PERF_X86_EVENT_AUTO_RELOAD | PERF_X86_EVENT_LARGE_PEBS)

/* The first format with a time stamp in the record. */
#define PEBS_FORMAT_SKL		3

/* The limit of x86_perf_event_set_period(). */
#define PEBS_MIN_RELOAD		2
/* The SDM's limit for precise distribution. */
#define PEBS_MIN_RELOAD_PDIST	256
/* SKL161: with INV and CMASK, shorter periods give redundant records. */
#define PEBS_MIN_RELOAD_SKL161	1000

static u64 pebs_min_reload(struct perf_event *event)
{
	s64 period = PEBS_MIN_RELOAD;

	if (x86_pmu.intel_cap.pebs_format == PEBS_FORMAT_SKL &&
	    (event->hw.config & ARCH_PERFMON_EVENTSEL_INV))
		return PEBS_MIN_RELOAD_SKL161;

	/* With these formats, the only events that have a limit are PDist ones. */
	if (x86_pmu.limit_period)
		x86_pmu.limit_period(event, &period);

	return period > PEBS_MIN_RELOAD ? max(period, PEBS_MIN_RELOAD_PDIST) : period;
}

/* Offer to batch a precise frequency event whose sample type suits large PEBS. */
void intel_pmu_pebs_batch_config(struct perf_event *event)
{
	u64 max_reload = x86_pmu.arch_pebs ? ARCH_PEBS_RELOAD >> 1 : x86_pmu.max_period;

	if (x86_pmu.intel_cap.pebs_format < PEBS_FORMAT_SKL || !using_native_sched_clock())
		return;

	/* An aborted transaction rolls a checkpointed counter back. */
	if (event->hw.config & HSW_IN_TX_CHECKPOINTED)
		return;

	if (perf_batch_init(event, pebs_min_reload(event), max_reload))
		event->hw.flags |= PERF_X86_EVENT_FREQ_BATCH;
}

/* Follow the core's decision, in pmu::start() and before PEBS is enabled. */
void intel_pmu_pebs_batch_start(struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	bool batching = perf_event_is_batching(event);
	struct hw_perf_event *hwc = &event->hw;

	if (batching != !!(hwc->flags & PERF_X86_EVENT_LARGE_PEBS)) {
		intel_pmu_pebs_del(event);
		hwc->flags ^= PEBS_BATCH_FLAGS;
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
