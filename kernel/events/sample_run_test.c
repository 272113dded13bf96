// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit test of sample runs and lists of words, against writing field by field.
 */

#include <kunit/test.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/prandom.h>

#include "internal.h"

#define SEEDS		100
#define EVENTS		3
#define RINGS		2
#define DRAINS		8
#define BRANCHES	8

#define ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |	\
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define WORD_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD |	\
			 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |			\
			 PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_PHYS_ADDR |		\
			 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE |	\
			 (IS_ENABLED(CONFIG_CGROUP_PERF) ? PERF_SAMPLE_CGROUP : 0))

/* Events and rings that nothing else knows of */
struct session {
	struct rnd_state	random;
	struct perf_event	events[EVENTS];
	struct perf_buffer	*rings[RINGS];
	/* After each drain, the rings that have woken their reader */
	unsigned int		woken[DRAINS];
};

static u32 pick(struct session *s, u32 bound)
{
	return prandom_u32_state(&s->random) % bound;
}

static u64 stopped_clock(void)
{
	return 42;
}

static void ignore_wakeup(struct irq_work *work)
{
}

static void open_session(struct kunit *test, struct session *s, u64 seed, bool fast)
{
	bool backward;

	memset(s, 0, sizeof(*s));
	prandom_seed_state(&s->random, seed);
	backward = !pick(s, 8);

	for (int i = 0; i < RINGS; i++) {
		int pages = 1 << pick(s, 4);
		long watermark = pick(s, 2) ? 0 : pick(s, pages * PAGE_SIZE);
		int flags = pick(s, 8) ? RING_BUFFER_WRITABLE : 0;

		s->rings[i] = rb_alloc(pages, watermark, -1, flags);
		KUNIT_ASSERT_NOT_NULL(test, s->rings[i]);
	}

	for (int i = 0; i < EVENTS; i++) {
		struct perf_event *event = &s->events[i];
		u64 type = prandom_u32_state(&s->random);

		type &= ID_FIELDS | WORD_FIELDS | PERF_SAMPLE_BRANCH_STACK;
		/* As in one session */
		if (i && pick(s, 2))
			type = s->events[0].attr.sample_type;
		event->attr.sample_type = type;
		event->attr.sample_id_all = pick(s, 2);
		event->attr.exclude_kernel = !pick(s, 8);
		event->attr.sample_max_stack = BRANCHES;
		event->attr.write_backward = backward;
		event->header_size = hweight64(type & WORD_FIELDS) * sizeof(u64);
		event->id_header_size = hweight64(type & ID_FIELDS) * sizeof(u64);
		event->id = i + 1;
		event->ns = &init_pid_ns;
		event->clock = stopped_clock;
		if (fast)
			perf_event_init_sample_words(event);
		init_irq_work(&event->pending_irq, ignore_wakeup);
		event->rb = s->rings[pick(s, RINGS)];
	}
}

static void close_session(struct session *s)
{
	for (int i = 0; i < EVENTS; i++)
		irq_work_sync(&s->events[i].pending_irq);
	for (int i = 0; i < RINGS; i++)
		rb_free(s->rings[i]);
}

/* Write a sample with random contents, in @run unless that is NULL. */
static void write_sample(struct session *s, struct perf_sample_run *run, struct perf_event *event,
			 struct perf_sample_data *data, struct pt_regs *regs)
{
	DEFINE_RAW_FLEX(struct perf_branch_stack, branches, entries, BRANCHES);
	unsigned long addr = pick(s, 4) ? (unsigned long)s + pick(s, 2 * PAGE_SIZE) : 0;

	perf_sample_data_init(data, addr, pick(s, U32_MAX));
	if (pick(s, 8)) {
		data->time = pick(s, U32_MAX);
		data->weight.full = pick(s, U32_MAX);
		data->data_src.val = pick(s, U32_MAX);
		data->txn = pick(s, U32_MAX);
		data->sample_flags |= PERF_SAMPLE_TIME | PERF_SAMPLE_WEIGHT_TYPE |
				      PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION;
	}
	branches->nr = pick(s, BRANCHES + 1);
	prandom_bytes_state(&s->random, branches->entries, BRANCHES * sizeof(*branches->entries));
	perf_sample_save_brstack(data, event, branches, NULL);

	if (run)
		perf_event_output_held(run, event, data, regs);
	else
		perf_event_output(event, data, regs);
}

static void drain(struct session *s, struct perf_sample_run *run, struct pt_regs *regs)
{
	struct perf_event *event = &s->events[pick(s, EVENTS)];
	struct perf_sample_data data, nested;

	guard(irqsave)();
	for (int n = pick(s, PERF_HOLD_MAX); n; n--) {
		if (!pick(s, 16))
			event = &s->events[pick(s, EVENTS)];
		/* As another CPU, or an NMI, might in the middle of a run */
		if (!pick(s, 64))
			rb_toggle_paused(s->rings[pick(s, RINGS)], !pick(s, 3));
		if (!pick(s, 32))
			write_sample(s, NULL, event, &nested, regs);

		write_sample(s, run, event, &data, regs);
	}
	if (run)
		perf_sample_run_end(run);
}

