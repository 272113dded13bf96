// SPDX-License-Identifier: GPL-2.0
/* Seeded runs of random MSR writes, DS contents and instructions. */
#include <stdlib.h>
#include <string.h>

#include "test.h"

#define SEEDS		24
#define ACTIONS		3000
#define MAX_RECORD	2048

static u64 below(u64 limit)
{
	return ((u64)mrand48() << 32 ^ (u32)mrand48()) % limit;
}

#define ONE_OF(...) ({ const u64 choices[] = { __VA_ARGS__ }; choices[below(COUNT_OF(choices))]; })

static u64 noise(void)
{
	return ONE_OF(0, ~0ULL, below(~0ULL), BIT(below(64)), below(BIT(below(63) + 1)));
}

static u64 address_near_ram(void)
{
	return ONE_OF(BUFFER, BUFFER + below(RAM_SIZE), RAM_LINEAR + below(0x200),
		      RAM_LINEAR + RAM_SIZE - below(MAX_RECORD), -below(MAX_RECORD), noise());
}

static u64 random_select(void)
{
	return ONE_OF(CORE_CYCLES, INST_RETIRED, PREC_DIST, BRANCHES, MISPREDICTS, LOADS, STORES,
		      LOAD_LATENCY, STORE_SAMPLE, LOADS_AUX, LLC_MISSES, 0x05d0, 0x06d0, 0x01a4,
		      0x02a4, 0x0073, 0x20cc, 0x04c4) |
	       ONE_OF(0, 0, 0, INV | CMASK(16), CMASK(below(9)) | below(2) * INV, EDGE) |
	       ONE_OF(USR, OS, USR | OS) | ONE_OF(0, INT) | ONE_OF(0, ADAPTIVE) | EN;
}

/* Mostly values that the MSR takes, or the PMU would never get going. */
static void write_random_msr(struct cpu *cpu)
{
	u64 counters = cpu->generation == SKL ? 0x70000000f : 0x7000000ff;
	u64 bit = ONE_OF(below(4), below(8), FIXED(below(7))), any = below(~0ULL);
	const u64 choices[][2] = {
		{ counter_msr(bit), MINUS(1 + below(300)) },
		{ counter_msr(bit), MINUS(1 + below(30)) },
		{ PMC(below(8)), -below(300) },
		{ EVENTSEL(below(4)), random_select() },
		{ EVENTSEL(below(8)), random_select() },
		{ FIXED_CTR_CTRL, any & ONE_OF(0xfff, 0x11110000ffff, 0xfff0fff) },
		{ GLOBAL_CTRL, ONE_OF(counters, any & counters, 0x7 | BITS(35, 32) | METRICS) },
		{ STATUS_RESET, (any & counters) | CTR_FRZ | LBR_FRZ | threshold_bit(cpu) },
		{ STATUS_SET, BIT(bit) },
		{ DEBUGCTL, any & (LBR_ON | FREEZE_LBRS | FREEZE_COUNTERS) },
		{ PEBS_ENABLE, ONE_OF(counters, any & counters) },
		{ PEBS_DATA_CFG, any & 0xff00000f },
		{ DS_AREA, ONE_OF(RAM_LINEAR, RAM_LINEAR, RAM_LINEAR, address_near_ram()) },
		{ PEBS_BASE, (RAM_PHYSICAL + BUFFER_OFFSET) | below(16) },
		{ PEBS_INDEX, any & ONE_OF(0xff1000000f0, BITS(26, 4) | BITS(32, 31)) },
		{ arch_pebs_msr(bit), (any & 0x6002033800000000) | ARCH_ENABLE | (u32)-below(300) },
		{ LATENCY_THRESHOLD, below(100) },
		{ PERF_METRICS, (u32)any },
		{ ONE_OF(LBR_SELECT, LBR_TOS), below(ONE_OF(32, 0x400)) },
		{ ARCH_LBR_CTL, any & 0x7f000f },
		{ ARCH_LBR_DEPTH, 8 * below(5) },
		{ ONE_OF(LBR_FROM(0), LBR_INFO(0), ARCH_LBR_TO(0), V6_GP(0)) + below(33), noise() },
		{ below(0x2000), noise() },
	};
	const u64 *choice = choices[below(COUNT_OF(choices))];

	writes(cpu, choice[0], below(16) ? choice[1] : noise());
}

static void scribble_on_ds(struct cpu *cpu)
{
	unsigned int field = DS_BASE + 8 * below(16);

	*ds(cpu, field) = field < DS_RESET(0) ? address_near_ram() :
						ONE_OF(-below(300), -below(300), noise());
}

static void restore_random_lbrs(struct cpu *cpu)
{
	u64 image[PMU_LBR_XSAVE_WORDS] = {};

	settle(cpu);
	pmu_lbr_xsave(cpu->pmu, image);
	image[below(ONE_OF(2, PMU_LBR_XSAVE_WORDS))] = noise();
	pmu_lbr_xrstor(cpu->pmu, below(4) ? image : NULL);
	settle(cpu);
}

