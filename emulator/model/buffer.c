// SPDX-License-Identifier: GPL-2.0
/* The PEBS buffer: described by the DS area or, with architectural PEBS, by two MSRs. */
#include "model.h"

static bool ds_read(struct pmu *pmu, unsigned int offset, u64 *value)
{
	return pmu->host->read(pmu->cpu, pmu->ds_area + offset, value, sizeof(*value));
}

static unsigned int ds_reset_offset(unsigned int bit)
{
	return bit < FIXED0 ? DS_GP_RESET + bit * sizeof(u64) :
			      DS_FIXED_RESET + (bit - FIXED0) * sizeof(u64);
}

static bool keeps_shadow(const struct pmu *pmu)
{
	return pmu->package->options.strict || has_quirk(pmu, DS_FIELDS_CACHED);
}

/* Software has written PEBS_ENABLE or DS_AREA, and so has finished with the DS area. */
void buffer_shadow(struct pmu *pmu)
{
	struct ds_shadow *shadow = &pmu->shadow;

	if (!keeps_shadow(pmu) || !pebs_counters(pmu))
		return;
	ds_read(pmu, DS_INDEX, &shadow->index);
	ds_read(pmu, DS_THRESHOLD, &shadow->threshold);
	for_each_bit(bit, pebs_counters(pmu))
		ds_read(pmu, ds_reset_offset(bit), &shadow->reset[bit]);
	shadow->paused = false;
}

/* No document says whether software may change such a field while PEBS is enabled. */
static u64 ds_setting(struct pmu *pmu, unsigned int offset, u64 shadowed)
{
	u64 value = 0;

	if (!ds_read(pmu, offset, &value))
		strict_report(pmu, BUFFER_UNMAPPED);
	else if (value != shadowed && pebs_counters(pmu))
		strict_report(pmu, DS_FIELD_CHANGED_ENABLED);
	return has_quirk(pmu, DS_FIELDS_CACHED) ? shadowed : value;
}

u64 buffer_reset_value(struct pmu *pmu, unsigned int bit)
{
	u64 reload = pmu->counters[bit].arch_pebs & ARCH_PEBS_RELOAD;

	if (has_arch_pebs(pmu))
		return reload ? (reload | ~ARCH_PEBS_RELOAD) & COUNTER_MASK : 0;
	return ds_setting(pmu, ds_reset_offset(bit), pmu->shadow.reset[bit]) & COUNTER_MASK;
}

u64 buffer_status_bit(const struct pmu *pmu)
{
	return has_arch_pebs(pmu) ? STATUS_ARCH_PEBS : STATUS_DS_BUFFER;
}

static bool samples_stores_beside_others(const struct pmu *pmu, u64 counters)
{
	return counters & BIT_ULL(0) && pmu->counters[0].event->detail == STORE_LATENCY &&
	       pebs_counters(pmu) & pmu->enabled & ~BIT_ULL(0);
}

static void count_record(struct pmu *pmu, bool first)
{
	pmu->buffered_records = first ? 1 : pmu->buffered_records + 1;
	raise_peak(pmu, PMU_PEAK_BATCH, pmu->buffered_records);
}

static enum append_result ds_append(struct pmu *pmu, u64 counters, const void *data, size_t size)
{
	u64 threshold = ds_setting(pmu, DS_THRESHOLD, pmu->shadow.threshold);
	u64 base, index, maximum;

	if (!ds_read(pmu, DS_BASE, &base) || !ds_read(pmu, DS_INDEX, &index) ||
	    !ds_read(pmu, DS_MAXIMUM, &maximum))
		goto unmapped;

	if (index != pmu->shadow.index && pebs_counters(pmu))
		strict_report(pmu, pmu->shadow.paused ? INDEX_MOVED_ENABLED : INDEX_MOVED_COUNTING);
	if (samples_stores_beside_others(pmu, counters) && threshold - base < 2 * size)
		strict_report(pmu, STORE_THRESHOLD_LOW);
	if (index > maximum || maximum - index < size)
		return BUFFER_FULL;

	if (!pmu->host->write(pmu->cpu, index, data, size))
		goto unmapped;
	count_record(pmu, index == base);
	index += size;
	if (!pmu->host->write(pmu->cpu, pmu->ds_area + DS_INDEX, &index, sizeof(index)))
		goto unmapped;
	pmu->shadow.index = index;
	pmu->shadow.paused = !(pmu->enabled & pebs_counters(pmu));
	return index >= threshold ? APPENDED_AT_THRESHOLD : APPENDED;

unmapped:
	strict_report(pmu, BUFFER_UNMAPPED);
	return BUFFER_FULL;
}

static enum append_result arch_append(struct pmu *pmu, const void *data, size_t size)
{
	u64 capacity = BIT_ULL(PAGE_SHIFT + field_get(ARCH_PEBS_BASE_ORDER, pmu->pebs_base));
	u64 offset = pmu->pebs_index & ARCH_PEBS_INDEX_OFFSET;
	u64 end = offset + size;

	if (pmu->pebs_index & ARCH_PEBS_INDEX_FULL ||
	    end > min_u64(capacity, ARCH_PEBS_INDEX_OFFSET)) {
		pmu->pebs_index |= ARCH_PEBS_INDEX_FULL;
		return BUFFER_FULL;
	}
	if (!pmu->host->write_physical(pmu->cpu, (pmu->pebs_base & ARCH_PEBS_BASE_ADDRESS) + offset,
				       data, size)) {
		strict_report(pmu, BUFFER_UNMAPPED);
		return BUFFER_FULL;
	}
	count_record(pmu, !offset);
	pmu->pebs_index += size;
	if (pmu->pebs_index & ARCH_PEBS_INDEX_INTERRUPT &&
	    end / ARCH_PEBS_INDEX_UNIT >= field_get(ARCH_PEBS_INDEX_THRESHOLD, pmu->pebs_index))
		return APPENDED_AT_THRESHOLD;
	return APPENDED;
}

enum append_result buffer_append(struct pmu *pmu, u64 counters, const struct record *record)
{
	size_t size = record->count * sizeof(*record->words);

	if (has_arch_pebs(pmu))
		return arch_append(pmu, record->words, size);
	return ds_append(pmu, counters, record->words, size);
}
