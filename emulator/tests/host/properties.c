// SPDX-License-Identifier: GPL-2.0
/* Seeded runs of random MSR writes, DS contents and instructions. */
#include <string.h>

#include "../random.h"
#include "host.h"

#define SEEDS		24
#define ACTIONS		3000
#define MAX_RECORD	2048

static u64 address_near_ram(void)
{
	return ONE_OF(BUFFER, BUFFER + below(RAM_SIZE), RAM_LINEAR + below(0x200),
		      RAM_LINEAR + RAM_SIZE - below(MAX_RECORD), -below(MAX_RECORD), noise());
}

static void write_random_msr(struct cpu *cpu)
{
	struct msr_write write = random_write();

	if (write.msr == DS_AREA && below(8))
		write.value = below(4) ? RAM_LINEAR : address_near_ram();
	if (write.msr == PEBS_BASE && below(8))
		write.value = (RAM_PHYSICAL + BUFFER_OFFSET) | below(16);
	writes(cpu, write.msr, write.value);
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

/* A few hot lines, their rivals in each cache, their aliases, and the odd stranger. */
static u64 random_data_address(void)
{
	return DATA + (below(4) ? below(128) : below(BIT(below(26)))) +
	       (below(4) ? 0 : BIT(ONE_OF(12, 15, 20, 23, 32)));
}

static void run_random_code(struct cpu *cpu)
{
	for (u64 left = below(40); left; left--) {
		struct instruction instruction = {
			.access		= ONE_OF(PMU_LOAD, PMU_STORE, below(PMU_FLUSH + 1)),
			.address	= random_data_address(),
			.branch		= below(4) ? PMU_NO_BRANCH : below(PMU_DEBUG_EXCEPTION + 1),
			.target		= (cpu->regs.ip & ~0xffULL) + below(0x100),
		};

		if (instruction.branch >= PMU_FAR) {
			instruction.target = ONE_OF(USER_TEXT, KERNEL_TEXT);
			instruction.access = PMU_NO_ACCESS;
		}
		instruction.updates = instruction.access == PMU_LOAD && !below(4);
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
TEST(long_stretches_shortcuts_and_strict_mode_change_nothing, ALL)
{
	u64 taken = 0, pmis = 0, shortcuts = 0;

	for (u64 seed = 1; seed <= SEEDS; seed++) {
		u64 digest = play(cpu, seed, false, true);

		EXPECT_EQ(play(cpu, seed, false, false) == digest ? 0 : seed, 0);
		EXPECT_EQ(play(cpu, seed, true, false) == digest ? 0 : seed, 0);
		taken += cost(cpu, PMU_COST_PEBS_RECORDS);
		pmis += cpu->pmis;
		shortcuts += cpu->shortcuts;
	}
	EXPECT_WITHIN(taken, 20 * SEEDS, ~0ULL);
	EXPECT_WITHIN(shortcuts, 200 * SEEDS, ~0ULL);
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
