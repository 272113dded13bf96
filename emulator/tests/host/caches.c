// SPDX-License-Identifier: GPL-2.0
/* Data sources and latencies, on one CPU and between two. */
#include "host.h"

#define L1_HIT		0x1
#define L2_HIT		0x3
#define L3_HIT		0x4
#define SNOOP_HIT	0x6
#define LOCAL_MEMORY	0xa
#define LEVEL		0xf

#define KIB		1024
#define PAGE		4096
#define SCRATCH		(DATA + 0x840)

/* Needs sample_latency(). An unrelated load arms the counter. */
static struct record probe(struct cpu *cpu, enum pmu_access access, u64 address)
{
	struct record last;

	if (counter(cpu, 1))
		touch(cpu, PMU_LOAD, SCRATCH);
	touch(cpu, access, address);
	last = record(cpu, records(cpu) - 1);
	EXPECT_EQ(last.tsc, cpu->regs.tsc);
	EXPECT_EQ(last.address, address);
	return last;
}

static u64 level(struct cpu *cpu, u64 address)
{
	return probe(cpu, PMU_LOAD, address).source & LEVEL;
}

static u64 cache_latency(const struct cpu *cpu, struct record sampled)
{
	return cpu->generation & (SPR | CWF) ? sampled.latency >> 32 : sampled.latency;
}

static void sweep(struct cpu *cpu, u64 bytes)
{
	for (u64 offset = 64; offset <= bytes; offset += 64)
		touch(cpu, PMU_STORE, DATA + offset);
}

TEST(a_line_sinks_through_the_levels_and_gets_slower, ALL)
{
	static const u64 steps[][2] = {
		{ 16 * KIB, L1_HIT }, { 128 * KIB, L2_HIT },
		{ 4 * KIB * KIB, L3_HIT }, { 16 * KIB * KIB, LOCAL_MEMORY },
	};
	u64 latency = 0;

	sample_latency(cpu, 3);
	EXPECT_EQ(level(cpu, DATA), LOCAL_MEMORY);
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		struct record sampled;

		sweep(cpu, steps[i][0]);
		sampled = probe(cpu, PMU_LOAD, DATA);
		EXPECT_EQ(sampled.source & LEVEL, steps[i][1]);
		EXPECT_WITHIN(cache_latency(cpu, sampled), latency + 1, 1000);
		latency = cache_latency(cpu, sampled);
	}
}

TEST(a_flushed_line_comes_from_memory, ALL)
{
	sample_latency(cpu, 3);
	touch(cpu, PMU_STORE, DATA);
	EXPECT_EQ(level(cpu, DATA + 63), L1_HIT);
	touch(cpu, PMU_FLUSH, DATA);
	EXPECT_EQ(level(cpu, DATA), LOCAL_MEMORY);
}

TEST(another_cpus_store_makes_a_modified_hit, ALL)
{
	struct cpu *other = cpu + 1;

	sample_latency(cpu, 3);
	start(other, 0, STORES, 0);
	touch(other, PMU_LOAD, DATA);
	EXPECT_EQ(level(cpu, DATA), SNOOP_HIT);
	EXPECT_EQ(level(cpu, DATA), L1_HIT);
	touch(other, PMU_STORE, DATA + 64);
	EXPECT_EQ(level(cpu, DATA), L1_HIT);
	touch(other, PMU_STORE, DATA + 8);
	EXPECT_EQ(level(cpu, DATA), cpu->generation == CWF ? 0x8 : 0x7);
	EXPECT_EQ(level(cpu, DATA), L1_HIT);
}

TEST(owning_a_shared_line_takes_a_snoop, ALL)
{
	sample_latency(cpu, 3);
	start(cpu + 1, 0, LOADS, 0);
	touch(cpu, PMU_LOAD, DATA);
	touch(cpu + 1, PMU_LOAD, DATA);
	EXPECT_EQ(probe(cpu, PMU_LOCKED_LOAD, DATA).source & LEVEL, SNOOP_HIT);
	EXPECT_EQ(probe(cpu, PMU_LOCKED_LOAD, DATA).source & LEVEL, L1_HIT);
}

TEST(the_shortcut_forgets_its_lines_when_the_ring_changes, ALL)
{
	start(cpu, 0, LOADS, 0);
	load_often(cpu, 2);
	EXPECT_EQ(cpu->shortcuts, 1);
	branch(cpu, PMU_FAR, KERNEL_TEXT);
	load_often(cpu, 1);
	EXPECT_EQ(cpu->shortcuts, 1);
}

