// SPDX-License-Identifier: GPL-2.0
/* A frequency event with the fields of perf c2c batches, and has the right physical addresses. */
#include "pebs_frequency.h"

#define NR_PAGES		8
/* Not a whole number of ticks, so that samples wait when the mapping changes. */
#define SAMPLES_PER_PAGE	21

#define C2C_FIELDS	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CPU |	\
			 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)

FIXTURE(phys) {
	struct pmu	pmu;
	int		file;
	char		*window;
};

FIXTURE_VARIANT(phys) {
	pid_t pid;
};

FIXTURE_VARIANT_ADD(phys, task)	{ .pid = 0 };
FIXTURE_VARIANT_ADD(phys, cpu)	{ .pid = -1 };

FIXTURE_SETUP(phys)
{
	require_frequency_pebs(_metadata, &self->pmu);
	self->window = map_pages(getpagesize());
	REQUIRE(physical_address(self->window), "no access to physical addresses");

	/* The file keeps its pages, so that no two turns can share one. */
	self->file = memfd_create("pages", 0);
	ASSERT_LE(0, self->file);
	ASSERT_EQ(0, ftruncate(self->file, NR_PAGES * getpagesize()));
}

FIXTURE_TEARDOWN(phys)
{
}

/* Show @page in the window, and store to it from a loop of its own. */
static __u64 use_page(struct __test_metadata *_metadata, struct _test_data_phys *self, int page)
{
	__u64 end;

	ASSERT_EQ(self->window, mmap(self->window, getpagesize(), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_FIXED | MAP_POPULATE, self->file,
				     page * getpagesize()));
	end = clock_ns(CLOCK_MONOTONIC) + SAMPLES_PER_PAGE * NSEC_PER_SEC / FREQUENCY;
	while (clock_ns(CLOCK_MONOTONIC) < end)
		workload_spin[1 + page].run(SPIN_LOOPS, self->window, 0);
	return physical_address(self->window + STORE_OFFSET);
}

TEST_F(phys, sample_has_the_page_of_its_time)
{
	struct event event = frequency_event(&self->pmu, EVENT_STORES);
	size_t seen[NR_MODES] = {};

	event.attr.sample_type |= C2C_FIELDS | PERF_SAMPLE_CODE_PAGE_SIZE;
	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &self->pmu, &event, variant->pid, mode);
		__u64 physical[NR_PAGES];

		run_begin_settled(&run);
		for (int page = 0; page < NR_PAGES; page++)
			physical[page] = use_page(_metadata, self, page);
		run_end(&run);
		run_expect_mode(_metadata, &run);

		for (const struct sample *s = run.samples.all; s < samples_end(&run.samples); s++) {
			for (int page = 0; page < NR_PAGES; page++) {
				if (s->ip != workload_spin[1 + page].store)
					continue;
				ASSERT_EQ((unsigned long)self->window + STORE_OFFSET, s->addr);
				ASSERT_EQ(physical[page], s->phys_addr);
				ASSERT_GE(s->code_page_size, getpagesize());
				seen[mode]++;
			}
		}
		run_close(&run);
	}
	EXPECT_GT(seen[UNBATCHED], NR_PAGES * SAMPLES_PER_PAGE / 2);
	EXPECT_NEAR(seen[UNBATCHED], seen[BATCHED], 15);
}

TEST_HARNESS_MAIN