static void record(struct session *s, struct perf_sample_run *run, struct pt_regs *regs)
{
	for (int i = 0; i < DRAINS; i++) {
		struct perf_buffer *rb;

		drain(s, run, regs);

		for (int r = 0; r < RINGS; r++)
			s->woken[i] |= !!atomic_xchg(&s->rings[r]->poll, 0) << r;

		/* The reader catches up with one ring. */
		rb = s->rings[pick(s, RINGS)];
		rb->user_page->data_tail = rb->user_page->data_head;
	}
}

static void expect_same_ring(struct kunit *test, struct perf_buffer *a, struct perf_buffer *b,
			     u64 seed)
{
	bool same = a->user_page->data_head == b->user_page->data_head &&
		    local_read(&a->wakeup) == local_read(&b->wakeup) &&
		    local_read(&a->lost) == local_read(&b->lost) && !b->nest;

	for (int i = 0; i < a->nr_pages; i++)
		same &= !memcmp(a->data_pages[i], b->data_pages[i], PAGE_SIZE << page_order(a));

	KUNIT_EXPECT_TRUE_MSG(test, same, "seed %llu", seed);
}

static void test_run_writes_the_same_bytes(struct kunit *test)
{
	struct session *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct perf_buffer *rings[RINGS];
	unsigned int woken[DRAINS];
	struct perf_sample_run run;
	struct pt_regs regs = {};
	u64 lost = 0, written = 0;

	KUNIT_ASSERT_NOT_NULL(test, s);
	perf_fetch_caller_regs(&regs);
	perf_sample_run_init(&run);
	guard(migrate)();

	for (u64 seed = 1; seed <= SEEDS; seed++) {
		open_session(test, s, seed, false);
		record(s, NULL, &regs);
		for (int i = 0; i < EVENTS; i++)
			irq_work_sync(&s->events[i].pending_irq);
		memcpy(rings, s->rings, sizeof(rings));
		memcpy(woken, s->woken, sizeof(woken));

		open_session(test, s, seed, true);
		record(s, &run, &regs);
		KUNIT_EXPECT_MEMEQ_MSG(test, woken, s->woken, sizeof(woken), "seed %llu", seed);
		for (int i = 0; i < RINGS; i++) {
			expect_same_ring(test, rings[i], s->rings[i], seed);
			rb_free(rings[i]);
		}

		lost += !!atomic64_read(&s->events[0].lost_samples);
		written += !!s->rings[0]->user_page->data_head;
		close_session(s);
	}

	KUNIT_EXPECT_GT(test, lost, 0);
	KUNIT_EXPECT_GT(test, written, 0);
}

#ifdef CONFIG_GUEST_PERF_EVENTS

#define GUEST_IP	0x1234000

static unsigned int stub_guest_state(void)
{
	return PERF_GUEST_ACTIVE;
}

static unsigned long stub_guest_ip(void)
{
	return GUEST_IP;
}

static struct perf_guest_info_callbacks stub_guest = {
	.state		= stub_guest_state,
	.get_ip		= stub_guest_ip,
};

static void test_run_at_vm_exit(struct kunit *test)
{
	struct session *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct perf_sample_data data;
	struct perf_sample_run run;
	struct pt_regs regs = {};
	struct perf_event *event;
	struct {
		struct perf_event_header header;
		u64 ip;
	} *samples;

	KUNIT_ASSERT_NOT_NULL(test, s);
	if (rcu_access_pointer(perf_guest_cbs))
		kunit_skip(test, "a hypervisor has registered its callbacks");

	open_session(test, s, 1, false);
	event = &s->events[0];
	event->attr = (struct perf_event_attr){ .sample_type = PERF_SAMPLE_IP };
	event->header_size = sizeof(u64);
	event->id_header_size = 0;
	event->rb = s->rings[0];
	samples = s->rings[0]->data_pages[0];

	perf_fetch_caller_regs(&regs);
	perf_register_guest_info_callbacks(&stub_guest);
	scoped_guard(irqsave) {
		write_sample(s, NULL, event, &data, &regs);
		perf_sample_run_init(&run);
		write_sample(s, &run, event, &data, &regs);
		perf_sample_run_end(&run);
	}
	perf_unregister_guest_info_callbacks(&stub_guest);

	KUNIT_EXPECT_EQ(test, samples[0].ip, GUEST_IP);
	KUNIT_EXPECT_EQ(test, samples[0].header.misc, PERF_RECORD_MISC_GUEST_KERNEL);
	KUNIT_EXPECT_EQ(test, samples[1].ip, instruction_pointer(&regs));
	KUNIT_EXPECT_EQ(test, samples[1].header.misc, PERF_RECORD_MISC_KERNEL);
	close_session(s);
}

#endif /* CONFIG_GUEST_PERF_EVENTS */

static struct kunit_case perf_sample_run_test_cases[] = {
	KUNIT_CASE(test_run_writes_the_same_bytes),
#ifdef CONFIG_GUEST_PERF_EVENTS
	KUNIT_CASE(test_run_at_vm_exit),
#endif
	{},
};

static struct kunit_suite perf_sample_run_test_suite = {
	.name		= "perf_sample_run",
	.test_cases	= perf_sample_run_test_cases,
};

kunit_test_suite(perf_sample_run_test_suite);
