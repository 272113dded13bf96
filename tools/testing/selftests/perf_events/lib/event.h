/* SPDX-License-Identifier: GPL-2.0 */
/* Open an event, control it, and read its ring. */
#ifndef PERF_EVENTS_LIB_EVENT_H
#define PERF_EVENTS_LIB_EVENT_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#define DEVICES		"/sys/bus/event_source/devices/"

/* What an unprivileged user may lock by default. */
#define RING_PAGES	128

/* Zero this, fill in the first four members, and call event_open(). */
struct event {
	struct perf_event_attr		attr;
	bool				precise_or_less;	// Lower precise_ip until it opens
	__u64				helper_config;		// Event that must lead the group
	unsigned long			open_flags;		// PERF_FLAG_*

	int				fd;
	int				helper_fd;
	__u64				id;
	struct perf_event_mmap_page	*page;
};

/* The values of a read(), or of PERF_SAMPLE_READ. For a group, the leader's. */
struct reading {
	__u64	count;
	__u64	enabled;
	__u64	running;
	__u64	id;
	__u64	lost;
};

/* These two return 0 or -errno. The others cannot fail on a sound kernel, and abort. */
int event_open(struct event *event, pid_t pid, int cpu, const struct event *leader);
int event_map(struct event *event, size_t data_pages);
void event_unmap(struct event *event);
void event_close(struct event *event);

void event_ioctl(const struct event *event, unsigned long request, unsigned long arg);
void event_enable(const struct event *event);
void event_disable(const struct event *event);
struct reading event_read(const struct event *event);
__u64 event_count(const struct event *event);

/* The counts of a group whose leader has PERF_FORMAT_GROUP alone, in the order of opening. */
void event_read_group(const struct event *leader, __u64 *counts, size_t nr);

/* Decode the values at @words, and return the first word after them. */
const __u64 *reading_parse(__u64 read_format, const __u64 *words, struct reading *reading);

/* Consume the oldest record of a forward ring. Returns a copy to free(), or NULL. */
struct perf_event_header *event_next_record(struct event *event);

/* Bytes that wait in a forward ring. Makes no system call, so it drains nothing. */
size_t event_ring_bytes(const struct event *event);

#endif
