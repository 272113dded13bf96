// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

#include "pmu.h"
#include "system.h"

#define CPUID_1_ECX_HYPERVISOR	_BITUL(31)
#define CPUID_7_EDX_ARCH_LBR	_BITUL(19)
#define CPUID_PERFMON		0x23
#define CPUID_PERFMON_EAX_PEBS	_BITUL(4)

/* Sysfs does not tell the PEBS format. A PMU that is not listed is a newer one. */
static const struct {
	const char	*name;
	enum pebs_level	pebs;
	bool		atom;
} generations[] = {
	{ "core",		PEBS_NONE,	false },
	{ "core2",		PEBS_BASIC,	false },
	{ "nehalem",		PEBS_BASIC,	false },
	{ "westmere",		PEBS_BASIC,	false },
	{ "sandybridge",	PEBS_BASIC,	false },
	{ "ivybridge",		PEBS_BASIC,	false },
	{ "haswell",		PEBS_BASIC,	false },
	{ "broadwell",		PEBS_BASIC,	false },
	{ "skylake",		PEBS_TIMED,	false },
	{ "icelake",		PEBS_ADAPTIVE,	false },
	{ "sapphire_rapids",	PEBS_ADAPTIVE,	false },
	{ "granite_rapids",	PEBS_ADAPTIVE,	false },
	{ "alderlake_hybrid",	PEBS_ADAPTIVE,	false },
	{ "meteorlake_hybrid",	PEBS_ADAPTIVE,	false },
	{ "arrowlake_hybrid",	PEBS_ADAPTIVE,	false },
	{ "arrowlake_h_hybrid",	PEBS_ADAPTIVE,	false },
	{ "bonnell",		PEBS_BASIC,	true },
	{ "silvermont",		PEBS_BASIC,	true },
	{ "knights-landing",	PEBS_BASIC,	true },
	{ "goldmont",		PEBS_TIMED,	true },
	{ "goldmont_plus",	PEBS_TIMED,	true },
	{ "Tremont",		PEBS_ADAPTIVE,	true },
	{ "gracemont",		PEBS_ADAPTIVE,	true },
	{ "crestmont",		PEBS_ADAPTIVE,	true },
	{ "darkmont",		PEBS_SNAPSHOTS,	true },
};

/* Parse a list such as "0-3,8". */
static void parse_cpus(char *list, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	for (char *range = strtok(list, ","); range; range = strtok(NULL, ",")) {
		int first = strtol(range, &range, 10);
		int last = *range == '-' ? atoi(range + 1) : first;

		while (first <= last)
			CPU_SET(first++, cpus);
	}
}

static bool find_cpus(struct pmu *pmu)
{
	char list[1024];
	cpu_set_t own;

	if (sched_getaffinity(0, sizeof(pmu->cpus), &pmu->cpus))
		die("sched_getaffinity: %m");

	pmu->hybrid = read_line(list, sizeof(list), DEVICES "%s/cpus", pmu->device);
	if (pmu->hybrid) {
		parse_cpus(list, &own);
		CPU_AND(&pmu->cpus, &pmu->cpus, &own);
	}

	for (pmu->cpu = CPU_SETSIZE - 1; pmu->cpu >= 0; pmu->cpu--) {
		if (CPU_ISSET(pmu->cpu, &pmu->cpus))
			return true;
	}
	return false;
}

static void find_features(struct pmu *pmu)
{
	unsigned int eax, ebx, ecx, edx;

	pmu->type = read_number(0, DEVICES "%s/type", pmu->device);
	pmu->max_precise = read_number(0, DEVICES "%s/caps/max_precise", pmu->device);
	pmu->lbr_depth = read_number(0, DEVICES "%s/caps/branches", pmu->device);

	pmu->pebs = PEBS_SNAPSHOTS;
	pmu->atom = pmu->hybrid && strcmp(pmu->device, "cpu_core");
	for (size_t i = 0; i < ARRAY_SIZE(generations); i++) {
		if (!strcmp(pmu->name, generations[i].name)) {
			pmu->pebs = generations[i].pebs;
			pmu->atom |= generations[i].atom;
		}
	}

	__cpuid(1, eax, ebx, ecx, edx);
	if (ecx & CPUID_1_ECX_HYPERVISOR && pmu->pebs > PEBS_BASIC)
		pmu->pebs = PEBS_BASIC;
	if (!pmu->max_precise || !strncmp(pmu->name, "generic", strlen("generic")))
		pmu->pebs = PEBS_NONE;

	pmu->arch_lbr = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) &&
			edx & CPUID_7_EDX_ARCH_LBR;
	pmu->arch_pebs = __get_cpuid_count(CPUID_PERFMON, 0, &eax, &ebx, &ecx, &edx) &&
			 eax & CPUID_PERFMON_EAX_PEBS;
}

