// SPDX-License-Identifier: GPL-2.0
/*
 * Whether an event's samples are batched, for /proc/PID/fdinfo.
 */

#include <linux/log2.h>
#include <linux/perf_event.h>
#include <linux/seq_file.h>

#include "internal.h"

#define VETO(name)	const_ilog2(PERF_BATCH_VETO_##name)

static const char * const perf_batch_veto_names[] = {
	[VETO(PMU)]		= "pmu",
	[VETO(SAMPLE_TYPE)]	= "sample-type",
	[VETO(WAKEUP_EVENTS)]	= "wakeup-events",
	[VETO(OVERFLOW_ACTION)]	= "overflow-action",
	[VETO(AUX)]		= "aux",
	[VETO(CLOCK)]		= "clock",
	[VETO(BRANCH_FILTER)]	= "branch-filter",
	[VETO(GROUP_READ)]	= "group-read",
	[VETO(SIGNAL)]		= "signal",
	[VETO(NO_TIME)]		= "no-time",
	[VETO(REALTIME)]	= "realtime",
	[VETO(LOW_FREQUENCY)]	= "low-frequency",
	[VETO(RING)]		= "ring",
};

static unsigned int perf_event_vetoes(struct perf_event *event, u64 *sample_type)
{
	unsigned int vetoes;

	if (!event->pmu || !event->pmu->batch_vetoes)
		return PERF_BATCH_VETO_PMU;

	vetoes = event->pmu->batch_vetoes(event, sample_type);
	if (vetoes & PERF_BATCH_VETO_PMU)
		return PERF_BATCH_VETO_PMU;

	if (!IS_ENABLED(CONFIG_MMU_NOTIFIER))
		*sample_type |= event->attr.sample_type & PERF_SAMPLE_PAGE_WALK;

	vetoes |= perf_hold_vetoes(event);
	if (event->attr.freq)
		vetoes = perf_batch_vetoes(event, vetoes, sample_type);

	return vetoes | (*sample_type ? PERF_BATCH_VETO_SAMPLE_TYPE : 0);
}

/* The mutex of the event's context is held. */
void perf_show_batch_fdinfo(struct seq_file *m, struct perf_event *event)
{
	u64 sample_type = 0;
	unsigned long vetoes = perf_event_vetoes(event, &sample_type);
	unsigned int bit;

	seq_printf(m, "batch_eligible:\t%d\n", !vetoes);

	if (vetoes) {
		seq_puts(m, "batch_vetoes:");
		for_each_set_bit(bit, &vetoes, ARRAY_SIZE(perf_batch_veto_names))
			seq_printf(m, "%c%s", bit == __ffs(vetoes) ? '\t' : ' ',
				   perf_batch_veto_names[bit]);
		seq_putc(m, '\n');
	}

	if (vetoes & PERF_BATCH_VETO_SAMPLE_TYPE)
		seq_printf(m, "batch_sample_type:\t0x%llx\n", sample_type);

	seq_printf(m, "batch_records:\t%lld\n", atomic64_read(&event->drained_samples));
	seq_printf(m, "batch_drains:\t%lld\n", atomic64_read(&event->drains));
}
