// SPDX-License-Identifier: GPL-2.0
/*
 * Samples that a PMU holds back.
 *
 * Some PMUs store samples and interrupt only after many. Such a sample is
 * completed later, from the state of the kernel at that time, and does not pass
 * the overflow handler. This file limits holding to where nobody can tell.
 */

#include <linux/mmu_notifier.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/syscore_ops.h>
#include <linux/tick.h>

#include "internal.h"

static bool perf_suspended __read_mostly;

DEFINE_PER_CPU(unsigned int, perf_held_written);

#ifdef CONFIG_MMU_NOTIFIER

/* In mm_struct::perf_changes */
#define PERF_MM_HELD		INT_MIN

/* How often a CPU then refuses to hold, after a flush that did not pay */
#define PERF_MM_PAUSE		16

DEFINE_STATIC_KEY_FALSE(perf_held_mappings);

static DEFINE_PER_CPU(bool, perf_holds_mappings);
static DEFINE_PER_CPU(unsigned int, perf_mappings_pause);

static bool perf_watches_mappings(void)
{
	return static_branch_unlikely(&perf_held_mappings);
}

static bool perf_may_hold_mappings(void)
{
	struct mm_struct *mm = current->mm;
	int changes;

	if (!mm)
		return true;

	if (__this_cpu_read(perf_mappings_pause)) {
		__this_cpu_dec(perf_mappings_pause);
		return false;
	}

	if (!__this_cpu_read(perf_holds_mappings)) {
		__this_cpu_write(perf_holds_mappings, true);
		/* Either this sees a change begin, or perf_flush_mappings() sees the flag. */
		smp_mb();
	}

	changes = atomic_read(&mm->perf_changes) ?:
		  atomic_cmpxchg(&mm->perf_changes, 0, PERF_MM_HELD);
	return !(changes & ~PERF_MM_HELD);
}

static bool perf_cpu_holds_mappings(int cpu, void *mm)
{
	return READ_ONCE(per_cpu(perf_holds_mappings, cpu));
}

static void __perf_flush_mappings(void *mm)
{
	unsigned int written = __this_cpu_read(perf_held_written);

	/* A task switch has flushed. */
	if (current->mm != mm)
		return;

	perf_flush_samples();
	if (__this_cpu_read(perf_held_written) - written < 2)
		__this_cpu_write(perf_mappings_pause, PERF_MM_PAUSE);

	/* Only now may another change of @mm pass this CPU by. */
	smp_store_release(this_cpu_ptr(&perf_holds_mappings), false);
}

/*
 * A change of page tables begins, and has counted itself in @mm. Other threads
 * go on sampling the old page, so that count makes them hold nothing.
 */
void perf_flush_mappings(struct mm_struct *mm)
{
	on_each_cpu_cond_mask(perf_cpu_holds_mappings, __perf_flush_mappings, mm, true,
			      mm_cpumask(mm));
	/* Whoever skips the flush from now on must come after it. */
	smp_mb__before_atomic();
	atomic_andnot(PERF_MM_HELD, &mm->perf_changes);
}

/*
 * A batched TLB flush comes after the end of its invalidations. Until then this
 * CPU has sampled the old pages, and new ones are mapped without notice.
 */
void __perf_remote_tlb_flush(void)
{
	if (__this_cpu_read(perf_holds_mappings))
		perf_flush_samples();
}

void perf_held_account(struct perf_event *event, bool add)
{
	if (!(event->attach_state & PERF_ATTACH_SCHED_CB) || !event->attr.precise_ip ||
	    !(event->attr.sample_type & PERF_SAMPLE_PAGE_WALK))
		return;

	if (add)
		static_branch_inc(&perf_held_mappings);
	else
		static_branch_dec(&perf_held_mappings);
}

#else

static bool perf_watches_mappings(void)
{
	return false;
}

static bool perf_may_hold_mappings(void)
{
	return false;
}

void perf_held_account(struct perf_event *event, bool add)
{
}

#endif /* CONFIG_MMU_NOTIFIER */

/* Does a sample of @event read counts that its PMU cannot have noted? */
static bool perf_reads_other_pmus(struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;

	if (!(event->attr.sample_type & PERF_SAMPLE_READ) ||
	    !(event->attr.read_format & PERF_FORMAT_GROUP))
		return false;

	for_each_sibling_event(sibling, leader) {
		if (sibling->pmu != event->pmu)
			return true;
	}
	return leader->pmu != event->pmu;
}

/* Why can no PMU hold samples of @event? */
inline unsigned int perf_hold_vetoes(struct perf_event *event)
{
	unsigned int vetoes = 0;

	/* A guest's samples go to its own buffer. */
	if (perf_event_has_overflow_action(event) && !event->attr.exclude_host)
		vetoes |= PERF_BATCH_VETO_OVERFLOW_ACTION;

	if (perf_reads_other_pmus(event))
		vetoes |= PERF_BATCH_VETO_GROUP_READ;

	return vetoes;
}

/**
 * perf_hold_limit - How many samples may the PMU collect before it interrupts?
 * @event:	an event that runs on this CPU
 *
 * Ask when the event starts, after each drain, in pmu::flush() and after a task
 * switch. IRQs must be disabled.
 *
 * Return: at least 1, which means an interrupt for each sample.
 */
unsigned int perf_hold_limit(struct perf_event *event)
{
	int refresh = atomic_read(&event->event_limit);

	if (perf_hold_vetoes(event) || perf_suspended)
		return 1;

	/* An exiting task loses its ids with no further flush. */
	if (!event->attr.exclude_kernel && (current->flags & PF_EXITING))
		return 1;

	/* Only the tick bounds the age of a sample. A frequency event keeps it running. */
	if ((!event->attr.exclude_kernel && is_idle_task(current)) ||
	    (!event->attr.freq && tick_nohz_full_cpu(smp_processor_id())))
		return 1;

	if ((event->attr.sample_type & PERF_SAMPLE_PAGE_WALK) && !perf_may_hold_mappings())
		return 1;

	return refresh > 0 ? min(refresh, PERF_HOLD_MAX) : PERF_HOLD_MAX;
}

/* Might perf_hold_limit() be lower for the current task than for the one before it? */
bool perf_task_limits_hold(void)
{
	return (current->flags & PF_EXITING) || is_idle_task(current) || perf_watches_mappings();
}

/* A sample's time stamp cannot be converted once the clock has been reset. */
static int perf_held_suspend(void *unused)
{
	perf_suspended = true;
	perf_flush_samples();
	return 0;
}

static void perf_held_resume(void *unused)
{
	perf_suspended = false;
}

static const struct syscore_ops perf_held_syscore_ops = {
	.suspend	= perf_held_suspend,
	.resume		= perf_held_resume,
};

static struct syscore perf_held_syscore = {
	.ops		= &perf_held_syscore_ops,
};

static int __init perf_held_init(void)
{
	register_syscore(&perf_held_syscore);
	return 0;
}
core_initcall(perf_held_init);
