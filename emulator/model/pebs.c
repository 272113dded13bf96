// SPDX-License-Identifier: GPL-2.0
/* When a PEBS record is taken, and what the assist does to the counters. */
#include <string.h>

#include "model.h"

/* Bounds for awkward mode. The documents give none. */
#define MAX_EXTRA_EVENTS	4
#define MAX_ASSIST_DELAY	16
#define MAX_LATE_CYCLES		32

/* Skylake's PDIR counter, which its list leaves out for TOTAL_CYCLES_PS. */
#define PDIR_GP			1

u64 pebs_counters(const struct pmu *pmu)
{
	u64 counters = 0;

	if (!has_arch_pebs(pmu))
		return pmu->pebs_enable & pmu->profile->counters &
		       (has_extended_pebs(pmu) ? ~0ULL : GP_BITS);

	for_each_bit(bit, pmu->profile->counters) {
		if (pmu->counters[bit].arch_pebs & ARCH_PEBS_ENABLE)
			counters |= BIT_ULL(bit);
	}
	return counters;
}

static bool inverts_cmask(const struct counter *counter)
{
	return counter->select & SELECT_INVERT && counter->select & SELECT_CMASK;
}

static u64 reload_period(struct pmu *pmu, unsigned int bit)
{
	return COUNTER_RANGE - buffer_reset_value(pmu, bit);
}

/* Without extended PEBS, only listed events write records. */
static bool is_listed(struct pmu *pmu, unsigned int bit)
{
	const struct counter *counter = &pmu->counters[bit];
	const struct event *event = counter->event;

	if (inverts_cmask(counter) &&
	    (event->code == EVENT_PREC_DIST || event->code == EVENT_INSTRUCTIONS)) {
		if (event->code != EVENT_PREC_DIST || bit == PDIR_GP)
			strict_report(pmu, CYCLES_ENCODING_UNLISTED);
		return true;
	}
	if (counter->select & SELECT_MODIFIERS || !(event->precise & BIT_ULL(bit))) {
		strict_report(pmu, PEBS_EVENT_UNLISTED);
		return false;
	}
	if (event->detail == LOAD_LATENCY &&
	    !(pmu->pebs_enable & BIT_ULL(LOAD_LATENCY_ENABLE_SHIFT + bit))) {
		strict_report(pmu, LOAD_LATENCY_MISCONFIGURED);
		return false;
	}
	return true;
}

static bool has_pdist(struct pmu *pmu, unsigned int bit)
{
	const struct counter *counter = &pmu->counters[bit];

	if (!(counter->event->pdist & pmu->profile->pdist_counters & BIT_ULL(bit)) ||
	    counter->select & SELECT_MODIFIERS)
		return false;
	if (reload_period(pmu, bit) >= PDIST_MIN_PERIOD)
		return true;
	strict_report(pmu, PDIST_PERIOD_SHORT);
	return false;
}

static bool has_pdir(const struct counter *counter, unsigned int bit)
{
	return bit == FIXED0 || (bit == PDIR_GP && counter->event->code == EVENT_PREC_DIST);
}

static void trigger_after(struct pmu *pmu, unsigned int bit, u64 cycles)
{
	pmu->counters[bit].events_to_assist = 0;
	pmu->counters[bit].cycles_to_assist = cycles;
	if (cycles)
		pmu->delayed |= BIT_ULL(bit);
	else
		pmu->triggered |= BIT_ULL(bit);
}

/* The counter has overflowed. Returns false if no record will come of it. */
bool pebs_arm(struct pmu *pmu, unsigned int bit)
{
	struct counter *counter = &pmu->counters[bit];

	if (!(pebs_counters(pmu) & BIT_ULL(bit)))
		return false;
	if (!has_extended_pebs(pmu) && !is_listed(pmu, bit))
		return false;

	pebs_disarm(pmu, BIT_ULL(bit));
	if (has_extended_pebs(pmu) && !(counter->event->precise & BIT_ULL(bit)))
		trigger_after(pmu, bit, awkward_below(pmu, MAX_ASSIST_DELAY));
	else if (has_pdist(pmu, bit))
		trigger_after(pmu, bit, 0);
	else if (has_pdir(counter, bit))
		counter->events_to_assist = 1;
	else
		counter->events_to_assist = 1 + awkward_below(pmu, MAX_EXTRA_EVENTS);
	return true;
}

