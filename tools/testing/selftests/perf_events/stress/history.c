// SPDX-License-Identifier: GPL-2.0
/* Questions about the log of an episode. */
#include "checks.h"

/* Is a PEBS record enough for a sample of this event, with no interrupt? */
static bool can_wait(const struct subject *s)
{
	if (s->flags & EV_LBR && machine.pmu.pebs < PEBS_ADAPTIVE)
		return false;
	if (s->flags & (EV_LBR_CALL | EV_LBR_COND) && !machine.pmu.arch_lbr)
		return false;
	/* EV_READ asks for the enabled and running times, which no record holds. */
	return !(s->flags & (EV_WAKEUP | EV_READ));
}

/* Should this fixed-period event use large PEBS? */
bool is_large(const struct subject *s)
{
	return !(s->flags & EV_FREQ) && can_wait(s);
}

/* Should this frequency event batch, as long as its rate and its ring are large enough? */
bool may_batch_by_freq(const struct subject *s)
{
	return s->flags & EV_FREQ && !(s->flags & (EV_LBR_CALL | EV_LBR_COND)) && can_wait(s);
}

const struct action *last_action(const struct subject *s, int what, __u64 before)
{
	const struct action *last = NULL;

	for (const struct action *a = s->actions; a < actions_end(s); a++) {
		if ((int)a->what == what && a->begin < before)
			last = a;
	}
	return last;
}

static bool is_enabled(const struct subject *s, __u64 time)
{
	bool enabled = !(s->flags & EV_DISABLED);

	for (const struct action *a = s->actions; a < actions_end(s); a++) {
		if (a->begin < time && (a->what == ACT_ENABLE || a->what == ACT_REFRESH))
			enabled = true;
		if (a->end < time && a->what == ACT_DISABLE)
			enabled = false;
	}
	return enabled && time > s->opened && time < s->closed;
}

/* Is @phase one that the event is meant to sample? */
bool covers(const struct subject *s, const struct phase *phase)
{
	if (s->cpu >= 0 && s->cpu != machine.cpus[phase->cpu])
		return false;
	if (s->flags & EV_CGROUP && phase->cgroup)
		return false;
	return is_enabled(s, phase->begin) && (!phase->in_child || s->flags & EV_ONE_CPU);
}

__u64 period_at(const struct subject *s, __u64 time)
{
	const struct action *change = last_action(s, ACT_PERIOD, time);

	return change ? change->value : s->period;
}

/* Did a pass over the rings begin after @time, and not find the record? */
bool was_missed(const struct entry *entry, __u64 time)
{
	return entry->poll && episode.polls[entry->poll - 1].begin > time;
}

/* The first incident that ends after @time, or the end of them all. */
const struct incident *incident_after(__u64 time)
{
	unsigned int low = 0, high = episode.nr_incidents;

	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (episode.incidents[middle].end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return &episode.incidents[low];
}

/* For how long, at least, was a sample that was taken at @time not in its ring? */
__u64 age_of(const struct entry *entry, __u64 time)
{
	unsigned int first = entry->poll;

	while (first && episode.polls[first - 1].begin > time)
		first--;
	if (first == entry->poll)
		return 0;
	return episode.polls[entry->poll - 1].clock - episode.polls[first].clock;
}
