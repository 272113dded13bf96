// SPDX-License-Identifier: GPL-2.0
/* General-purpose and fixed counters: what they count, and when they overflow. */
#include "model.h"

/* An instruction makes two accesses at most. */
#define MAX_OCCURRENCES_PER_CYCLE	2

void counter_select(struct pmu *pmu, unsigned int bit, u64 select)
{
	static const struct event unmodelled;
	struct counter *counter = &pmu->counters[bit];

	counter->select = select;
	counter->event = &unmodelled;
	for (const struct event *event = pmu->profile->events; event->counters; event++) {
		if (event->code == (select & SELECT_CODE) && event->counters & BIT_ULL(bit)) {
			counter->event = event;
			break;
		}
	}
}

void counters_refresh(struct pmu *pmu)
{
	u64 ring = pmu->user ? SELECT_USR : SELECT_OS;
	u32 traits = 0;

	pmu->enabled = 0;
	pmu->counting = 0;
	pmu->counted_traits = 0;
	for_each_bit(bit, pmu->global_ctrl & pmu->profile->counters) {
		const struct counter *counter = &pmu->counters[bit];

		if (!(counter->select & SELECT_ENABLE))
			continue;
		pmu->enabled |= BIT_ULL(bit);
		traits |= counter->event->traits;
		/* The guest cannot start a transaction. */
		if (!(counter->select & ring) || counter->select & SELECT_IN_TX ||
		    pmu->status & STATUS_COUNTERS_FROZEN)
			continue;
		pmu->counting |= BIT_ULL(bit);
		pmu->counted_traits |= counter->event->traits;
	}

	pmu->watches = traits & MEMORY_TRAITS ? PMU_WATCH_MEMORY : 0;
	if (traits & ~MEMORY_TRAITS || lbr_enabled(pmu) || topdown_enabled(pmu))
		pmu->watches |= PMU_WATCH_BRANCHES;
}

static u64 events_in(const struct pmu *pmu, const struct event *event, u64 cycles,
		     u64 rep_passes, u64 occurrences)
{
	u64 slots = pmu->profile->slots_per_cycle;

	switch (event->unit) {
	case CYCLES:
		return cycles;
	case INSTRUCTIONS:
		return cycles - rep_passes;
	case SLOTS:
		return cycles * slots;
	case SLOTS_LOST_TO_TRAITS:
		return occurrences * (slots - 1);
	case OTHER_LOST_SLOTS:
		return (cycles - min_u64(occurrences, cycles)) * (slots - 1);
	default:
		return occurrences;
	}
}

/* Whether the counter's CMASK or edge detector has to see each cycle by itself. */
static bool needs_single_cycles(const struct pmu *pmu, const struct counter *counter)
{
	u64 cmask = field_get(SELECT_CMASK, counter->select);

	return counter->select & SELECT_EDGE ||
	       (cmask && (cmask <= events_in(pmu, counter->event, 1, 0, 0) ||
			  cmask <= events_in(pmu, counter->event, 1, 0,
					     MAX_OCCURRENCES_PER_CYCLE)));
}

static u64 increment(const struct pmu *pmu, struct counter *counter, u64 cycles, u64 rep_passes)
{
	u64 events = events_in(pmu, counter->event, cycles, rep_passes, counter->occurrences);
	u64 cmask = field_get(SELECT_CMASK, counter->select);
	bool invert = cmask && counter->select & SELECT_INVERT;
	bool held = counter->condition_held;

	if (!needs_single_cycles(pmu, counter))
		return cmask ? invert * cycles : events;

	counter->condition_held = (events && events >= cmask) != invert;
	return counter->condition_held && !(held && counter->select & SELECT_EDGE);
}

/* Returns true when the wait has run out. */
static bool count_down(u64 *wait, u64 amount)
{
	if (!*wait)
		return false;
	*wait -= min_u64(*wait, amount);
	return !*wait;
}

static void count(struct pmu *pmu, unsigned int bit, u64 events)
{
	struct counter *counter = &pmu->counters[bit];

	counter->value += events;
	if (counter->value > COUNTER_MASK) {
		counter->value &= COUNTER_MASK;
		events = counter->value;
		pmu->status |= BIT_ULL(bit);
		if (bit == FIXED_SLOTS && topdown_enabled(pmu))
			pmu->status |= GLOBAL_METRICS;
		if (!pebs_arm(pmu, bit) && counter->select & SELECT_INT)
			pmu->overflow_interrupt = true;
	}
	/* Software may have switched PEBS off since the counter was armed. */
	if (count_down(&counter->events_to_assist, events))
		pmu->triggered |= BIT_ULL(bit) & pebs_counters(pmu);
}

void counters_advance(struct pmu *pmu, u64 cycles, u64 rep_passes)
{
	for_each_bit(bit, pmu->delayed) {
		if (count_down(&pmu->counters[bit].cycles_to_assist, cycles)) {
			pmu->delayed &= ~BIT_ULL(bit);
			pmu->triggered |= BIT_ULL(bit);
		}
	}
	for_each_bit(bit, pmu->counting) {
		struct counter *counter = &pmu->counters[bit];

		count(pmu, bit, increment(pmu, counter, cycles, rep_passes));
		counter->occurrences = 0;
	}
}

static u64 steps_to_cover(u64 distance, u64 step)
{
	if (step <= 1)
		return step ? distance : UINT64_MAX;
	return (distance + step - 1) / step;
}

/* Returns the cycles that can pass before the counter needs attention. */
static u64 plan(const struct pmu *pmu, struct counter *counter)
{
	u64 distance = COUNTER_RANGE - counter->value;

	if (counter->events_to_assist)
		distance = min_u64(distance, counter->events_to_assist);

	if (needs_single_cycles(pmu, counter)) {
		counter->occurrence_limit = 1;
		return 1;
	}
	if (counter->select & SELECT_CMASK) {
		counter->occurrence_limit = UINT64_MAX;
		return steps_to_cover(distance, !!(counter->select & SELECT_INVERT));
	}
	counter->occurrence_limit = steps_to_cover(distance,
						   events_in(pmu, counter->event, 0, 0, 1));
	return steps_to_cover(distance, events_in(pmu, counter->event, 1, 0, 0));
}

u64 counters_budget(struct pmu *pmu)
{
	u64 budget = UINT64_MAX;

	for_each_bit(bit, pmu->counting)
		budget = min_u64(budget, plan(pmu, &pmu->counters[bit]));
	for_each_bit(bit, pmu->delayed)
		budget = min_u64(budget, pmu->counters[bit].cycles_to_assist);
	return budget;
}

/* Returns true if a counter needs attention after this instruction. */
bool counters_observe(struct pmu *pmu, u32 traits, const struct access *access)
{
	bool attention = false;

	for_each_bit(bit, pmu->counting) {
		struct counter *counter = &pmu->counters[bit];

		if (!(counter->event->traits & traits) ||
		    ++counter->occurrences < counter->occurrence_limit)
			continue;
		if (access)
			counter->access = *access;
		attention = true;
	}
	return attention;
}
