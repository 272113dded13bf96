// SPDX-License-Identifier: GPL-2.0
/* A host for the model. Like QEMU, it reports as late and as little as pmu.h allows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

static void *ram(struct cpu *cpu, u64 offset, size_t size)
{
	return offset <= RAM_SIZE - size ? (char *)cpu->ram + offset : NULL;
}

static bool read_linear(void *cpu, u64 linear, void *data, size_t size)
{
	void *from = ram(cpu, linear - RAM_LINEAR, size);

	return from && memcpy(data, from, size);
}

static bool write_physical(void *cpu, u64 physical, const void *data, size_t size)
{
	void *to = ram(cpu, physical - RAM_PHYSICAL, size);

	return to && memcpy(to, data, size);
}

static bool write_linear(void *cpu, u64 linear, const void *data, size_t size)
{
	return write_physical(cpu, linear - RAM_LINEAR + RAM_PHYSICAL, data, size);
}

static void get_regs(void *cpu, struct pmu_regs *regs)
{
	*regs = ((struct cpu *)cpu)->regs;
}

static bool raise_pmi(void *opaque)
{
	struct cpu *cpu = opaque;

	if (cpu->lvtpc_masked)
		return false;
	cpu->pmis++;
	cpu->pmi_tsc = cpu->regs.tsc;
	return true;
}

static void report(void *opaque, bool mainline, const char *finding)
{
	struct cpu *cpu = opaque;
	size_t used = strlen(cpu->findings);

	snprintf(cpu->findings + used, sizeof(cpu->findings) - used, "%s: %s\n",
		 mainline ? "mainline" : "new", finding);
}

static void power_on(struct cpu *cpus, enum generation generation, struct pmu_options options)
{
	static const u8 models[] = { [SKL] = 0x5e, [ICX] = 0x6a, [SPR] = 0x8f, [CWF] = 0xdd };
	static const struct pmu_host host = {
		.read		= read_linear,
		.write		= write_linear,
		.write_physical	= write_physical,
		.get_regs	= get_regs,
		.raise_pmi	= raise_pmi,
		.report		= report,
	};
	struct pmu_package *package;

	package = pmu_create_package(pmu_find_profile(models[generation]), &options);
	for (int i = 0; i < CPUS; i++) {
		struct cpu *cpu = memset(&cpus[i], 0, sizeof(*cpu));

		cpu->package = package;
		cpu->generation = generation;
		cpu->pmu = pmu_create(package, i, &host, cpu);
		cpu->regs.ip = USER_TEXT;
		cpu->regs.long_mode = true;
		pmu_set_ring(cpu->pmu, true);
		settle(cpu);
	}
}

struct cpu *set_up(enum generation generation)
{
	static struct cpu cpus[CPUS];

	power_on(cpus, generation, (struct pmu_options) {});
	return cpus;
}

void tear_down(struct cpu *cpus)
{
	for (int i = 0; i < CPUS; i++)
		free(cpus[i].pmu);
	free(cpus->package);
}

void restart(struct cpu *cpus, struct pmu_options options)
{
	tear_down(cpus);
	power_on(cpus, cpus->generation, options);
}

/* Ends a stretch and plans the next. */
void settle(struct cpu *cpu)
{
	pmu_advance(cpu->pmu, cpu->cycles, cpu->rep_passes);
	cpu->cycles = 0;
	cpu->rep_passes = 0;
	pmu_boundary(cpu->pmu);
	cpu->budget = pmu_budget(cpu->pmu);
	EXPECT(cpu->budget);
}

static bool is_user(u64 address)
{
	return !(address >> 63);
}

/* The low 32 bits of an address are the physical one. */
static bool report_access(struct cpu *cpu, const struct instruction *instruction)
{
	bool load = instruction->access == PMU_LOAD, attention;
	bool store = instruction->access == PMU_STORE || instruction->updates;
	u64 address = instruction->address;

	if (!cpu->single_step && (load || store) &&
	    pmu_hit(pmu_hits(cpu->pmu), address, load, store)) {
		cpu->shortcuts++;
		return false;
	}
	attention = pmu_access(cpu->pmu, instruction->access, address, (u32)address);
	if (instruction->updates)
		attention |= pmu_access(cpu->pmu, PMU_STORE, address, (u32)address);
	return attention;
}

void execute(struct cpu *cpu, struct instruction instruction)
{
	struct pmu_transfer transfer = {
		.type		= instruction.branch,
		.from		= cpu->regs.ip,
		.to		= instruction.branch > PMU_NOT_TAKEN ? instruction.target :
								       cpu->regs.ip + LENGTH,
		.fall_through	= cpu->regs.ip + LENGTH,
	};
	unsigned int watches = pmu_watches(cpu->pmu);
	bool attention = cpu->single_step;

	/* An interrupt is no instruction. */
	if (instruction.branch < PMU_INTERRUPT) {
		cpu->cycles++;
		cpu->regs.tsc++;
		cpu->regs.eventing_ip = cpu->regs.ip;
	}
	cpu->rep_passes += instruction.repeats;
	if (!instruction.repeats)
		cpu->regs.ip = transfer.to;
	transfer.to_user = is_user(transfer.to);
	transfer.elapsed = cpu->cycles;

	if (instruction.access && watches & PMU_WATCH_MEMORY)
		attention |= report_access(cpu, &instruction);
	if (instruction.branch && watches & PMU_WATCH_BRANCHES)
		attention |= pmu_branch(cpu->pmu, &transfer);

	if (transfer.to_user != is_user(transfer.from)) {
		settle(cpu);
		pmu_set_ring(cpu->pmu, transfer.to_user);
		attention = true;
	}
	if (attention || cpu->cycles >= cpu->budget)
		settle(cpu);
}

void run(struct cpu *cpu, u64 instructions)
{
	while (instructions--)
		execute(cpu, (struct instruction) {});
}

void touch(struct cpu *cpu, enum pmu_access access, u64 address)
{
	execute(cpu, (struct instruction) { .access = access, .address = address });
}

void load_often(struct cpu *cpu, u64 loads)
{
	while (loads--)
		touch(cpu, PMU_LOAD, DATA);
}

/* The ring follows the target's half of the address space. */
void branch(struct cpu *cpu, enum pmu_branch type, u64 target)
{
	execute(cpu, (struct instruction) { .branch = type, .target = target });
}

/* MSR accesses take no time here. */
bool writes(struct cpu *cpu, u32 msr, u64 value)
{
	enum pmu_msr_result result;

	settle(cpu);
	result = pmu_write_msr(cpu->pmu, msr, value);
	settle(cpu);
	return result == PMU_MSR_DONE;
}

bool reads(struct cpu *cpu, u32 msr)
{
	u64 value;

	settle(cpu);
	return pmu_read_msr(cpu->pmu, msr, &value) == PMU_MSR_DONE;
}

void wrmsr(struct cpu *cpu, u32 msr, u64 value)
{
	u32 faulting_msr = writes(cpu, msr, value) ? 0 : msr;

	EXPECT_EQ(faulting_msr, 0);
}

u64 rdmsr(struct cpu *cpu, u32 msr)
{
	u32 faulting_msr;
	u64 value;

	settle(cpu);
	faulting_msr = pmu_read_msr(cpu->pmu, msr, &value) == PMU_MSR_DONE ? 0 : msr;
	EXPECT_EQ(faulting_msr, 0);
	return value;
}

u64 cost(struct cpu *cpu, enum pmu_cost which)
{
	u64 costs[PMU_COSTS] = {};

	pmu_add_costs(cpu->pmu, cpu->cycles, cpu->rep_passes, costs);
	return costs[which];
}