const char *pmu_find(struct pmu *pmu)
{
	static const char * const devices[] = { "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" };
	unsigned int eax, ebx, ecx, edx;

	memset(pmu, 0, sizeof(*pmu));
	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx != signature_INTEL_ebx)
		return "not an Intel CPU";

	for (size_t i = 0; i < ARRAY_SIZE(devices); i++) {
		pmu->device = devices[i];
		if (read_line(pmu->name, sizeof(pmu->name), DEVICES "%s/caps/pmu_name",
			      pmu->device) && find_cpus(pmu)) {
			find_features(pmu);
			return NULL;
		}
	}
	return "no core PMU";
}

/* The encoding of an event that sysfs names, or 0. */
static __u64 named_config(const struct pmu *pmu, const char *name)
{
	unsigned int code, umask;
	char terms[128];

	if (!read_line(terms, sizeof(terms), DEVICES "%s/events/%s", pmu->device, name) ||
	    sscanf(terms, "event=%x,umask=%x", &code, &umask) != 2)
		return 0;
	return umask << 8 | code;
}

/* The umask and the event code, or 0. */
static __u64 raw_config(const struct pmu *pmu, enum pmu_event which)
{
	/* Before adaptive PEBS, the big cores have separate precise forms. */
	bool precise_form = !pmu->atom && pmu->pebs == PEBS_TIMED;

	switch (which) {
	case EVENT_CYCLES:
		return 0x003c;
	case EVENT_INSTRUCTIONS:
		return precise_form ? INST_RETIRED_PREC_DIST : INST_RETIRED_ANY;
	case EVENT_BRANCHES:
		return precise_form ? 0x04c4 : 0x00c4;
	case EVENT_TAKEN_BRANCHES:
		return pmu->atom ? 0x00c4 : 0x20c4;
	case EVENT_MISPREDICTS:
		return precise_form ? 0x04c5 : 0x00c5;
	case EVENT_LOADS:
		return 0x81d0;
	case EVENT_STORES:
		return 0x82d0;
	case EVENT_LOAD_MISSES:
		return pmu->atom ? 0x80d1 : 0x20d1;
	case EVENT_LOAD_TLB_MISSES:
		return 0x11d0;
	case EVENT_MEM_LOADS:
		return named_config(pmu, "mem-loads");
	case EVENT_MEM_STORES:
		return named_config(pmu, "mem-stores");
	}
	return 0;
}

bool pmu_has_event(const struct pmu *pmu, enum pmu_event which)
{
	return raw_config(pmu, which);
}

struct event pmu_event(const struct pmu *pmu, enum pmu_event which, __u64 period, int precise,
		       __u64 sample_type)
{
	struct event event = {
		.attr = {
			.type		= pmu->type,
			.config		= raw_config(pmu, which),
			.sample_period	= period,
			.sample_type	= sample_type,
			.precise_ip	= precise,
			.disabled	= 1,
			.exclude_kernel	= 1,
			.exclude_hv	= 1,
		},
		.fd		= -1,
		.helper_fd	= -1,
	};

	/* Kernel frames need a privilege, even with exclude_kernel. */
	event.attr.exclude_callchain_kernel = 1;

	/* As tools do. In frequency mode a raw event starts with a far shorter period. */
	if (which == EVENT_CYCLES) {
		event.attr.type = PERF_TYPE_HARDWARE;
		event.attr.config = PERF_COUNT_HW_CPU_CYCLES;
		if (pmu->hybrid)
			event.attr.config |= (__u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	if (which == EVENT_MEM_LOADS) {
		event.attr.config1 = MIN_LOAD_LATENCY;
		event.helper_config = named_config(pmu, "mem-loads-aux");
	}
	return event;
}

__u64 pmu_now(const struct event *event)
{
	const struct perf_event_mmap_page *page = event->page;
	__u64 time, tsc;
	__u32 sequence;

	if (event->attr.use_clockid)
		return clock_ns(event->attr.clockid);

	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		if (!page->cap_user_time_zero)
			return 0;
		_mm_lfence();
		tsc = __rdtsc();
		_mm_lfence();
		time = page->time_zero + ((__uint128_t)tsc * page->time_mult >> page->time_shift);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) != sequence);
	return time;
}

/* The column of @cpu under the heading of /proc/interrupts, which omits offline CPUs. */
static int find_column(char *heading, int cpu)
{
	int column = 0;

	for (char *name = strtok(heading, "\n "); name; name = strtok(NULL, "\n "), column++) {
		if (atoi(name + strlen("CPU")) == cpu)
			return column;
	}
	die("/proc/interrupts has no CPU %d", cpu);
}

__u64 pmu_interrupts(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL, *at = NULL, *end;
	size_t size = 0;
	__u64 sum = 0;
	int wanted;

	if (!file || getline(&line, &size, file) < 0)
		die("/proc/interrupts: %m");
	wanted = cpu < 0 ? -1 : find_column(line, cpu);

	while (!at && getline(&line, &size, file) > 0)
		at = strstr(line, "PMI:");
	if (!at)
		die("/proc/interrupts has no PMI row");

	at += strlen("PMI:");
	for (int column = 0; ; column++, at = end) {
		__u64 count = strtoull(at, &end, 10);

		if (end == at)
			break;
		if (cpu < 0 || column == wanted)
			sum += count;
	}
	free(line);
	fclose(file);
	return sum;
}
