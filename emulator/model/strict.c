// SPDX-License-Identifier: GPL-2.0
/* Strict mode: what software does that Intel's documents leave undefined or advise against. */
#include "model.h"

static const char * const descriptions[FINDINGS] = {
	[COUNTER_WRITTEN_ENABLED] =
		"a counter was written with its enable bit set",
	[INDEX_MOVED_ENABLED] =
		"the DS index was moved with GLOBAL_CTRL cleared but PEBS_ENABLE set",
	[PDIST_PERIOD_SHORT] =
		"a PDist counter reloads with a period below 256",
	[SKL161_PERIOD_SHORT] =
		"precise cycles reload with a period below 1000 (erratum SKL161)",
	[CYCLES_ENCODING_UNLISTED] =
		"precise cycles use an encoding or a counter that is not listed",
	[PEBS_EVENT_UNLISTED] =
		"PEBS is enabled for an event or a counter that is not listed as precise",
	[STORE_THRESHOLD_LOW] =
		"store sampling runs beside other PEBS events with a threshold of one record",
	[LOAD_LATENCY_NOT_ALONE] =
		"load latency runs beside another PEBS event",
	[COUNTER_WRITTEN_COUNTING] =
		"a PEBS counter was written while it counted",
	[SELECT_CHANGED_COUNTING] =
		"a PEBS counter's event select was changed while it counted",
	[PEBS_SWITCHED_COUNTING] =
		"PEBS was switched on or off for a counter while it counted",
	[BUFFER_CHANGED_COUNTING] =
		"the PEBS buffer or record format was changed while a PEBS counter counted",
	[INDEX_MOVED_COUNTING] =
		"the PEBS index was moved while a PEBS counter counted",
	[DS_FIELD_CHANGED_ENABLED] =
		"a reset value or the threshold in the DS area was changed with PEBS_ENABLE set",
	[BUFFER_UNMAPPED] =
		"the DS area or the PEBS buffer was not mapped when a record was due",
	[LOAD_LATENCY_MISCONFIGURED] =
		"load latency has CMASK or INV set, too low a threshold, or no enable bit",
	[CALL_STACK_FILTER_UNDEFINED] =
		"LBR call-stack mode runs with a filter for which it is not defined",
};

void strict_report(struct pmu *pmu, enum finding finding)
{
	u32 bit = BIT_ULL(finding);

	if (pmu->package->options.strict &&
	    !(__atomic_fetch_or(&pmu->package->findings, bit, __ATOMIC_RELAXED) & bit))
		pmu->host->report(pmu->cpu, finding < FIRST_NEW_FINDING, descriptions[finding]);
}

/* Judges the configuration as a whole, after each MSR write. */
void strict_check_counting(struct pmu *pmu)
{
	u64 rings = LBR_SELECT_KERNEL | LBR_SELECT_USER, select = pmu->lbr.select;
	u64 sampling = pmu->enabled & pebs_counters(pmu);

	if (!sampling)
		pmu->shadow.paused = true;

	for_each_bit(bit, sampling) {
		const struct counter *counter = &pmu->counters[bit];

		if (counter->event->detail != LOAD_LATENCY)
			continue;
		if (sampling != BIT_ULL(bit) && !pmu->profile->atom)
			strict_report(pmu, LOAD_LATENCY_NOT_ALONE);
		if (counter->select & (SELECT_CMASK | SELECT_INVERT) ||
		    pmu->load_latency < pmu->profile->min_load_latency)
			strict_report(pmu, LOAD_LATENCY_MISCONFIGURED);
	}

	if (lbr_enabled(pmu) && select & LBR_SELECT_CALL_STACK &&
	    ((select & ~rings) != LBR_SELECT_CALLS_ONLY || (select & rings) == rings))
		strict_report(pmu, CALL_STACK_FILTER_UNDEFINED);
}
