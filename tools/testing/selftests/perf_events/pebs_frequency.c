// SPDX-License-Identifier: GPL-2.0
/* A precise task event in frequency mode batches, at the right rate and with the right periods. */
#include "pebs_frequency.h"

/* Enough ticks for the period to settle, also with HZ=100. */
#define WARM_UP_SAMPLES	400
#define NR_SAMPLES	600

FIXTURE(frequency) {
	struct pmu	pmu;
	struct event	event;
	struct samples	samples;
};

FIXTURE_VARIANT(frequency) {
	enum pmu_event	which;
	__u64		fields;
};

FIXTURE_VARIANT_ADD(frequency, cycles) {
	.which	= EVENT_CYCLES,
};

FIXTURE_VARIANT_ADD(frequency, stores) {
	.which	= EVENT_STORES,
	.fields	= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT,
};

FIXTURE_SETUP(frequency)
{
	require_frequency_pebs(_metadata, &self->pmu);
	self->event = frequency_event(&self->pmu, variant->which);
	self->event.attr.sample_type |= variant->fields;
}

FIXTURE_TEARDOWN(frequency)
{
	samples_free(&self->samples);
}

static void expect_rate(struct __test_metadata *_metadata, struct _test_data_frequency *self)
{
	__u64 interrupts, start, end, ran;
	size_t nr = 0;

	spin_for_samples(0, WARM_UP_SAMPLES);

	interrupts = pmu_interrupts(self->pmu.cpu);
	ran = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	start = pmu_now(&self->event);
	spin_for_samples(0, NR_SAMPLES);
	end = pmu_now(&self->event);
	ran = clock_ns(CLOCK_THREAD_CPUTIME_ID) - ran;
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;
	event_disable(&self->event);

	samples_collect(&self->samples, &self->event);
	for (const struct sample *s = self->samples.all; s < samples_end(&self->samples); s++)
		nr += s->time >= start && s->time < end;

	EXPECT_EQ(0, self->samples.lost);
	EXPECT_TRUE(pmu_batched(nr, interrupts));
	REQUIRE(ran > (end - start) * 98 / 100, "other tasks took the CPU");
	EXPECT_LE(interrupts, nr / 100);
	EXPECT_GE(nr, NR_SAMPLES * 95 / 100);
	EXPECT_LE(nr, NR_SAMPLES * 105 / 100);
}

TEST_F(frequency, batches_at_the_rate_asked_for)
{
	test_open_self(_metadata, &self->event);
	event_enable(&self->event);
	expect_rate(_metadata, self);
}

/* The tick looks for frequency events among the leaders of groups. */
TEST_F(frequency, sibling_batches_at_the_rate_asked_for)
{
	struct event twin = test_open_with_twin(_metadata, &self->event);

	event_enable(&twin);
	expect_rate(_metadata, self);
}

TEST_F(frequency, periods_add_up_to_the_count)
{
	struct event twin = test_open_with_twin(_metadata, &self->event);
	__u64 counts[2], sum = 0, longest = 0;

	/* From the start, where the period changes most, and across task switches. */
	event_enable(&twin);
	for (int i = 0; i < 10; i++) {
		spin_for_samples(0, NR_SAMPLES / 10);
		usleep(1);
	}
	event_disable(&twin);
	event_read_group(&twin, counts, ARRAY_SIZE(counts));

	samples_collect(&self->samples, &self->event);
	for (const struct sample *s = self->samples.all; s < samples_end(&self->samples); s++) {
		sum += s->period;
		longest = s->period > longest ? s->period : longest;
	}
	REQUIRE(!self->samples.throttles, "the event was throttled, which stops its group");
	test_expect_exact(_metadata, counts[0], counts[1], self->samples.nr);
	/* The last period is still running. */
	EXPECT_LE(sum, counts[1]);
	EXPECT_GE(sum + 2 * longest, counts[1]);
}

TEST_F(frequency, child_batches)
{
	__u64 interrupts = pmu_interrupts(self->pmu.cpu);
	size_t nr = 0;
	pid_t child;

	self->event.attr.inherit = 1;
	test_open(_metadata, &self->event, 0, self->pmu.cpu, NULL);
	test_map(_metadata, &self->event, RING_PAGES);
	event_enable(&self->event);
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		spin_for_samples(1, WARM_UP_SAMPLES);
		_exit(0);
	}
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;

	samples_collect(&self->samples, &self->event);
	for (const struct sample *s = self->samples.all; s < samples_end(&self->samples); s++) {
		if (!workload_has(&workload_spin[1], s->ip))
			continue;
		ASSERT_EQ(child, s->tid);
		nr++;
	}
	EXPECT_TRUE(pmu_batched(nr, interrupts));
}

TEST_HARNESS_MAIN