TEST(the_source_tells_of_tlb_misses_and_locks, ALL)
{
	sample_latency(cpu, 3);
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + PAGE).source,
		  LOCAL_MEMORY | (cpu->generation == CWF ? BIT(6) : BIT(4)));
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + PAGE + 64).source, LOCAL_MEMORY);
	EXPECT_EQ(probe(cpu, PMU_LOCKED_LOAD, DATA + PAGE).source, L1_HIT | BIT(5));
}

TEST(only_loads_slower_than_the_threshold_count, ALL)
{
	u64 latency;

	sample_latency(cpu, 3);
	touch(cpu, PMU_STORE, DATA);
	latency = cache_latency(cpu, probe(cpu, PMU_LOAD, DATA));
	wrmsr(cpu, LATENCY_THRESHOLD, latency);
	load_often(cpu, 10);
	EXPECT_EQ(records(cpu), 1);
	wrmsr(cpu, LATENCY_THRESHOLD, latency - 1);
	load_often(cpu, 10);
	EXPECT_EQ(records(cpu), 6);
}

TEST(a_split_latency_has_the_longer_instruction_part_below, SPR | CWF)
{
	u64 latency;

	sample_latency(cpu, 3);
	latency = probe(cpu, PMU_LOAD, DATA).latency;
	EXPECT_EQ(latency & ~(BITS(47, 32) | BITS(15, 0)), 0);
	EXPECT_WITHIN(latency >> 32, 1, (u16)latency);
}

TEST(block_bits_need_the_auxiliary_event, SPR)
{
	sample_latency(cpu, 3);
	touch(cpu, PMU_STORE, DATA);
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + 1).source, L1_HIT);
	start(cpu, 0, LOADS_AUX, 0);
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA).source, L1_HIT);
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + 1).source, L1_HIT | BIT(6));
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + PAGE).source & BITS(7, 6), BIT(7));
	touch(cpu, PMU_STORE, DATA + 64);
	touch(cpu, PMU_STORE, DATA + 80);
	EXPECT_EQ(probe(cpu, PMU_LOAD, DATA + 81).source, L1_HIT | BIT(6));
}

/* The first record is of an L1 hit, the second of a miss. */
static void sample_two_stores(struct cpu *cpu, u64 select)
{
	select_groups(cpu, 0, GROUP_MEMORY);
	sample(cpu, 0, select | (cpu->generation == SKL ? 0 : ADAPTIVE), 1);
	for (int i = 0; i < 3; i++)
		touch(cpu, PMU_STORE, DATA);
	touch(cpu, PMU_STORE, DATA + 64);
	EXPECT_EQ(record(cpu, 1).address, DATA + 64);
}

TEST(a_store_tells_only_whether_it_hit_l1, SKL | ICX)
{
	sample_two_stores(cpu, STORES);
	EXPECT_EQ(record(cpu, 0).source, 1);
	EXPECT_EQ(record(cpu, 1).source, 0);
	EXPECT_EQ(record(cpu, 1).latency, 0);
}

TEST(store_sampling_has_source_and_latency_but_no_threshold, SPR | CWF)
{
	wrmsr(cpu, LATENCY_THRESHOLD, 0xffff);
	sample_two_stores(cpu, cpu->generation == SPR ? STORE_SAMPLE : 0x06d0);
	EXPECT_EQ(record(cpu, 0).source, L1_HIT);
	EXPECT_EQ(record(cpu, 1).source, LOCAL_MEMORY);
	EXPECT_WITHIN(record(cpu, 0).latency >> 32, 1, (record(cpu, 1).latency >> 32) - 1);
}

TEST(cache_events_count_hits_and_misses, DS_PEBS)
{
	start(cpu, 0, 0x01d1, 0);
	start(cpu, 1, 0x08d1, 0);
	start(cpu, 2, LLC_REFERENCES, 0);
	start(cpu, 3, LLC_MISSES, 0);
	load_often(cpu, 10);
	sweep(cpu, 2 * KIB * KIB);
	load_often(cpu, 1);
	EXPECT_EQ(counter(cpu, 0), 9);
	EXPECT_EQ(counter(cpu, 1), 2);
	EXPECT_EQ(counter(cpu, 2), 2 + 2 * KIB * KIB / 64);
	EXPECT_EQ(counter(cpu, 3), 1 + 2 * KIB * KIB / 64);
}
