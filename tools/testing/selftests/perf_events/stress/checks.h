/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_EVENTS_STRESS_CHECKS_H
#define PERF_EVENTS_STRESS_CHECKS_H

#include "stress.h"

enum invariant {
	CONSERVATION, COUNT, FRESH_READS, IDENTITY, TIME, PAYLOAD, MAPPINGS, BRANCHES,
	SIDE_BAND, BARRIERS, OVERFLOW_ACTIONS, NON_INTERFERENCE, SNAPSHOTS, BATCHING, HEALTH,
	CONSTRAINTS, NR_INVARIANTS
};

/* Events that a record may cost. Outside of the loop they come faster than usual. */
#define SKID	(2 * MAX_ARMED_EVENTS)

/* What a check is about. Whatever does not apply is zero. */
struct scene {
	const struct subject	*subject;
	const struct phase	*phase;
	const struct sample	*sample;
	const struct entry	*entry;
	const struct action	*action;
	bool			after_lost;	// the sample follows a LOST record
	bool			after_throttle;
};

#define MAX_MARKS	32

struct tally {
	__u64	performed[NR_OP_TYPES];
	__u64	checked[NR_INVARIANTS], broken[NR_INVARIANTS], excused[NR_INVARIANTS];
	__u64	marked[MAX_MARKS];
	__u64	samples, rate_drops;
};

/* verdict.c */
extern const char * const invariant_names[NR_INVARIANTS];
extern struct tally *tally;
extern bool quiet;

__printf(4, 5) bool check(enum invariant invariant, const struct scene *scene, bool holds,
			  const char *format, ...);

/* known_faults.c */
struct known_fault {
	unsigned int	invariants;
	bool		(*applies)(const struct scene *scene);
	const char	*what;
};

extern const struct known_fault known_faults[];

/* history.c */
bool is_large(const struct subject *s);
bool may_batch_by_freq(const struct subject *s);
bool covers(const struct subject *s, const struct phase *phase);
const struct action *last_action(const struct subject *s, int what, __u64 before);
__u64 period_at(const struct subject *s, __u64 time);
const struct incident *incident_after(__u64 time);
bool was_missed(const struct entry *entry, __u64 time);
__u64 age_of(const struct entry *entry, __u64 time);

/* check_samples.c */
void check_sample(const struct scene *scene);
bool check_branch_stack(const struct scene *scene);
bool sample_iteration(const struct scene *scene, __u64 *left);

/* check_side_band.c */
void check_side_band(const struct scene *scene);

/* check_events.c */
void check_episode(void);

#endif /* PERF_EVENTS_STRESS_CHECKS_H */
