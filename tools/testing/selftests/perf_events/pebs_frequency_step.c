// SPDX-License-Identifier: GPL-2.0
/* When the rate of the event changes a hundredfold, a batching event follows as fast as any. */
#include "pebs_frequency.h"

#define NR_ROUNDS	2
#define PHASE_TICKS	40

/* This soon is soon enough, whatever the unbatched event does. */
#define FAST_TICKS	5

/* The rate is back once this many intervals in a row are within a factor of two. */
#define GOOD_INTERVALS	8

enum pace { SLOW, FAST, NR_PACES };

/* A store takes 4 instructions and a turn 3, so the paces differ by at least 100. */
static const __u64 turns_per_store[NR_PACES] = { [SLOW] = 233, [FAST] = 1 };

/* Long enough to make the stores of a clock read rare. */
#define TURNS_PER_CALL	50000

static void store_at_pace(enum pace pace)
{
	__u64 stores = TURNS_PER_CALL / turns_per_store[pace], turns, word;

	asm volatile("1:	mov	%[stores], %[word]\n"
		     "		mov	%[pace], %[turns]\n"
		     "2:	dec	%[turns]\n"
		     "		lfence\n"
		     "		jnz	2b\n"
		     "		dec	%[stores]\n"
		     "		jnz	1b"
		     : [stores] "+r" (stores), [turns] "=&r" (turns), [word] "=m" (word)
		     : [pace] "r" (turns_per_store[pace]) : "cc");
}

/* The ticks from @start until the rate was back, or until @end if it never was. */
static double recovery_ticks(const struct samples *samples, __u64 start, __u64 end)
{
	const __u64 interval = NSEC_PER_SEC / FREQUENCY;
	int good = 0;

	for (size_t i = 1; i < samples->nr && samples->all[i].time < end; i++) {
		__u64 gap = samples->all[i].time - samples->all[i - 1].time;

		if (samples->all[i - 1].time < start)
			continue;
		good = gap >= interval / 2 && gap <= interval * 2 ? good + 1 : 0;
		if (good == GOOD_INTERVALS)
			end = samples->all[i - GOOD_INTERVALS].time;
	}
	return (double)(end - start) / tick_length_ns();
}

/* Returns the time at which it began. */
static __u64 run_phase(struct run *run, enum pace pace)
{
	__u64 start = pmu_now(&run->event), end = start + PHASE_TICKS * tick_length_ns();

	while (pmu_now(&run->event) < end)
		store_at_pace(pace);
	return start;
}

TEST(rate_is_soon_back)
{
	double ticks[NR_MODES][NR_PACES] = {};
	struct event event;
	struct pmu pmu;

	require_frequency_pebs(_metadata, &pmu);
	event = frequency_event(&pmu, EVENT_STORES);
	event.attr.sample_type = PERF_SAMPLE_TIME;

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &pmu, &event, 0, mode);
		__u64 starts[NR_ROUNDS * NR_PACES + 1];

		event_enable(&run.event);
		run_phase(&run, FAST);
		run_begin(&run);
		for (int i = 0; i < NR_ROUNDS * NR_PACES; i++)
			starts[i] = run_phase(&run, i % NR_PACES);
		starts[NR_ROUNDS * NR_PACES] = pmu_now(&run.event);
		run_end(&run);

		ASSERT_EQ(0, run.samples.lost);
		run_expect_mode(_metadata, &run);
		for (int i = 0; i < NR_ROUNDS * NR_PACES; i++)
			ticks[mode][i % NR_PACES] += recovery_ticks(&run.samples, starts[i],
								    starts[i + 1]) / NR_ROUNDS;
		run_close(&run);
	}

	for (enum pace pace = SLOW; pace < NR_PACES; pace++) {
		double batched = ticks[BATCHED][pace], unbatched = ticks[UNBATCHED][pace];

		TH_LOG("back after a %s in %.1f ticks, unbatched in %.1f",
		       pace == SLOW ? "fall" : "rise", batched, unbatched);
		/* After a fall the samples are ticks apart, which blurs both figures. */
		EXPECT_TRUE(batched <= FAST_TICKS || batched <= unbatched * 1.1 + 1);
		EXPECT_LT((int)batched, PHASE_TICKS - 1);
	}
}

TEST_HARNESS_MAIN
