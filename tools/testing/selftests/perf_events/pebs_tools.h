/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How real tools open their precise events: the variants of pebs_tools.c. Rates,
 * fields and flags are the tool's. An event that only some CPUs have is
 * replaced by one of the same kind.
 */
#ifndef PERF_EVENTS_PEBS_TOOLS_H
#define PERF_EVENTS_PEBS_TOOLS_H

#include "lib/pebs_test.h"

#define MAX_EVENTS	3

/* The highest precise level that the event supports. */
#define HIGHEST		(-1)

#define S(field)	PERF_SAMPLE_##field
#define B(type)		PERF_SAMPLE_BRANCH_##type

#define PERF_RECORD	(S(IP) | S(TID) | S(TIME) | S(PERIOD))
#define PERF_MEM	(PERF_RECORD | S(ADDR) | S(DATA_SRC) | S(WEIGHT_STRUCT))
#define PERF_C2C	(PERF_MEM | S(PHYS_ADDR) | S(CPU))
/* With -c, perf record omits the period. */
#define PERF_FIXED	(S(IP) | S(TID) | S(TIME))

struct tool_event {
	enum pmu_event	which;
	int		precise;	// 0 ends the list
	__u64		rate;		// The period, or with freq the frequency
};

FIXTURE(tool) {
	struct pmu pmu;
};

FIXTURE_VARIANT(tool) {
	struct tool_event	events[MAX_EVENTS + 1];
	__u64			fields;
	__u64			branches;
	__u64			min_latency;
	bool			freq;
	bool			cpu_wide;
	bool			inherit;
	bool			kernel;		// If permitted
	bool			raw_clock;
	bool			wakeup_each;
	bool			watermark;
	bool			signals;
	int			refresh;
	int			nr_counting;	// Further events, to force multiplexing
	enum pebs_level		batches_from;	// PEBS_NONE if it never batches
};

FIXTURE_VARIANT_ADD(tool, hemem) {
	.events		= { { EVENT_LOAD_MISSES, 1, 19997 }, { EVENT_LOAD_MISSES, 1, 19997 },
			    { EVENT_STORES, 1, 19997 } },
	.fields		= S(IP) | S(TID) | S(WEIGHT) | S(ADDR),
	.cpu_wide	= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, memtis) {
	.events		= { { EVENT_LOAD_MISSES, 1, 1999 }, { EVENT_STORES, 1, 100003 } },
	.fields		= S(IP) | S(TID) | S(ADDR),
	.cpu_wide	= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, memkind) {
	.events		= { { EVENT_LOAD_MISSES, 2, 100000 } },
	.fields		= S(ADDR) | S(TIME),
	.wakeup_each	= true,
};

FIXTURE_VARIANT_ADD(tool, cxlmemsim) {
	.events		= { { EVENT_LOAD_MISSES, 1, 1000 } },
	.fields		= S(TID) | S(TIME) | S(ADDR) | S(READ),
	.batches_from	= PEBS_SNAPSHOTS,
};

FIXTURE_VARIANT_ADD(tool, cxlmemsim_physical) {
	.events		= { { EVENT_LOAD_MISSES, 1, 1000 } },
	.fields		= S(TID) | S(TIME) | S(ADDR) | S(READ) | S(PHYS_ADDR),
	.batches_from	= PEBS_SNAPSHOTS,
};

FIXTURE_VARIANT_ADD(tool, soar) {
	.events		= { { EVENT_LOAD_MISSES, 2, 3001 } },
	.fields		= PERF_FIXED,
	.inherit	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, numatop) {
	.events		= { { EVENT_MEM_LOADS, 1, 1000 } },
	.fields		= S(TID) | S(ADDR) | S(CPU) | S(WEIGHT) | S(CALLCHAIN) | S(DATA_SRC),
	.min_latency	= 128,
	.cpu_wide	= true,
};

FIXTURE_VARIANT_ADD(tool, perf_mem) {
	.events		= { { EVENT_MEM_LOADS, HIGHEST, 4000 },
			    { EVENT_MEM_STORES, HIGHEST, 4000 } },
	.fields		= PERF_MEM,
	.min_latency	= 30,
	.freq		= true,
	.inherit	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, perf_c2c) {
	.events		= { { EVENT_MEM_LOADS, HIGHEST, 4000 },
			    { EVENT_MEM_STORES, HIGHEST, 4000 } },
	.fields		= PERF_C2C,
	.min_latency	= 30,
	.freq		= true,
	.inherit	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, tidb_c2c) {
	.events		= { { EVENT_MEM_LOADS, HIGHEST, 60000 },
			    { EVENT_MEM_STORES, HIGHEST, 60000 } },
	.fields		= PERF_C2C | S(CALLCHAIN) | S(STACK_USER) | S(REGS_USER),
	.min_latency	= 30,
	.freq		= true,
	.inherit	= true,
	.kernel		= true,
};

FIXTURE_VARIANT_ADD(tool, perf_cpp) {
	.events		= { { EVENT_MEM_LOADS, HIGHEST, 16000 } },
	.fields		= S(TIME) | S(ADDR) | S(DATA_SRC) | S(WEIGHT_STRUCT),
	.min_latency	= 3,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, mitos) {
	.events		= { { EVENT_MEM_LOADS, 2, 4000 } },
	.fields		= PERF_RECORD | S(ID) | S(STREAM_ID) | S(CPU) | S(ADDR) | S(WEIGHT) |
			  S(DATA_SRC),
	.min_latency	= 7,
	.wakeup_each	= true,
};

FIXTURE_VARIANT_ADD(tool, caliper) {
	.events		= { { EVENT_MEM_LOADS, 2, 10000 } },
	.fields		= S(TIME) | S(TID) | S(CPU) | S(ADDR) | S(WEIGHT) | S(DATA_SRC),
	.min_latency	= 20,
	.wakeup_each	= true,
	.signals	= true,
};

