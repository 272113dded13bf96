// SPDX-License-Identifier: GPL-2.0
/*
 * The expected failures. Each holds only in the circumstance that brings the
 * fault about, so its invariants are still checked everywhere else. The patch
 * that fixes a fault removes its entry.
 */
#include "checks.h"

#define OF(invariant)	_BITUL(invariant)

static bool beside(const struct subject *s,
		   bool (*pair)(const struct subject *, const struct subject *))
{
	for (const struct subject *other = episode.subjects; other < subjects_end(); other++) {
		if (coexist(s, other) && pair(s, other))
			return true;
	}
	return false;
}

static bool by_frequency(const struct scene *scene)
{
	return scene->subject->flags & EV_FREQ;
}

static bool filters_differ(const struct subject *a, const struct subject *b)
{
	return a->flags & EV_LBR && b->flags & EV_LBR && (a->flags ^ b->flags) & EV_LBR;
}

static bool beside_other_filter(const struct scene *scene)
{
	return beside(scene->subject, filters_differ);
}

static bool large(const struct scene *scene)
{
	return is_large(scene->subject);
}

static bool data_replaced(const struct scene *scene)
{
	return large(scene) && waited_through(scene, INC_NEW_DATA);
}

static bool too_old(const struct scene *scene)
{
	return large(scene) && scene->is_about_age;
}

static bool too_old_for_code(const struct scene *scene)
{
	return large(scene) && waited_through(scene, INC_NEW_CODE);
}

static bool ring_changed(const struct scene *scene)
{
	return large(scene) && scene->action &&
	       (scene->action->what == ACT_PAUSE || scene->action->what == ACT_OUTPUT);
}

static bool takes_snapshots(const struct scene *scene)
{
	return machine.pmu.pebs >= PEBS_SNAPSHOTS && scene->subject->flags & EV_READ;
}

const struct known_fault known_faults[] = {
	{ OF(BRANCHES), beside_other_filter,
	  "an LBR event that fails to schedule leaves its filter behind" },
	{ OF(OVERFLOW_ACTIONS), large,
	  "BPF, REFRESH and sigtrap see only the last record of a batch" },
	{ OF(MAPPINGS), data_replaced,
	  "physical addresses are looked up at the drain" },
	{ OF(BARRIERS), too_old,
	  "nothing limits the age of a record" },
	{ OF(SIDE_BAND), too_old_for_code,
	  "an old record misses its round, and resolves to a later mapping" },
	{ OF(BARRIERS), ring_changed,
	  "PAUSE_OUTPUT and SET_OUTPUT do not drain" },
	{ OF(BATCHING), by_frequency,
	  "frequency events do not batch" },
	{ OF(COUNT) | OF(FRESH_READS) | OF(SNAPSHOTS) | OF(CONSERVATION), takes_snapshots,
	  "counter snapshots are applied out of order, and read() misses the other members" },
	{}
};

static_assert(ARRAY_SIZE(known_faults) <= MAX_MARKS, "MAX_MARKS is too small");
