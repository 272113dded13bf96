// SPDX-License-Identifier: GPL-2.0
/* The least that a profiler can be: one event on one thread, and a loop that reads its ring. */
#include <err.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "meter.h"

#define RING_PAGES	64

int open_event(struct perf_event_attr *attr, pid_t pid)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		err(EXIT_OWN_ERROR, "perf_event_open");
	return fd;
}

/* The caller has set the rate and the precision. Sampling starts when @pid calls exec. */
void reader_open(struct reader *reader, pid_t pid)
{
	struct perf_event_attr *attr = &reader->attr;

	attr->type = PERF_TYPE_HARDWARE;
	attr->config = PERF_COUNT_HW_CPU_CYCLES;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->disabled = 1;
	attr->enable_on_exec = 1;

	reader->fd = open_event(attr, pid);
	reader->page = mmap(NULL, (1 + RING_PAGES) * getpagesize(), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, reader->fd, 0);
	if (reader->page == MAP_FAILED)
		err(EXIT_OWN_ERROR, "cannot map the ring");
}

static void read_ring(struct perf_event_mmap_page *page, struct tally *tally)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;
	const uint64_t *ring = (void *)page + page->data_offset;

	while (tail != head) {
		/* All that is counted lies in the first words, which may wrap. */
		union {
			struct perf_event_header	header;
			uint64_t			words[3];
		} record;

		for (size_t i = 0; i < sizeof(record) / sizeof(*ring); i++)
			record.words[i] = ring[(tail / sizeof(*ring) + i) %
					       (page->data_size / sizeof(*ring))];
		tally_record(tally, &record.header);
		tail += record.header.size;
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

/* Returns when the thread exits. */
void reader_follow(struct reader *reader, struct tally *tally)
{
	struct pollfd event = { .fd = reader->fd, .events = POLLIN };

	do {
		if (poll(&event, 1, -1) < 0)
			err(EXIT_OWN_ERROR, "poll");
		read_ring(reader->page, tally);
	} while (!(event.revents & POLLHUP));
}