FIXTURE_VARIANT_ADD(tool, numap) {
	.events		= { { EVENT_MEM_LOADS, 2, 1000 }, { EVENT_STORES, 2, 1000 } },
	.fields		= S(IP) | S(ADDR) | S(WEIGHT) | S(DATA_SRC),
	.min_latency	= 3,
	.raw_clock	= true,
	.signals	= true,
	.refresh	= 100000,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, perf_record) {
	.events		= { { EVENT_CYCLES, HIGHEST, 4000 } },
	.fields		= PERF_RECORD,
	.freq		= true,
	.inherit	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, perf_top) {
	.events		= { { EVENT_CYCLES, HIGHEST, 4000 } },
	.fields		= PERF_RECORD | S(CPU),
	.freq		= true,
	.cpu_wide	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, llvm_profgen) {
	.events		= { { EVENT_TAKEN_BRANCHES, 3, 4000 } },
	.fields		= PERF_RECORD | S(BRANCH_STACK),
	.branches	= B(ANY),
	.freq		= true,
	.inherit	= true,
	.batches_from	= PEBS_ADAPTIVE,
};

FIXTURE_VARIANT_ADD(tool, oneapi_pgo) {
	.events		= { { EVENT_TAKEN_BRANCHES, 3, 1000003 },
			    { EVENT_MISPREDICTS, 2, 1000003 } },
	.fields		= PERF_FIXED | S(BRANCH_STACK),
	.branches	= B(ANY),
	.inherit	= true,
	.batches_from	= PEBS_ADAPTIVE,
};

FIXTURE_VARIANT_ADD(tool, context_sensitive_pgo) {
	.events		= { { EVENT_TAKEN_BRANCHES, 3, 160009 } },
	.fields		= PERF_FIXED | S(BRANCH_STACK) | S(CALLCHAIN),
	.branches	= B(ANY),
	.inherit	= true,
};

FIXTURE_VARIANT_ADD(tool, chromeos_flat) {
	.events		= { { EVENT_CYCLES, 3, 1000003 } },
	.fields		= PERF_FIXED | S(CPU),
	.cpu_wide	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, chromeos_addresses) {
	.events		= { { EVENT_LOAD_TLB_MISSES, 2, 2003 } },
	.fields		= PERF_FIXED | S(CPU) | S(ADDR) | S(DATA_SRC),
	.cpu_wide	= true,
	.kernel		= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, chromeos_frame_pointers) {
	.events		= { { EVENT_CYCLES, 3, 4000037 } },
	.fields		= PERF_FIXED | S(CPU) | S(CALLCHAIN),
	.cpu_wide	= true,
	.kernel		= true,
};

FIXTURE_VARIANT_ADD(tool, chromeos_lbr_call_stacks) {
	.events		= { { EVENT_CYCLES, 3, 6000011 } },
	.fields		= PERF_FIXED | S(CPU) | S(CALLCHAIN) | S(BRANCH_STACK),
	.branches	= B(USER) | B(CALL_STACK) | B(NO_FLAGS) | B(NO_CYCLES) | B(HW_INDEX),
	.cpu_wide	= true,
	.kernel		= true,
};

FIXTURE_VARIANT_ADD(tool, gprofiler) {
	.events		= { { EVENT_CYCLES, HIGHEST, 11 } },
	.fields		= PERF_RECORD | S(CPU) | S(CALLCHAIN),
	.freq		= true,
	.cpu_wide	= true,
	.kernel		= true,
};

FIXTURE_VARIANT_ADD(tool, toplev) {
	.events		= { { EVENT_LOAD_MISSES, 2, 100007 }, { EVENT_BRANCHES, 2, 400009 } },
	.fields		= PERF_FIXED | S(CALLCHAIN),
	.inherit	= true,
	.kernel		= true,
};

/* The tool runs these beside Intel PT, which does not bear on them. */
FIXTURE_VARIANT_ADD(tool, magic_trace) {
	.events		= { { EVENT_MISPREDICTS, HIGHEST, 50 }, { EVENT_LOAD_MISSES, HIGHEST, 1 } },
	.fields		= PERF_FIXED,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, vtune) {
	.events		= { { EVENT_LOADS, 2, 100003 }, { EVENT_BRANCHES, 2, 100003 } },
	.fields		= PERF_FIXED | S(CPU) | S(ADDR) | S(DATA_SRC),
	.inherit	= true,
	.kernel		= true,
	.raw_clock	= true,
	.nr_counting	= 22,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, lo2s) {
	.events		= { { EVENT_INSTRUCTIONS, HIGHEST, 11010113 } },
	.fields		= PERF_FIXED | S(CPU),
	.kernel		= true,
	.raw_clock	= true,
	.watermark	= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, tracy) {
	.events		= { { EVENT_CYCLES, HIGHEST, 5000 }, { EVENT_INSTRUCTIONS, HIGHEST, 5000 },
			    { EVENT_BRANCHES, HIGHEST, 5000 } },
	.fields		= S(IP) | S(TIME),
	.freq		= true,
	.inherit	= true,
	.batches_from	= PEBS_TIMED,
};

FIXTURE_VARIANT_ADD(tool, tracy_raw_clock) {
	.events		= { { EVENT_CYCLES, HIGHEST, 5000 }, { EVENT_INSTRUCTIONS, HIGHEST, 5000 },
			    { EVENT_BRANCHES, HIGHEST, 5000 } },
	.fields		= S(IP) | S(TIME),
	.freq		= true,
	.inherit	= true,
	.raw_clock	= true,
	.batches_from	= PEBS_TIMED,
};

#endif
