// SPDX-License-Identifier: GPL-2.0
/* A batched sample has the size of the page that was accessed, whatever is mapped there later. */
#include <linux/mman.h>

#include "pebs_frequency.h"

#define PERIOD		20011
#define MAX_STEPS	3

/* A CPU may hold nothing for 4 ms, or a tick, after a mapping has changed. */
#define STEP_NS		(10300000 + 2 * tick_length_ns())

#define SMALL_SIZE	4096UL
#define HUGE_SIZE	(2UL << 20)
#define SPARE_HUGETLB	"/sys/kernel/mm/hugepages/hugepages-2048kB/nr_overcommit_hugepages"

/* What becomes of one range of addresses. The last step of all is munmap(). */
enum step { END, SMALL, THP, HUGETLB, SPLIT, COLLAPSE };

FIXTURE(size) {
	struct pmu pmu;
};

FIXTURE_VARIANT(size) {
	enum step	steps[MAX_STEPS + 1];
	bool		freq;
};

FIXTURE_VARIANT_ADD(size, small)	{ .steps = { SMALL } };
FIXTURE_VARIANT_ADD(size, thp)		{ .steps = { THP, SMALL, THP } };
FIXTURE_VARIANT_ADD(size, hugetlb)	{ .steps = { HUGETLB, SMALL, HUGETLB } };
FIXTURE_VARIANT_ADD(size, split)	{ .steps = { THP, SPLIT, COLLAPSE } };
FIXTURE_VARIANT_ADD(size, frequency)	{ .steps = { SMALL, COLLAPSE, SPLIT }, .freq = true };

FIXTURE_SETUP(size)
{
	require_frequency_pebs(_metadata, &self->pmu);
}

FIXTURE_TEARDOWN(size)
{
}

static bool map_anew(char *range, int flags)
{
	return mmap(range, HUGE_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1, 0) == range;
}

/* Returns the size of the first page in @range. */
static __u64 take_step(struct __test_metadata *_metadata, enum step step, char *range)
{
	char *last = range + HUGE_SIZE - SMALL_SIZE;

	if (step == HUGETLB) {
		if (!read_number(0, SPARE_HUGETLB))
			setting_set(SPARE_HUGETLB, "2");
		REQUIRE(map_anew(range, MAP_HUGETLB | MAP_HUGE_2MB), "no hugetlb page: %m");
		range[0] = 1;
		return HUGE_SIZE;
	}
	if (step == SPLIT) {
		/* The page stays where it is, and only its mapping is split. */
		ASSERT_EQ(0, mprotect(last, SMALL_SIZE, PROT_READ));
		return SMALL_SIZE;
	}
	if (step != COLLAPSE) {
		ASSERT_TRUE(map_anew(range, 0));
		madvise(range, HUGE_SIZE, step == THP ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
		range[0] = 1;
		if (step == SMALL)
			return SMALL_SIZE;
	}

	/* If this succeeds the page is huge, even where the fault gave a small one. */
	ASSERT_EQ(0, mprotect(last, SMALL_SIZE, PROT_READ | PROT_WRITE));
	REQUIRE(!madvise(range, HUGE_SIZE, MADV_HUGEPAGE) &&
		!madvise(range, HUGE_SIZE, MADV_COLLAPSE), "no transparent huge page: %m");
	return HUGE_SIZE;
}

static char *reserve_range(struct __test_metadata *_metadata)
{
	char *room = mmap(NULL, 2 * HUGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, room);
	return room + -(unsigned long)room % HUGE_SIZE;
}

TEST_F(size, sample_has_the_size_of_its_time)
{
	struct event event = frequency_event(&self->pmu, EVENT_STORES);
	size_t seen[NR_MODES][MAX_STEPS] = {};

	event.attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE;
	if (!variant->freq) {
		event.attr.freq = 0;
		event.attr.sample_period = PERIOD;
	}

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &self->pmu, &event, 0, mode);
		char *range = reserve_range(_metadata);
		__u64 sizes[MAX_STEPS];

		if (variant->freq)
			run_begin_settled(&run);
		else
			run_begin(&run);
		for (int i = 0; variant->steps[i]; i++) {
			__u64 end;

			sizes[i] = take_step(_metadata, variant->steps[i], range);
			end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + STEP_NS;
			while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
				workload_spin[1 + i].run(SPIN_LOOPS, range, 0);
		}
		munmap(range, HUGE_SIZE);
		run_end(&run);
		run_expect_mode(_metadata, &run);

		for (const struct sample *s = run.samples.all; s < samples_end(&run.samples); s++) {
			for (int i = 0; variant->steps[i]; i++) {
				if (s->ip != workload_spin[1 + i].store)
					continue;
				ASSERT_EQ(sizes[i], s->data_page_size);
				seen[mode][i]++;
			}
		}
		run_close(&run);
	}

	for (int i = 0; variant->steps[i]; i++) {
		EXPECT_NE(0, seen[BATCHED][i]);
		EXPECT_NE(0, seen[UNBATCHED][i]);
	}
}

TEST_HARNESS_MAIN
