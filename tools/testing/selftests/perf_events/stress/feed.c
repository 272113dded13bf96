// SPDX-License-Identifier: GPL-2.0
/* Empties the rings into the log, with no system call that could drain a buffer. */
#include <string.h>

#include "stress.h"

#define SIDE_BAND_PAGES	8

static void append(struct feed *feed, struct perf_event_header *record, unsigned int ring)
{
	if (feed->nr == feed->allocated) {
		feed->allocated = 2 * feed->allocated + 64;
		feed->entries = resize(feed->entries, feed->allocated * sizeof(*feed->entries));
	}
	feed->entries[feed->nr++] = (struct entry) { record, episode.nr_polls, ring };
}

/*
 * From head to tail a backward ring is a forward one with the newest record
 * first. But a LOST record is written in one piece with its successor.
 */
static void take_backward(struct feed *feed, unsigned int ring)
{
	struct perf_event_mmap_page *page = feed->rings[ring]->page;
	__u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	struct perf_event_mmap_page view = {
		.data_head	= page->data_tail,
		.data_tail	= head,
		.data_offset	= (char *)page + page->data_offset - (char *)&view,
		.data_size	= page->data_size,
	};
	struct event forward = { .page = &view };
	struct perf_event_header *record;
	size_t first = feed->nr;

	while ((record = event_next_record(&forward))) {
		if (record->type == PERF_RECORD_LOST)
			append(feed, event_next_record(&forward), ring);
		append(feed, record, ring);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);

	for (size_t last = feed->nr; first + 1 < last; first++, last--) {
		struct entry entry = feed->entries[first];

		must(entry.header && feed->entries[last - 1].header);
		feed->entries[first] = feed->entries[last - 1];
		feed->entries[last - 1] = entry;
	}
}

static void take(struct feed *feed)
{
	for (unsigned int ring = 0; ring < ARRAY_SIZE(feed->rings); ring++) {
		struct event *owner = feed->rings[ring];
		struct perf_event_header *record;

		if (!owner || !owner->page)
			continue;
		if (owner->attr.write_backward) {
			take_backward(feed, ring);
			continue;
		}
		/* Stop at the present head: reading causes samples too. */
		for (ssize_t left = event_ring_bytes(owner); left > 0; left -= record->size) {
			record = event_next_record(owner);
			append(feed, record, ring);
		}
	}
}

void poll_rings(void)
{
	struct poll poll = { .begin = now() };

	for (struct subject *s = episode.subjects; s < subjects_end(); s++)
		take(&s->feed);
	for (int i = 0; i < NR_TEST_CPUS; i++)
		take(&episode.side_band[i]);
	poll.end = now();

	if (episode.nr_polls) {
		const struct poll *last = &episode.polls[episode.nr_polls - 1];
		__u64 gap = poll.begin - last->begin;

		poll.clock = last->clock + (gap < machine.tick ? gap : machine.tick);
	}
	episode.polls = resize(episode.polls, (episode.nr_polls + 1) * sizeof(poll));
	episode.polls[episode.nr_polls++] = poll;
}

/* MMAP, COMM and EXIT records have rings of their own, which end each with its time. */
void side_band_open(void)
{
	static struct event events[NR_TEST_CPUS];

	for (int i = 0; i < (machine.has & HAS_SMP ? NR_TEST_CPUS : 1); i++) {
		events[i].attr = (struct perf_event_attr) {
			.type		= PERF_TYPE_SOFTWARE,
			.config		= PERF_COUNT_SW_DUMMY,
			.sample_type	= PERF_SAMPLE_TIME,
			.sample_id_all	= 1,
			.inherit	= 1,
			.mmap		= 1,
			.comm		= 1,
			.task		= 1,
		};
		must(!event_open(&events[i], 0, machine.cpus[i], NULL));
		must(!event_map(&events[i], SIDE_BAND_PAGES));
		episode.side_band[i].rings[0] = &events[i];
	}
}