void pebs_disarm(struct pmu *pmu, u64 counters)
{
	for_each_bit(bit, counters & pmu->profile->counters)
		pmu->counters[bit].events_to_assist = 0;
	pmu->delayed &= ~counters;
	pmu->triggered &= ~counters;
}

/*
 * Software stops these counters. An armed one normally waits for its next
 * event, but with erratum SKL104 its record can still land.
 */
void pebs_stopping(struct pmu *pmu, u64 counters)
{
	for_each_bit(bit, counters & pmu->enabled & pebs_counters(pmu)) {
		struct counter *counter = &pmu->counters[bit];

		if (!counter->events_to_assist && !(pmu->delayed & BIT_ULL(bit)))
			continue;
		pebs_disarm(pmu, BIT_ULL(bit));
		if (has_quirk(pmu, SKYLAKE_ERRATA) && awkward_below(pmu, 2))
			trigger_after(pmu, bit, 1 + awkward_below(pmu, MAX_LATE_CYCLES));
		else
			counter->events_to_assist = 1;
	}
}

/* Erratum SKL161: cycle profiling with a short period can write a record twice. */
static bool repeats_record(struct pmu *pmu, u64 counters)
{
	for_each_bit(bit, counters & GP_BITS) {
		if (!inverts_cmask(&pmu->counters[bit]) ||
		    reload_period(pmu, bit) >= SKL161_MIN_PERIOD)
			continue;
		if (pmu->profile->skylake_errata)
			strict_report(pmu, SKL161_PERIOD_SHORT);
		return has_quirk(pmu, SKYLAKE_ERRATA) && awkward_below(pmu, 2);
	}
	return false;
}

static void signal_buffer(struct pmu *pmu)
{
	pmu->status |= buffer_status_bit(pmu);
	request_pmi(pmu);
}

/* Returns false if there was no room. */
static bool append(struct pmu *pmu, u64 counters, const struct record *record)
{
	enum append_result result = buffer_append(pmu, counters, record);

	if (result == BUFFER_FULL)
		return false;
	pmu->costs[PMU_COST_PEBS_RECORDS]++;
	if (result == APPENDED_AT_THRESHOLD)
		signal_buffer(pmu);
	return true;
}

static void take_record(struct pmu *pmu, u64 counters, const struct memory_info *memory)
{
	struct record record;

	record_build(pmu, counters, memory, &record);
	if (append(pmu, counters, &record)) {
		if (repeats_record(pmu, counters))
			append(pmu, counters, &record);
		pmu->status &= ~counters;
		for_each_bit(bit, counters)
			pmu->counters[bit].value = buffer_reset_value(pmu, bit);
	} else if (has_quirk(pmu, FULL_BUFFER_INTERRUPTS)) {
		pmu->status &= ~counters;
		signal_buffer(pmu);
	}

	for_each_bit(bit, counters)
		pmu->overflow_interrupt |= !!(pmu->counters[bit].select & SELECT_INT);
}

/* Counters that one instruction triggers share a record, if one memory group suits them all. */
void pebs_assist(struct pmu *pmu)
{
	while (pmu->triggered) {
		struct memory_info memory = {};
		bool has_memory = false;
		u64 counters = 0;

		for_each_bit(bit, pmu->triggered) {
			struct memory_info own = record_memory_info(pmu, bit);

			if (counters && awkward_below(pmu, 2))
				break;
			if (pmu->counters[bit].event->detail) {
				if (has_memory && memcmp(&own, &memory, sizeof(own)))
					break;
				memory = own;
				has_memory = true;
			}
			counters |= BIT_ULL(bit);
		}
		pmu->triggered &= ~counters;
		take_record(pmu, counters, &memory);
	}
}
