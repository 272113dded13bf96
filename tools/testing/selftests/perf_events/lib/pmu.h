/* SPDX-License-Identifier: GPL-2.0 */
/* The Intel core PMU: what it can do, its events, and its interrupts. */
#ifndef PERF_EVENTS_LIB_PMU_H
#define PERF_EVENTS_LIB_PMU_H

#include <linux/const.h>
#include <sched.h>

#include "asm/perf_regs.h"

#include "event.h"

/* For the register masks of an event. */
#define REG_BIT(name)		_BITULL(PERF_REG_X86_##name)

#define INST_RETIRED_ANY	0x00c0
#define INST_RETIRED_PREC_DIST	0x01c0

/* The lowest threshold of EVENT_MEM_LOADS that every CPU accepts. */
#define MIN_LOAD_LATENCY	3

/*
 * An overflow only arms PEBS, and a later event writes the record: the next
 * one as a rule, but Intel gives no bound. The reload overwrites the events in
 * between, so each record may leave the count short by this much.
 */
#define MAX_ARMED_EVENTS	8

/* Each level has all that the ones before it have. */
enum pebs_level {
	PEBS_NONE,
	PEBS_BASIC,		// Formats up to 2, and what a guest can rely on
	PEBS_TIMED,		// Format 3: records have a time stamp
	PEBS_ADAPTIVE,		// Records can hold the LBRs
	PEBS_SNAPSHOTS,		// Records can hold other counters
};

struct pmu {
	const char	*device;	// "cpu", or on a hybrid "cpu_core" and so on
	char		name[32];	// caps/pmu_name
	__u32		type;
	bool		hybrid;
	bool		atom;
	enum pebs_level	pebs;
	bool		arch_pebs;
	int		max_precise;
	int		lbr_depth;
	bool		arch_lbr;
	cpu_set_t	cpus;		// Those of this PMU that the caller may use
	int		cpu;		// The last of them
};

enum pmu_event {
	EVENT_CYCLES,
	EVENT_INSTRUCTIONS,
	EVENT_BRANCHES,
	EVENT_TAKEN_BRANCHES,	// All branches on Atom
	EVENT_MISPREDICTS,
	EVENT_LOADS,
	EVENT_STORES,
	EVENT_LOAD_MISSES,	// Loads that memory served
	EVENT_LOAD_TLB_MISSES,
	EVENT_MEM_LOADS,	// Load latency; attr.config1 is the threshold
	EVENT_MEM_STORES,
};

/*
 * Find an Intel core PMU. On a hybrid this prefers the big cores, so use
 * taskset(1) to test the others. Returns NULL, or why there is none.
 */
const char *pmu_find(struct pmu *pmu);

/*
 * A disabled event of user space with a fixed period, in an encoding that
 * supports PEBS. With @period and @precise 0 it is that event's counting twin.
 */
struct event pmu_event(const struct pmu *pmu, enum pmu_event which, __u64 period, int precise,
		       __u64 sample_type);

/* False if the PMU lacks the event. */
bool pmu_has_event(const struct pmu *pmu, enum pmu_event which);

/* The time on the clock of a mapped event's samples, or 0 if user space cannot tell. */
__u64 pmu_now(const struct event *event);

/* PMIs that @cpu has taken since boot, the NMI watchdog's too. -1 sums all CPUs. */
__u64 pmu_interrupts(int cpu);

/* Did @samples come in batches, if they cost @interrupts? Needs four samples or more. */
static inline bool pmu_batched(size_t samples, __u64 interrupts)
{
	return 2 * interrupts < samples;
}

#endif
