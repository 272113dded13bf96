// SPDX-License-Identifier: GPL-2.0
/* A batched sample has the physical address that was accessed, whoever changes the mapping. */
#include <pthread.h>
#include <stdatomic.h>

#include "lib/pebs_test.h"

#define PERIOD		2003
#define NR_SAMPLES	20
#define PAGE		4096

enum change { MAP_OVER, DISCARD, COPY_ON_WRITE };

FIXTURE(mapping) {
	atomic_bool	sampled;
	atomic_bool	changed;
	struct pmu	pmu;
	enum change	change;
	char		*page;
};

FIXTURE_VARIANT(mapping) {
	enum change	change;
	bool		from_other_cpu;
};

FIXTURE_VARIANT_ADD(mapping, map_over) {
	.change		= MAP_OVER,
};

FIXTURE_VARIANT_ADD(mapping, discard) {
	.change		= DISCARD,
};

FIXTURE_VARIANT_ADD(mapping, copy_on_write) {
	.change		= COPY_ON_WRITE,
};

FIXTURE_VARIANT_ADD(mapping, map_over_by_thread) {
	.change		= MAP_OVER,
	.from_other_cpu	= true,
};

FIXTURE_VARIANT_ADD(mapping, discard_by_thread) {
	.change		= DISCARD,
	.from_other_cpu	= true,
};

FIXTURE_SETUP(mapping)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	self->change = variant->change;
	self->page = map_pages(PAGE);
}

FIXTURE_TEARDOWN(mapping)
{
}

/* Leaves another page at the address, or none. */
static void *change_mapping(void *arg)
{
	struct _test_data_mapping *self = arg;

	while (!self->sampled)
		;

	if (self->change == MAP_OVER) {
		mmap(self->page, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	} else if (self->change == DISCARD) {
		madvise(self->page, PAGE, MADV_DONTNEED);
	} else {
		int gate[2];

		/* The child keeps the old page until this process ends. */
		if (pipe(gate))
			die("pipe: %s", strerror(errno));
		if (!fork()) {
			close(gate[1]);
			_exit(read(gate[0], self->page, 1));
		}
		self->page[0] = 1;
	}
	self->changed = true;
	return NULL;
}

static void start_thread(struct __test_metadata *_metadata, struct _test_data_mapping *self)
{
	cpu_set_t others = self->pmu.cpus;
	pthread_t thread;

	CPU_CLR(self->pmu.cpu, &others);
	REQUIRE(CPU_COUNT(&others), "needs two CPUs");
	ASSERT_EQ(0, pthread_create(&thread, NULL, change_mapping, self));
	ASSERT_EQ(0, pthread_setaffinity_np(thread, sizeof(others), &others));
}

TEST_F(mapping, sample_has_the_old_page)
{
	struct event event = pmu_event(&self->pmu, EVENT_STORES, PERIOD, 2,
				       PERF_SAMPLE_IP | PERF_SAMPLE_PHYS_ADDR);
	struct samples samples = {};
	__u64 physical = 0;
	size_t nr = 0;

	if (variant->from_other_cpu)
		start_thread(_metadata, self);
	test_open_self(_metadata, &event);
	event_enable(&event);

	/* The first samples are drained while the mapping stands. */
	workload_spin[0].run(NR_SAMPLES * PERIOD, self->page, 0);
	event_count(&event);
	workload_spin[0].run(NR_SAMPLES * PERIOD, self->page, 0);
	self->sampled = true;
	if (!variant->from_other_cpu)
		change_mapping(self);
	while (!self->changed)
		;
	event_disable(&event);

	samples_collect(&samples, &event);
	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		if (s->ip != workload_spin[0].store)
			continue;
		if (!nr++)
			physical = s->phys_addr;
		ASSERT_EQ(physical, s->phys_addr);
	}
	EXPECT_NE(0, physical);
	EXPECT_GT(nr, 3 * NR_SAMPLES / 2);
}

TEST_HARNESS_MAIN
