/* SPDX-License-Identifier: GPL-2.0 */
/* Unit tests of the model. They see it only through pmu.h, as QEMU does. */
#ifndef TESTS_HOST_H
#define TESTS_HOST_H

#include "../tap.h"

/* The only RAM: the DS area, and further up the PEBS buffer. */
#define RAM_LINEAR	0xffff888000100000
#define RAM_PHYSICAL	0x100000
#define RAM_SIZE	0x20000
#define BUFFER_OFFSET	0x10000
#define BUFFER_ORDER	4
#define BUFFER		(RAM_LINEAR + BUFFER_OFFSET)

#define USER_TEXT	0x400000
#define KERNEL_TEXT	0xffffffff81000000
#define DATA		0x7f0010000000
#define LENGTH		4

/* A test gets the first of these, fresh and in user mode. */
#define CPUS		2

/* A CPU whose instructions are all LENGTH bytes long, and whose TSC counts them. */
struct cpu {
	struct pmu		*pmu;
	struct pmu_package	*package;
	enum generation		generation;
	struct pmu_regs		regs;
	u64			ram[RAM_SIZE / sizeof(u64)];

	u64			budget;
	u64			cycles;
	u64			rep_passes;
	/* Reports each instruction by itself, and takes no shortcut. */
	bool			single_step;
	u64			shortcuts;

	bool			lvtpc_masked;
	u64			pmis;
	u64			pmi_tsc;
	char			findings[4096];
};

struct instruction {
	enum pmu_access	access;
	u64		address;
	enum pmu_branch	branch;
	u64		target;
	bool		repeats;
	/* A PMU_LOAD that stores its result back. */
	bool		updates;
};

/* What all layouts have in common. */
struct record {
	const u64	*words;
	u64		size;
	u64		counters;
	u64		ip;
	u64		tsc;
	u64		address;
	u64		source;
	u64		latency;
};

/* cpu.c */
void restart(struct cpu *cpus, struct pmu_options options);
void settle(struct cpu *cpu);
void execute(struct cpu *cpu, struct instruction instruction);
void run(struct cpu *cpu, u64 instructions);
void touch(struct cpu *cpu, enum pmu_access access, u64 address);
void load_often(struct cpu *cpu, u64 loads);
void branch(struct cpu *cpu, enum pmu_branch type, u64 target);
bool writes(struct cpu *cpu, u32 msr, u64 value);
bool reads(struct cpu *cpu, u32 msr);
void wrmsr(struct cpu *cpu, u32 msr, u64 value);
u64 rdmsr(struct cpu *cpu, u32 msr);
u64 cost(struct cpu *cpu, enum pmu_cost which);

/* driver.c */
u64 *ds(struct cpu *cpu, unsigned int offset);
u64 counter(struct cpu *cpu, unsigned int bit);
void start(struct cpu *cpu, unsigned int bit, u64 select, u64 value);
void set_buffer(struct cpu *cpu, u64 threshold, u64 size);
void sample(struct cpu *cpu, unsigned int bit, u64 select, u64 period);
void sample_latency(struct cpu *cpu, u64 threshold);
void select_groups(struct cpu *cpu, unsigned int bit, u64 groups);
u64 basic_size(const struct cpu *cpu);
u64 threshold_bit(const struct cpu *cpu);
u64 records(struct cpu *cpu);
struct record record(struct cpu *cpu, u64 number);
void start_lbrs(struct cpu *cpu);

#endif
