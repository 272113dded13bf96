// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "event.h"
#include "system.h"

#define MAX_READ_WORDS	256

static int open_fd(struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		   unsigned long flags)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(__NR_perf_event_open, attr, pid, cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

static int open_helper(const struct event *event, pid_t pid, int cpu, int group_fd)
{
	struct perf_event_attr attr = {
		.type		= event->attr.type,
		.config		= event->helper_config,
		.inherit	= event->attr.inherit,
		.exclude_kernel	= event->attr.exclude_kernel,
		.exclude_hv	= event->attr.exclude_hv,
		.use_clockid	= event->attr.use_clockid,
		.clockid	= event->attr.clockid,
	};

	return open_fd(&attr, pid, cpu, group_fd, event->open_flags);
}

int event_open(struct event *event, pid_t pid, int cpu, const struct event *leader)
{
	int group_fd = leader ? leader->fd : -1;

	/* The kernel lowers this by itself when sampling is slow. */
	sysctl_save(MAX_SAMPLE_RATE);

	event->page = NULL;
	event->fd = -1;
	event->helper_fd = -1;
	if (event->helper_config) {
		event->helper_fd = open_helper(event, pid, cpu, group_fd);
		if (event->helper_fd < 0)
			return event->helper_fd;
		if (!leader)
			group_fd = event->helper_fd;
	}

	for (;;) {
		event->fd = open_fd(&event->attr, pid, cpu, group_fd, event->open_flags);
		if (event->fd >= 0 || !event->precise_or_less || event->attr.precise_ip <= 1)
			break;
		event->attr.precise_ip--;
	}
	if (event->fd < 0) {
		if (event->helper_fd >= 0)
			close(event->helper_fd);
		event->helper_fd = -1;
		return event->fd;
	}

	event_ioctl(event, PERF_EVENT_IOC_ID, (unsigned long)&event->id);
	return 0;
}

int event_map(struct event *event, size_t data_pages)
{
	void *page = mmap(NULL, (1 + data_pages) * getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_SHARED, event->fd, 0);

	if (page == MAP_FAILED)
		return -errno;
	event->page = page;
	return 0;
}

void event_unmap(struct event *event)
{
	if (event->page)
		munmap(event->page, getpagesize() + event->page->data_size);
	event->page = NULL;
}

void event_close(struct event *event)
{
	event_unmap(event);
	if (event->fd >= 0)
		close(event->fd);
	if (event->helper_fd >= 0)
		close(event->helper_fd);
	event->fd = -1;
	event->helper_fd = -1;
}

void event_ioctl(const struct event *event, unsigned long request, unsigned long arg)
{
	if (ioctl(event->fd, request, arg))
		die("ioctl %#lx of an event: %m", request);
}

void event_enable(const struct event *event)
{
	event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
}

void event_disable(const struct event *event)
{
	event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
}

const __u64 *reading_parse(__u64 read_format, const __u64 *words, struct reading *reading)
{
	bool has_lost = read_format & PERF_FORMAT_LOST;
	bool group = read_format & PERF_FORMAT_GROUP;
	bool has_id = read_format & PERF_FORMAT_ID;
	__u64 first = *words++;

	reading->enabled = read_format & PERF_FORMAT_TOTAL_TIME_ENABLED ? *words++ : 0;
	reading->running = read_format & PERF_FORMAT_TOTAL_TIME_RUNNING ? *words++ : 0;
	reading->count = group ? *words++ : first;
	reading->id = has_id ? *words++ : 0;
	reading->lost = has_lost ? *words++ : 0;

	return group ? words + (first - 1) * (1 + has_id + has_lost) : words;
}

static void read_words(const struct event *event, __u64 words[MAX_READ_WORDS])
{
	ssize_t size = read(event->fd, words, MAX_READ_WORDS * sizeof(*words));

	if (size < 0)
		die("read of an event: %m");
	if (!size)
		die("a pinned event found no counter");
}

void event_read_group(const struct event *leader, __u64 *counts, size_t nr)
{
	__u64 words[MAX_READ_WORDS];

	read_words(leader, words);
	if (words[0] != nr)
		die("a group has %llu events, not %zu", words[0], nr);
	memcpy(counts, words + 1, nr * sizeof(*counts));
}

struct reading event_read(const struct event *event)
{
	__u64 words[MAX_READ_WORDS];
	struct reading reading;

	read_words(event, words);
	reading_parse(event->attr.read_format, words, &reading);
	return reading;
}

__u64 event_count(const struct event *event)
{
	return event_read(event).count;
}

size_t event_ring_bytes(const struct event *event)
{
	return __atomic_load_n(&event->page->data_head, __ATOMIC_ACQUIRE) - event->page->data_tail;
}

static void copy_from_tail(const struct perf_event_mmap_page *page, void *to, size_t size)
{
	const char *data = (const char *)page + page->data_offset;
	size_t offset = page->data_tail % page->data_size;
	size_t first = page->data_size - offset;

	if (first > size)
		first = size;
	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

struct perf_event_header *event_next_record(struct event *event)
{
	struct perf_event_mmap_page *page = event->page;
	size_t waiting = event_ring_bytes(event);
	struct perf_event_header header, *record;

	if (!waiting)
		return NULL;

	copy_from_tail(page, &header, sizeof(header));
	if (header.size < sizeof(header) || header.size > waiting)
		die("a record of %u bytes in a ring that holds %zu", header.size, waiting);

	record = resize(NULL, header.size);
	copy_from_tail(page, record, header.size);
	__atomic_store_n(&page->data_tail, page->data_tail + header.size, __ATOMIC_RELEASE);
	return record;
}