static void run_random_code(struct cpu *cpu)
{
	for (u64 left = below(40); left; left--) {
		struct instruction instruction = {
			.access		= below(2) ? below(PMU_FLUSH + 1) : PMU_NO_ACCESS,
			.address	= DATA + below(BIT(below(26))),
			.branch		= below(4) ? PMU_NO_BRANCH : below(PMU_DEBUG_EXCEPTION + 1),
			.target		= (cpu->regs.ip & ~0xffULL) + below(0x100),
		};

		if (instruction.branch >= PMU_FAR) {
			instruction.target = ONE_OF(USER_TEXT, KERNEL_TEXT);
			instruction.access = PMU_NO_ACCESS;
		}
		instruction.repeats = !instruction.branch && !below(8);
		execute(cpu, instruction);
	}
}

static void mix(u64 *digest, u64 value)
{
	*digest = (*digest ^ value ^ *digest >> 32) * 0x100000001b3;
}

/* Returns a digest of all that software could see. */
static u64 play(struct cpu *cpus, u64 seed, bool strict, bool single_step)
{
	u64 digest = 0, value;

	restart(cpus, (struct pmu_options) { .strict = strict, .awkward = seed % 3, .seed = seed });
	srand48(seed);
	for (struct cpu *cpu = cpus; cpu < cpus + CPUS; cpu++) {
		cpu->single_step = single_step;
		sample(cpu, 2, LOADS, 5);
	}

	for (int i = 0; i < ACTIONS; i++) {
		struct cpu *cpu = &cpus[below(CPUS)];
		u64 action = below(64);

		if (action == 0)
			scribble_on_ds(cpu);
		else if (action == 1)
			set_buffer(cpu, below(2 * MAX_RECORD), below(RAM_SIZE - BUFFER_OFFSET));
		else if (action == 2)
			sample(cpu, below(4), ONE_OF(LOADS, STORES), 1 + below(10));
		else if (action == 3 && pmu_has_arch_lbr(cpu->pmu))
			restore_random_lbrs(cpu);
		else if (action < 32)
			write_random_msr(cpu);
		else
			run_random_code(cpu);
		mix(&digest, cpu->pmi_tsc);
	}

	for (struct cpu *cpu = cpus; cpu < cpus + CPUS; cpu++) {
		for (unsigned int bit = 0; bit < 4; bit++)
			EXPECT_WITHIN(counter(cpu, bit), 0, MINUS(1));
		EXPECT_EQ(cost(cpu, PMU_COST_PMIS), cpu->pmis);
		for (u32 msr = 0; msr < 0x2000; msr++) {
			if (pmu_read_msr(cpu->pmu, msr, &value) == PMU_MSR_DONE)
				mix(&digest, value);
		}
		for (size_t i = 0; i < COUNT_OF(cpu->ram); i++)
			mix(&digest, cpu->ram[i]);
	}
	return digest;
}

/* A failure prints the seed as the value that is not 0. */
TEST(neither_long_stretches_nor_strict_mode_change_a_run, ALL)
{
	u64 taken = 0, pmis = 0;

	for (u64 seed = 1; seed <= SEEDS; seed++) {
		u64 digest = play(cpu, seed, false, true);

		EXPECT_EQ(play(cpu, seed, false, false) == digest ? 0 : seed, 0);
		EXPECT_EQ(play(cpu, seed, true, false) == digest ? 0 : seed, 0);
		taken += cost(cpu, PMU_COST_PEBS_RECORDS);
		pmis += cpu->pmis;
	}
	EXPECT_WITHIN(taken, 20 * SEEDS, ~0ULL);
	EXPECT_WITHIN(pmis, 20 * SEEDS, ~0ULL);
}

TEST(records_stay_between_index_and_maximum, DS_PEBS)
{
	for (u64 seed = 1; seed <= SEEDS; seed++) {
		const u8 *buffer = (u8 *)cpu->ram + BUFFER_OFFSET;
		u64 size;

		srand48(seed);
		size = below(4 * MAX_RECORD);
		restart(cpu, (struct pmu_options) { .awkward = true, .seed = seed });
		memset(ds(cpu, BUFFER_OFFSET), 0xaa, RAM_SIZE - BUFFER_OFFSET);
		set_buffer(cpu, below(size + 1), size);
		select_groups(cpu, 2, below(~0ULL) & 0xff00000f);
		sample(cpu, 2, LOADS | (cpu->generation == SKL ? 0 : ADAPTIVE), 1 + below(3));
		sample(cpu, 3, STORES, 1 + below(3));
		for (int i = 0; i < 1000; i++)
			run_random_code(cpu);

		EXPECT_EQ(records(cpu), cost(cpu, PMU_COST_PEBS_RECORDS));
		EXPECT_WITHIN(BUFFER + size - *ds(cpu, DS_INDEX), 0, basic_size(cpu) - 1);
		for (u64 at = *ds(cpu, DS_INDEX) - BUFFER; at < size + MAX_RECORD; at++)
			EXPECT_EQ(buffer[at], 0xaa);
	}
}
