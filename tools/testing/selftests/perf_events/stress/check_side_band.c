// SPDX-License-Identifier: GPL-2.0
/*
 * Resolve a sample as perf does. It reads the rings in rounds, and at the end
 * of one processes, in order of time, all up to the end of the one before.
 */
#include <string.h>

#include "checks.h"

struct mmap_record {
	__u32	pid, tid;
	__u64	addr, len, pgoff;
	char	filename[];
};

struct comm_record {
	__u32	pid, tid;
	char	comm[];
};

struct exit_record {
	__u32	pid, ppid, tid, ptid;
};

/* A round lasts as long as a sample may wait. The last tick is for the gaps in the clock. */
static __u64 round_of(const struct entry *entry)
{
	return episode.polls[entry->poll].clock / (machine.max_age + machine.tick);
}

static __u64 time_of(const struct entry *entry)
{
	return *(const __u64 *)((const char *)entry->header + entry->header->size - sizeof(__u64));
}

static bool is_relevant(const struct entry *entry, const struct sample *sample)
{
	const struct mmap_record *mmap = (const void *)(entry->header + 1);
	const struct comm_record *comm = (const void *)(entry->header + 1);
	const struct exit_record *exit = (const void *)(entry->header + 1);

	switch (entry->header->type) {
	case PERF_RECORD_MMAP:
		/* Children inherit the mapping, and only the first process changes it. */
		return sample->ip - mmap->addr < mmap->len && strstr(mmap->filename, CODE_NAME);
	case PERF_RECORD_COMM:
		return (pid_t)comm->tid == sample->tid;
	case PERF_RECORD_EXIT:
		return (pid_t)exit->tid == sample->tid;
	}
	return false;
}

/* The body of the last record of @type that is processed before the sample. */
static const void *latest(const struct scene *scene, __u32 type)
{
	const struct entry *best = NULL;

	for (int i = 0; i < NR_TEST_CPUS; i++) {
		const struct feed *feed = &episode.side_band[i];

		for (struct entry *entry = feed->entries; entry < entries_end(feed); entry++) {
			if (entry->header->type != type || (best && time_of(best) > time_of(entry)))
				continue;
			if (time_of(entry) > scene->sample->time &&
			    round_of(entry) + 2 > round_of(scene->entry))
				continue;
			if (is_relevant(entry, scene->sample))
				best = entry;
		}
	}
	return best ? best->header + 1 : NULL;
}

static void check_replay(const struct scene *scene)
{
	const struct mmap_record *mmap = latest(scene, PERF_RECORD_MMAP);
	const struct comm_record *comm = latest(scene, PERF_RECORD_COMM);
	const char *name = mmap ? strstr(mmap->filename, CODE_NAME) : "nothing";

	check(SIDE_BAND, scene,
	      mmap && strtoul(name + strlen(CODE_NAME), NULL, 10) == scene->phase->code_version,
	      "a sample of version %u resolves to %s", scene->phase->code_version, name);
	check(SIDE_BAND, scene, comm && !strcmp(comm->comm, scene->phase->comm),
	      "a sample of %s resolves to %s", scene->phase->comm, comm ? comm->comm : "nobody");
	check(SIDE_BAND, scene, !latest(scene, PERF_RECORD_EXIT),
	      "a sample follows its task's EXIT");
}

/* No record falls within a phase, so those of its samples that share a round resolve alike. */
void check_side_band(const struct scene *scene)
{
	static const struct phase *last_phase;
	static __u64 last_round;

	if (scene->phase != last_phase || round_of(scene->entry) != last_round)
		check_replay(scene);
	last_phase = scene->phase;
	last_round = round_of(scene->entry);
}
