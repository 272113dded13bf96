// SPDX-License-Identifier: GPL-2.0
/* An event, a full PEBS buffer and a ring, for the kernel's own drain to work on. */
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>

#include "../arch/x86/events/perf_event.h"
#include "../kernel/events/internal.h"
#include "native.h"
#include "private.h"

#define RING_PAGES	16
#define PERIOD		20011
#define TEXT		0x400000
#define DATA		0x7f0000000000

#define DEFAULT_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define MEMORY_FIELDS	(PERF_SAMPLE_ID | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | \
			 PERF_SAMPLE_WEIGHT_STRUCT)

static const struct kind {
	const char	*name;
	u64		fields;
	u64		groups;
} kinds[] = {
	{ "record", DEFAULT_FIELDS },
	{ "mem", DEFAULT_FIELDS | MEMORY_FIELDS, PEBS_DATACFG_MEMINFO },
	{ "branch", DEFAULT_FIELDS | PERF_SAMPLE_BRANCH_STACK,
	  PEBS_DATACFG_LBRS | (MAX_LBR_ENTRIES - 1) << PEBS_DATACFG_LBR_SHIFT },
};

static u8 pebs_buffer[PEBS_BUFFER_SIZE] __aligned(PAGE_SIZE);
static u8 ring_data[RING_PAGES * PAGE_SIZE] __aligned(PAGE_SIZE);
static struct perf_event event;
static struct debug_store ds;
static void *pebs_end;

static union {
	struct perf_buffer	rb;
	u8			space[sizeof(struct perf_buffer) + RING_PAGES * sizeof(void *)];
} ring;

static void *add_record(void *at, u64 groups, u64 number)
{
	struct pebs_basic *basic = at;

	at = basic + 1;
	if (groups & PEBS_DATACFG_MEMINFO) {
		struct pebs_meminfo *memory = at;

		*memory = (struct pebs_meminfo) { .address = DATA + 64 * number, .aux = 1 };
		at = memory + 1;
	}
	for (int i = 0; groups & PEBS_DATACFG_LBRS && i < MAX_LBR_ENTRIES; i++) {
		struct lbr_entry *branch = at;

		*branch = (struct lbr_entry) { TEXT + number + i, TEXT + i, .info = 1 + i };
		at = branch + 1;
	}
	*basic = (struct pebs_basic) {
		.format_group		= groups,
		.format_size		= at - (void *)basic,
		.ip			= TEXT + number,
		.applicable_counters	= BIT(0),
		.tsc			= PERIOD * (number + 1),
	};
	return at;
}

static int no_user_index(struct perf_event *event)
{
	return 0;
}

static void open_event(const struct kind *kind)
{
	static struct pmu pmu = { .event_idx = no_user_index };
	static struct perf_event_context ctx;

	memset(&event, 0, sizeof(event));
	event.attr.sample_type = kind->fields;
	event.attr.sample_period = PERIOD;
	event.attr.precise_ip = 2;
	event.group_leader = &event;
	event.pmu = &pmu;
	event.ctx = &ctx;
	event.ns = &init_pid_ns;
	event.clock = local_clock;
	event.hw.sample_period = PERIOD;
	event.hw.last_period = PERIOD;
	event.hw.flags = PERF_X86_EVENT_AUTO_RELOAD | PERF_X86_EVENT_LARGE_PEBS;
	if (kind->groups & PEBS_DATACFG_MEMINFO)
		event.hw.flags |= PERF_X86_EVENT_PEBS_LDLAT;
	if (kind->groups & PEBS_DATACFG_LBRS) {
		event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_PLM_ALL;
		event.attr.sample_max_stack = MAX_LBR_ENTRIES;
		event.hw.branch_reg.reg = X86_BR_ALL;
	}
	perf_event__header_size(&event);
	perf_event__id_header_size(&event);
#ifdef PERF_HOLD_MAX	/* Only the series has either. */
	perf_event_init_sample_words(&event);
#endif
	RCU_INIT_POINTER(event.rb, &ring.rb);
}

static void open_ring(void)
{
	static struct perf_event_mmap_page user_page;

	ring.rb.user_page = &user_page;
	ring.rb.nr_pages = RING_PAGES;
	/* Nothing here could take a wake-up. */
	ring.rb.watermark = sizeof(ring_data);
	for (int i = 0; i < RING_PAGES; i++)
		ring.rb.data_pages[i] = ring_data + i * PAGE_SIZE;
}

const char *native_open(unsigned int number)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	if (number >= ARRAY_SIZE(kinds))
		return NULL;

	open_ring();
	open_event(&kinds[number]);
	pebs_end = pebs_buffer;
	for (int i = 0; i < NATIVE_RECORDS; i++)
		pebs_end = add_record(pebs_end, kinds[number].groups, i);

	ds.pebs_buffer_base = (unsigned long)pebs_buffer;
	cpuc->enabled = 0;
	cpuc->ds = &ds;
	cpuc->events[0] = &event;
	cpuc->pebs_enabled = BIT(0);
	cpuc->pebs_record_size = (pebs_end - (void *)pebs_buffer) / NATIVE_RECORDS;
	cpuc->br_sel = event.hw.branch_reg.reg;
	return kinds[number].name;
}

void native_drain(void)
{
	struct perf_sample_data data;

	ds.pebs_index = (unsigned long)pebs_end;
	intel_pmu_drain_pebs_icl(NULL, &data);
}

unsigned long native_read(const unsigned char **data)
{
	*data = ring_data;
	return local_xchg(&ring.rb.head, 0);
}
