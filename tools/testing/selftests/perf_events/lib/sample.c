// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "sample.h"
#include "system.h"

struct cursor {
	const char	*at;
	const char	*end;
	__u64		type;
};

static const void *take(struct cursor *cursor, __u64 size)
{
	const void *start = cursor->at;

	if (cursor->at > cursor->end || size > (__u64)(cursor->end - cursor->at))
		die("a sample of type %#llx ends too early", cursor->type);
	cursor->at += size;
	return start;
}

static __u64 take_u64(struct cursor *cursor)
{
	return *(const __u64 *)take(cursor, sizeof(__u64));
}

static __u32 take_u32(struct cursor *cursor)
{
	return *(const __u32 *)take(cursor, sizeof(__u32));
}

static __u64 take_field(struct cursor *cursor, __u64 field)
{
	return cursor->type & field ? take_u64(cursor) : 0;
}

static void take_regs(struct cursor *cursor, __u64 field, __u64 mask, struct sample_regs *regs)
{
	regs->abi = take_field(cursor, field);
	if (regs->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	regs->mask = mask;
	regs->values = take(cursor, __builtin_popcountll(mask) * sizeof(__u64));
}

static void take_branches(struct cursor *cursor, __u64 branch_type, struct sample *sample)
{
	sample->nr_branches = take_u64(cursor);
	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		sample->hw_idx = take_u64(cursor);
	sample->branches = take(cursor, sample->nr_branches * sizeof(*sample->branches));
	if (branch_type & PERF_SAMPLE_BRANCH_COUNTERS)
		take(cursor, sample->nr_branches * sizeof(__u64));
}

void sample_parse(const struct perf_event_attr *attr, struct perf_event_header *record,
		  struct sample *sample)
{
	__u64 type = attr->sample_type, stack_room;
	struct cursor cursor = {
		.at	= (const char *)(record + 1),
		.end	= (const char *)record + record->size,
		.type	= type,
	};

	memset(sample, 0, sizeof(*sample));
	sample->record = record;

	sample->id = take_field(&cursor, PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_field(&cursor, PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = take_u32(&cursor);
		sample->tid = take_u32(&cursor);
	}
	sample->time = take_field(&cursor, PERF_SAMPLE_TIME);
	sample->addr = take_field(&cursor, PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = take_u64(&cursor);
	sample->stream_id = take_field(&cursor, PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = take_u32(&cursor);
		take_u32(&cursor);
	}
	sample->period = take_field(&cursor, PERF_SAMPLE_PERIOD);
	if (type & PERF_SAMPLE_READ) {
		sample->read_words = (const __u64 *)cursor.at;
		cursor.at = (const char *)reading_parse(attr->read_format, sample->read_words,
							&sample->read);
	}
	sample->nr_frames = take_field(&cursor, PERF_SAMPLE_CALLCHAIN);
	sample->frames = take(&cursor, sample->nr_frames * sizeof(__u64));
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = take_u32(&cursor);
		sample->raw = take(&cursor, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&cursor, attr->branch_sample_type, sample);
	take_regs(&cursor, PERF_SAMPLE_REGS_USER, attr->sample_regs_user, &sample->regs_user);
	stack_room = take_field(&cursor, PERF_SAMPLE_STACK_USER);
	if (stack_room) {
		sample->stack = take(&cursor, stack_room);
		sample->stack_size = take_u64(&cursor);
	}
	sample->weight.full = take_field(&cursor, PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_src.val = take_field(&cursor, PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_field(&cursor, PERF_SAMPLE_TRANSACTION);
	take_regs(&cursor, PERF_SAMPLE_REGS_INTR, attr->sample_regs_intr, &sample->regs_intr);
	sample->phys_addr = take_field(&cursor, PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_field(&cursor, PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_field(&cursor, PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_field(&cursor, PERF_SAMPLE_CODE_PAGE_SIZE);
	sample->aux_size = take_field(&cursor, PERF_SAMPLE_AUX);
	sample->aux = take(&cursor, sample->aux_size);

	if (cursor.at != cursor.end)
		die("a sample of type %#llx has %td bytes too many", type, cursor.end - cursor.at);
}

__u64 sample_reg(const struct sample_regs *regs, unsigned int reg)
{
	__u64 bit = 1ULL << reg;

	if (!(regs->mask & bit))
		die("a sample lacks register %u", reg);
	return regs->values[__builtin_popcountll(regs->mask & (bit - 1))];
}

bool sample_is_user(const struct sample *sample)
{
	return (sample->record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static struct sample *append(struct samples *samples)
{
	if (samples->nr == samples->allocated) {
		samples->allocated = 2 * samples->allocated + 1;
		samples->all = resize(samples->all, samples->allocated * sizeof(*samples->all));
	}
	return &samples->all[samples->nr++];
}

void samples_collect(struct samples *samples, struct event *event)
{
	struct perf_event_header *record;

	while ((record = event_next_record(event))) {
		const __u64 *body = (const __u64 *)(record + 1);

		switch (record->type) {
		case PERF_RECORD_SAMPLE:
			sample_parse(&event->attr, record, append(samples));
			continue;
		case PERF_RECORD_LOST:
			samples->lost += body[1];
			break;
		case PERF_RECORD_LOST_SAMPLES:
			samples->lost += body[0];
			break;
		case PERF_RECORD_THROTTLE:
			samples->throttles++;
			break;
		case PERF_RECORD_UNTHROTTLE:
			samples->unthrottles++;
			break;
		}
		free(record);
	}
}

void samples_free(struct samples *samples)
{
	for (size_t i = 0; i < samples->nr; i++)
		free(samples->all[i].record);
	free(samples->all);
	memset(samples, 0, sizeof(*samples));
}
