// SPDX-License-Identifier: GPL-2.0
/*
 * Samples that a PMU holds back.
 *
 * Some PMUs store samples and interrupt only after many. Such a sample is
 * completed later, from the state of the kernel at that time, and does not pass
 * the overflow handler. This file limits holding to where nobody can tell.
 */

#include <linux/hash.h>
#include <linux/mmu_notifier.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <linux/syscore_ops.h>
#include <linux/tick.h>

#include "internal.h"

#define PERF_SAMPLE_PAGE_WALK	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE | \
				 PERF_SAMPLE_CODE_PAGE_SIZE)

static bool perf_suspended __read_mostly;

DEFINE_PER_CPU(unsigned int, perf_held_written);

#ifdef CONFIG_MMU_NOTIFIER

#define PERF_MM_HASH_BITS	6

DEFINE_STATIC_KEY_FALSE(perf_held_mappings);

/* Changes of page tables in progress. A collision only costs interrupts. */
static struct {
	atomic_t nr ____cacheline_aligned_in_smp;
} perf_mm_changes[1 << PERF_MM_HASH_BITS];

static DEFINE_PER_CPU(bool, perf_holds_mappings);

static atomic_t *perf_mm_changes_of(struct mm_struct *mm)
{
	return &perf_mm_changes[hash_ptr(mm, PERF_MM_HASH_BITS)].nr;
}

static bool perf_may_hold_mappings(void)
{
	atomic_t *changes = perf_mm_changes_of(current->mm);

	/* Spare the IPIs of further changes. */
	if (atomic_read(changes))
		return false;

	__this_cpu_write(perf_holds_mappings, true);
	/* Either this sees a change begin, or perf_mapping_change_begin() sees the flag. */
	smp_mb();
	return !atomic_read(changes);
}

static bool perf_cpu_holds_mappings(int cpu, void *unused)
{
	return READ_ONCE(per_cpu(perf_holds_mappings, cpu));
}

static void perf_flush_mappings(void *unused)
{
	__this_cpu_write(perf_holds_mappings, false);
	perf_flush_samples();
}

/* Other threads go on sampling the old page, so they hold nothing until the end. */
void perf_mapping_change_begin(struct mm_struct *mm)
{
	atomic_inc(perf_mm_changes_of(mm));
	/* Pairs with perf_may_hold_mappings(). */
	smp_mb__after_atomic();
	on_each_cpu_cond_mask(perf_cpu_holds_mappings, perf_flush_mappings, NULL, true,
			      mm_cpumask(mm));
}

void perf_mapping_change_end(struct mm_struct *mm)
{
	/* The next sample that is held must find the new page tables. */
	smp_mb__before_atomic();
	atomic_dec(perf_mm_changes_of(mm));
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

static bool perf_may_hold_mappings(void)
{
	return false;
}

void perf_held_account(struct perf_event *event, bool add)
{
}

#endif /* CONFIG_MMU_NOTIFIER */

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

	/* A guest's samples go to its own buffer. */
	if (perf_event_has_overflow_action(event) && !event->attr.exclude_host)
		return 1;

	if (perf_suspended)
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

/**
 * perf_event_output_held - Write a sample that does not pass the overflow handler
 * @event:	the event, which this does not stop
 * @data:	the sample
 * @regs:	its registers
 */
void perf_event_output_held(struct perf_event *event, struct perf_sample_data *data,
			    struct pt_regs *regs)
{
	/* The PMU went on after the sample that reached the refresh limit. */
	if (unlikely(event->pending_disable))
		return;

	perf_event_output(event, data, regs);
	__this_cpu_inc(perf_held_written);

	if (likely(!atomic_read(&event->event_limit)) || !atomic_dec_and_test(&event->event_limit))
		return;

	event->pending_kill = POLL_HUP;
	perf_event_disable_inatomic(event);
	if (*perf_event_fasync(event)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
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
