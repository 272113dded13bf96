// SPDX-License-Identifier: GPL-2.0
/* Counts the records of a ring buffer or of a perf.data file. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "meter.h"

#define NEVER	UINT64_MAX

struct section {
	uint64_t	offset;
	uint64_t	size;
};

struct file_header {
	char		magic[8];
	uint64_t	size;
	uint64_t	attr_size;
	struct section	attrs;
	struct section	data;
};

struct task_record {
	struct perf_event_header	header;
	uint32_t			pid, ppid, tid, ptid;
	uint64_t			time;
};

struct lost_record {
	struct perf_event_header	header;
	uint64_t			id;
	uint64_t			lost;
};

void tally_record(struct tally *tally, const struct perf_event_header *record)
{
	tally->samples += record->type == PERF_RECORD_SAMPLE;
	tally->throttled += record->type == PERF_RECORD_THROTTLE;
	if (record->type == PERF_RECORD_LOST)
		tally->lost += ((const struct lost_record *)record)->lost;
}

void tally_print(const struct tally *tally, FILE *out)
{
	fprintf(out, "samples %" PRIu64 "\nlost %" PRIu64 "\nthrottled %" PRIu64 "\n",
		tally->samples, tally->lost, tally->throttled);
}

static const struct file_header *map_file(const char *path)
{
	const struct file_header *file;
	int fd = open(path, O_RDONLY);
	struct stat status;
	uint64_t size;

	if (fd < 0 || fstat(fd, &status))
		err(EXIT_OWN_ERROR, "%s", path);
	size = status.st_size;
	file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED || size < sizeof(*file) + sizeof(struct perf_event_attr) ||
	    memcmp(file->magic, "PERFILE2", sizeof(file->magic)) ||
	    file->attrs.offset > size - sizeof(struct perf_event_attr) ||
	    file->data.offset > size || file->data.size > size - file->data.offset)
		errx(EXIT_OWN_ERROR, "%s is not a whole perf.data file", path);
	return file;
}

/* Returns the first record if @record is NULL, and NULL after the last. */
static const struct perf_event_header *next_record(const struct file_header *file,
						   const struct perf_event_header *record)
{
	const void *start = (const void *)file + file->data.offset, *end = start + file->data.size;

	record = record ? (const void *)record + record->size : start;
	if (record == end)
		return NULL;
	if ((const void *)(record + 1) > end || record->size < sizeof(*record) ||
	    (const void *)record + record->size > end)
		errx(EXIT_OWN_ERROR, "perf.data has a broken record");
	return record;
}

/* Returns NEVER if there is no such record. */
static uint64_t task_time(const struct file_header *file, uint32_t type, uint32_t pid)
{
	const struct perf_event_header *record = NULL;

	while ((record = next_record(file, record))) {
		const struct task_record *task = (const void *)record;

		if (record->type == type && task->tid == pid)
			return task->time;
	}
	return NEVER;
}

/* Leaves out the samples from before the fork of @pid and after its exit. */
void tally_file(struct tally *tally, const char *path, pid_t pid)
{
	const struct file_header *file = map_file(path);
	const struct perf_event_attr *attr = (const void *)file + file->attrs.offset;
	uint64_t start = task_time(file, PERF_RECORD_FORK, pid);
	uint64_t end = task_time(file, PERF_RECORD_EXIT, pid);
	uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	int time_word = 1 + __builtin_popcountll(attr->sample_type & before_time);
	const struct perf_event_header *record = NULL;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		errx(EXIT_OWN_ERROR, "the samples in %s have no time: record with -T", path);
	if (start == NEVER)
		errx(EXIT_OWN_ERROR, "%s does not have the fork of process %d", path, pid);

	while ((record = next_record(file, record))) {
		const uint64_t *time = (const uint64_t *)record + time_word;

		if (record->type != PERF_RECORD_SAMPLE || (*time >= start && *time <= end))
			tally_record(tally, record);
	}
}
