// SPDX-License-Identifier: GPL-2.0
/* Samples on CLOCK_MONOTONIC_RAW batch while the TSC is the clocksource, and have the true time. */
#include "pebs_frequency.h"

#define PERIOD		20011
#define TOLERANCE_NS	1000

/* The clock is read between turns that last about as long as the tolerance. */
#define TURN_LOOPS	100
#define MAX_TURNS	200000
#define RUN_NS		20000000

FIXTURE(raw) {
	struct pmu	pmu;
	struct event	event;
	__u64		*times;
	__u64		last_time;
};

FIXTURE_VARIANT(raw) {
	bool freq;
};

FIXTURE_VARIANT_ADD(raw, period)	{ .freq = false };
FIXTURE_VARIANT_ADD(raw, frequency)	{ .freq = true };

FIXTURE_SETUP(raw)
{
	struct perf_event_attr *attr = &self->event.attr;

	require_frequency_pebs(_metadata, &self->pmu);
	REQUIRE(clocksource_is_tsc(), "the clocksource is not the TSC");
	self->times = map_pages((MAX_TURNS + 2) * sizeof(*self->times));

	self->event = frequency_event(&self->pmu, EVENT_BRANCHES);
	attr->sample_type |= PERF_SAMPLE_REGS_INTR;
	attr->sample_regs_intr = REG_BIT(DX);
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC_RAW;
	if (!variant->freq) {
		attr->freq = 0;
		attr->sample_period = PERIOD;
	}
}

FIXTURE_TEARDOWN(raw)
{
}

/* Sample a loop that keeps the number of its turn in DX. Returns the samples for each turn. */
static double check_times(struct __test_metadata *_metadata, struct _test_data_raw *self,
			  struct run *run)
{
	/* An unbatched sample is dated in its PMI, which may skid into the next turn. */
	int slack = run->mode == UNBATCHED;
	__u64 *times = self->times, data[2], turns;
	size_t nr = 0;

	run_begin(run);
	times[0] = clock_ns(CLOCK_MONOTONIC_RAW);
	for (turns = 0; turns < MAX_TURNS && times[turns] - times[0] < RUN_NS; turns++) {
		workload_spin[1].run(TURN_LOOPS, data, turns);
		times[turns + 1] = clock_ns(CLOCK_MONOTONIC_RAW);
	}
	event_count(&run->event);
	times[turns + 1] = clock_ns(CLOCK_MONOTONIC_RAW);
	run->interrupts = pmu_interrupts(run->cpu) - run->interrupts;
	run_collect(run);
	run_expect_mode(_metadata, run);

	for (const struct sample *s = run->samples.all; s < samples_end(&run->samples); s++) {
		__u64 turn = sample_reg(&s->regs_intr, PERF_REG_X86_DX);

		ASSERT_GE(s->time, self->last_time);
		self->last_time = s->time;
		if (!workload_has(&workload_spin[1], s->ip))
			continue;

		ASSERT_LT(turn, turns);
		ASSERT_GE(s->time + TOLERANCE_NS, times[turn]);
		ASSERT_LE(s->time - TOLERANCE_NS, times[turn + 1 + slack]);
		nr++;
	}
	EXPECT_NE(0, nr);
	return (double)nr / turns;
}

TEST_F(raw, time_is_true)
{
	double shares[NR_MODES];

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &self->pmu, &self->event, 0, mode);

		if (variant->freq)
			run_begin_settled(&run);
		shares[mode] = check_times(_metadata, self, &run);
		run_close(&run);
	}
	EXPECT_NEAR(shares[UNBATCHED], shares[BATCHED], 25);
}

static bool leave_tsc(void)
{
	char names[128];

	if (!read_line(names, sizeof(names), CLOCKSOURCE_DIR "available_clocksource"))
		return false;
	for (char *name = strtok(names, " "); name; name = strtok(NULL, " ")) {
		if (strcmp(name, "tsc"))
			return setting_set(CLOCKSOURCE_DIR "current_clocksource", name);
	}
	return false;
}

/* Another clocksource drifts against the TSC, which is all that a record has. */
TEST_F(raw, follows_the_clocksource)
{
	struct run run = run_open(_metadata, &self->pmu, &self->event, 0, BATCHED);

	run_begin(&run);
	spin_for_samples(0, 20);
	REQUIRE(leave_tsc(), "cannot choose another clocksource");
	ASSERT_FALSE(clocksource_is_tsc());
	run.mode = UNBATCHED;
	check_times(_metadata, self, &run);

	ASSERT_TRUE(setting_set(CLOCKSOURCE_DIR "current_clocksource", "tsc"));
	run.mode = BATCHED;
	check_times(_metadata, self, &run);
}

TEST_HARNESS_MAIN
