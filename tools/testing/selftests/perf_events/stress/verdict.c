// SPDX-License-Identifier: GPL-2.0
/* Counts the checks, and tells a known fault from a new one. */
#include <stdarg.h>
#include <stdio.h>

#include "checks.h"

#define MAX_MESSAGES	3

const char * const invariant_names[NR_INVARIANTS] = {
	[CONSERVATION]		= "conservation",
	[COUNT]			= "count",
	[FRESH_READS]		= "fresh_reads",
	[IDENTITY]		= "identity",
	[TIME]			= "time",
	[PAYLOAD]		= "payload",
	[MAPPINGS]		= "mappings",
	[BRANCHES]		= "branches",
	[SIDE_BAND]		= "side_band",
	[BARRIERS]		= "barriers_and_age",
	[OVERFLOW_ACTIONS]	= "overflow_actions",
	[NON_INTERFERENCE]	= "non_interference",
	[SNAPSHOTS]		= "snapshots",
	[BATCHING]		= "batching",
	[HEALTH]		= "health",
	[CONSTRAINTS]		= "constraints",
};

struct tally *tally;
bool quiet;

static bool is_known(enum invariant invariant, const struct scene *scene)
{
	for (const struct known_fault *fault = known_faults; fault->what; fault++) {
		if (fault->invariants & 1 << invariant && fault->applies(scene)) {
			tally->marked[fault - known_faults]++;
			return true;
		}
	}
	return false;
}

static void count(enum invariant invariant, bool holds, bool known)
{
	tally->checked[invariant]++;
	if (!holds)
		(known ? tally->excused : tally->broken)[invariant]++;
}

bool check(enum invariant invariant, const struct scene *scene, bool holds, const char *format, ...)
{
	bool known = !holds && scene->subject && is_known(invariant, scene);
	va_list args;

	count(invariant, holds, known);
	/* Non-interference means that the first eight hold beside other events too. */
	if (invariant <= BRANCHES && scene->subject && scene->subject->had_company)
		count(NON_INTERFERENCE, holds, known);

	if (holds || known || quiet || tally->broken[invariant] > MAX_MESSAGES)
		return holds;

	printf("# %s is broken: ", invariant_names[invariant]);
	if (scene->subject)
		printf("event %td: ", scene->subject - episode.subjects);
	if (scene->phase)
		printf("phase %td: ", scene->phase - episode.phases);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n");
	return false;
}
