// SPDX-License-Identifier: GPL-2.0
/*
 * Writing held samples.
 *
 * A drain finds many samples of one task on one CPU, and mostly of one event.
 * So they share their ids, and the ring stays open from one to the next. The
 * bytes are those that perf_event_output() would write.
 */

#include <linux/perf_event.h>

#include "internal.h"

#define PERF_SAMPLE_DATA_WALK	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)

static void perf_run_close_ring(struct perf_sample_run *run)
{
	if (run->handle.rb)
		perf_output_end(&run->handle);

	run->handle.rb = NULL;
	run->end = run->head;
}

static bool perf_run_reopen_ring(struct perf_sample_run *run, struct perf_sample_data *data,
				 unsigned int size)
{
	perf_run_close_ring(run);
	if (!perf_output_begin_run(run, data, size))
		return true;

	run->handle.rb = NULL;
	return false;
}

/* Take @size more bytes, if nothing else has written since and no limit is near. */
static __always_inline bool perf_run_extend(struct perf_sample_run *run, unsigned int size)
{
	struct perf_buffer *rb = run->handle.rb;
	long head = run->head;

	if ((long)(run->end - head) < (long)size || READ_ONCE(rb->paused) ||
	    !local_try_cmpxchg(&rb->head, &head, head + size))
		return false;

	run->head += size;
	return true;
}

static noinline void perf_run_set_event(struct perf_sample_run *run, struct perf_event *event,
					struct perf_sample_data *data)
{
	struct perf_event *root = event->parent ?: event, *previous = run->event;

	if (!previous) {
		rcu_read_lock();
		run->handle.rb = NULL;
		run->head = 0;
		run->end = 0;
		run->nr = 0;
		run->walked = 0;
	} else if (run->handle.rb != READ_ONCE(root->rb)) {
		perf_run_close_ring(run);
	}

	/* The events of one session take turns, and differ only in their ids. */
	if (previous && data->type == event->attr.sample_type &&
	    (previous->parent ?: previous)->ns == root->ns) {
		data->id = root->id;
		data->stream_id = event->id;
	} else {
		run->shared = perf_prepare_shared(data, event) | PERF_SAMPLE_IP;
	}

	run->event = event;
	run->handle.flags = 0;
	run->counts_wakeups = !event->attr.watermark && event->attr.wakeup_events;
}

static noinline void perf_held_count_refresh(struct perf_event *event)
{
	if (!atomic_dec_and_test(&event->event_limit))
		return;

	event->pending_kill = POLL_HUP;
	perf_event_disable_inatomic(event);
	if (*perf_event_fasync(event)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
}

static noinline void perf_run_write(struct perf_sample_run *run, struct perf_event_header header,
				    struct perf_sample_data *data, bool has_room)
{
	if (has_room || perf_run_reopen_ring(run, data, header.size))
		perf_output_sample(&run->handle, &header, data, run->event);
}

/* Fill in what the PMU has left. Mostly that is a page table walk, and often a recent one. */
static noinline void perf_run_prepare(struct perf_sample_run *run, struct perf_sample_data *data,
				      struct pt_regs *regs)
{
	u64 missing = data->type & ~data->sample_flags;
	struct perf_page_walk *walk;
	unsigned int slot;
	u64 page;

	if ((missing & ~PERF_SAMPLE_DATA_WALK) || !(data->sample_flags & PERF_SAMPLE_ADDR) ||
	    data->addr < PAGE_SIZE) {
		perf_prepare_sample(data, run->event, regs);
		return;
	}

	page = round_down(data->addr, PAGE_SIZE);
	slot = (page >> PAGE_SHIFT) % ARRAY_SIZE(run->walks);
	walk = &run->walks[slot];

	if (!(run->walked & BIT(slot)) || walk->page != page || walk->fields != missing) {
		run->walked |= BIT(slot);
		walk->page = page;
		walk->fields = missing;
		walk->phys = missing & PERF_SAMPLE_PHYS_ADDR ? perf_virt_to_phys(page) : 0;
		walk->size = missing & PERF_SAMPLE_DATA_PAGE_SIZE ? perf_get_page_size(page) : 0;
	}

	if (missing & PERF_SAMPLE_PHYS_ADDR)
		data->phys_addr = walk->phys ? walk->phys + (data->addr - page) : 0;
	if (missing & PERF_SAMPLE_DATA_PAGE_SIZE)
		data->data_page_size = walk->size;
}

/**
 * perf_event_output_held - Write a sample that does not pass the overflow handler
 * @run:	the run to add it to
 * @event:	the event, which this does not stop
 * @data:	the sample
 * @regs:	its registers
 */
void perf_event_output_held(struct perf_sample_run *run, struct perf_event *event,
			    struct perf_sample_data *data, struct pt_regs *regs)
{
	struct perf_event_header header;
	bool has_room;

	/* The PMU went on after the sample that reached the refresh limit. */
	if (unlikely(event->pending_disable))
		return;

	if (unlikely(run->event != event))
		perf_run_set_event(run, event, data);

	/* The sample is older than any VM exit that delivers it. */
	data->ip = perf_host_instruction_pointer(event, regs);
	data->sample_flags |= run->shared;
	if (data->type & ~data->sample_flags)
		perf_run_prepare(run, data, regs);

	header.type = PERF_RECORD_SAMPLE;
	header.misc = perf_arch_misc_flags(regs);
	header.size = perf_sample_data_size(data, event);

	has_room = perf_run_extend(run, header.size);
	if (!has_room || run->counts_wakeups ||
	    !perf_output_words(&run->handle, &header, data, event))
		perf_run_write(run, header, data, has_room);

	run->nr++;
	if (unlikely(atomic_read(&event->event_limit)))
		perf_held_count_refresh(event);
}

void __perf_sample_run_end(struct perf_sample_run *run)
{
	perf_run_close_ring(run);
	__this_cpu_add(perf_held_written, run->nr);
	run->event = NULL;
	rcu_read_unlock();
}
