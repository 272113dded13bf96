/* SPDX-License-Identifier: GPL-2.0 */
/* Tests of the hooks in QEMU. They run as root, on CPU 0, with the NMI watchdog off. */
#ifndef TESTS_GUEST_H
#define TESTS_GUEST_H

#include <linux/perf_event.h>

#include "../tap.h"
#include "machine.h"

#define PAGE		4096
#define MAX_EVENTS	4
#define MAX_SAMPLES	2048

struct cpu {
	enum generation			generation;
	int				events[MAX_EVENTS];
	int				open_events;
	struct perf_event_mmap_page	*ring;
	u64				sample_type;
};

struct sample {
	u64				ip;
	u64				address;
	u64				branches;
	const struct perf_branch_entry	*branch;
	const u64			*regs;
};

/* Events count in user mode alone, from when they are opened. One may have a sample_type. */
int open_event(struct cpu *cpu, struct perf_event_attr attr);
int open_counter(struct cpu *cpu, u64 config);
void map_ring(struct cpu *cpu, int event);
u64 read_event(int event);
void close_events(struct cpu *cpu);
/* Stops the sampling event. */
size_t collect(struct cpu *cpu, int event, struct sample samples[MAX_SAMPLES]);

void *map_pages(size_t pages);
u64 kernel_symbol(const char *name);
void wrmsr(u32 msr, u64 value);
u64 rdmsr(u32 msr);

#endif
