// SPDX-License-Identifier: GPL-2.0
/* Either type of weight qualifies for large PEBS, and each record keeps its own. */
#include "lib/latency.h"

/* In cycles. An L1 hit takes about 5, and memory a few hundred. */
#define MAX_HIT_LATENCY		40
#define MIN_MISS_LATENCY	50
#define MAX_MISS_LATENCY	20000

FIXTURE(weight) {
	struct pmu pmu;
};

FIXTURE_VARIANT(weight) {
	__u64 type;
};

FIXTURE_VARIANT_ADD(weight, plain) {
	.type = PERF_SAMPLE_WEIGHT,
};

FIXTURE_VARIANT_ADD(weight, structure) {
	.type = PERF_SAMPLE_WEIGHT_STRUCT,
};

FIXTURE_SETUP(weight)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
}

FIXTURE_TEARDOWN(weight)
{
}

static bool offers_rdpmc(struct __test_metadata *_metadata, const struct pmu *pmu, __u64 fields)
{
	struct event event = pmu_event(pmu, EVENT_LOADS, 100003, 2, PERF_SAMPLE_IP | fields);
	bool offered;

	test_open_self(_metadata, &event);
	offered = event.page->cap_user_rdpmc;
	event_close(&event);
	return offered;
}

/* User space cannot know of the reloads in a batch. */
TEST_F(weight, withholds_rdpmc)
{
	REQUIRE(offers_rdpmc(_metadata, &self->pmu, variant->type | PERF_SAMPLE_CALLCHAIN),
		"user rdpmc is turned off");
	EXPECT_FALSE(offers_rdpmc(_metadata, &self->pmu, variant->type));
}

TEST_F(weight, takes_few_interrupts)
{
	REQUIRE(!sample_latencies(_metadata, &self->pmu, variant->type, 1).batched,
		"PMIs are not counted");
	EXPECT_TRUE(sample_latencies(_metadata, &self->pmu, variant->type, 0).batched);
}

TEST_F(weight, tells_hits_from_misses)
{
	struct latency_run run = sample_latencies(_metadata, &self->pmu, variant->type, 0);

	EXPECT_GE(run.hit.latency, MIN_LOAD_LATENCY);
	EXPECT_LE(run.hit.latency, MAX_HIT_LATENCY);
	EXPECT_GE(run.miss.latency, MIN_MISS_LATENCY);
	EXPECT_LE(run.miss.latency, MAX_MISS_LATENCY);
}

TEST_HARNESS_MAIN
