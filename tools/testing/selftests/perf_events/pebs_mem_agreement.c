// SPDX-License-Identifier: GPL-2.0
/* Batching changes neither the weight nor the data source of a load. */
#include "lib/latency.h"

#define FIELDS	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC)

/* The latency of memory moves with the machine's load and clock rate. */
#define LATENCY_FACTOR	2

static void expect_agreement(struct __test_metadata *_metadata, const struct load_profile *batched,
			     const struct load_profile *single)
{
	EXPECT_EQ(PERF_MEM_OP_LOAD, (__u64)batched->source.mem_op);
	EXPECT_EQ(single->source.val, batched->source.val);
	EXPECT_NE(0, batched->latency);
	EXPECT_LE(batched->latency, LATENCY_FACTOR * single->latency);
	EXPECT_LE(single->latency, LATENCY_FACTOR * batched->latency);
}

TEST(batched_and_unbatched_loads_agree)
{
	struct latency_run batched, single;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	single = sample_latencies(_metadata, &pmu, FIELDS, 1);
	batched = sample_latencies(_metadata, &pmu, FIELDS, 0);
	ASSERT_FALSE(single.batched);
	REQUIRE(batched.batched, "the event did not batch");

	/* Two constants would agree too. */
	EXPECT_EQ(PERF_MEM_LVLNUM_L1, (__u64)single.hit.source.mem_lvl_num);
	EXPECT_NE(PERF_MEM_LVLNUM_L1, (__u64)single.miss.source.mem_lvl_num);

	expect_agreement(_metadata, &batched.hit, &single.hit);
	expect_agreement(_metadata, &batched.miss, &single.miss);
}

TEST_HARNESS_MAIN
