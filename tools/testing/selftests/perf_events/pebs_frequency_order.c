// SPDX-License-Identifier: GPL-2.0
/* The samples of a frequency event are written before a task switch or an exec changes them. */
#include <pthread.h>

#include "pebs_frequency.h"

#define NR_ROUNDS	8
#define SETTLE_SAMPLES	41

TEST(no_sample_follows_its_switch_record)
{
	size_t switches = 0, samples = 0;
	struct perf_event_header *record;
	bool switched_out = false;
	struct event event;
	struct pmu pmu;

	require_frequency_pebs(_metadata, &pmu);
	event = frequency_event(&pmu, EVENT_CYCLES);
	event.attr.context_switch = 1;
	test_open_self(_metadata, &event);
	event_enable(&event);
	for (int round = 0; round < NR_ROUNDS; round++) {
		spin_for_samples(0, SETTLE_SAMPLES + round);
		usleep(100);
	}
	event_disable(&event);

	while ((record = event_next_record(&event))) {
		if (record->type == PERF_RECORD_SWITCH) {
			switched_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
			switches += switched_out;
		} else if (record->type == PERF_RECORD_SAMPLE) {
			ASSERT_FALSE(switched_out);
			samples++;
		}
		free(record);
	}
	EXPECT_GE(switches, NR_ROUNDS);
	EXPECT_NE(0, samples);
}

/* With the leader gone, exec takes over its id without sleeping, which would drain. */
static void *spin_and_exec(void *round)
{
	spin_for_samples(1, SETTLE_SAMPLES + (long)round);
	execlp("true", "true", NULL);
	_exit(1);
}

TEST(samples_keep_the_id_of_an_execing_thread)
{
	struct samples samples = {};
	struct event event;
	struct pmu pmu;

	require_frequency_pebs(_metadata, &pmu);
	event = frequency_event(&pmu, EVENT_CYCLES);
	event.attr.inherit = 1;
	test_open(_metadata, &event, 0, pmu.cpu, NULL);
	test_map(_metadata, &event, RING_PAGES);
	event_enable(&event);

	for (long round = 0; round < NR_ROUNDS; round++) {
		pid_t child = fork();
		pthread_t thread;
		int status;

		ASSERT_LE(0, child);
		if (!child) {
			if (pthread_create(&thread, NULL, spin_and_exec, (void *)round))
				_exit(1);
			pthread_exit(NULL);
		}
		ASSERT_EQ(child, waitpid(child, &status, 0));
		ASSERT_EQ(0, status);
	}

	samples_collect(&samples, &event);
	ASSERT_NE(0, samples_in_phase(&samples, 1));
	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		if (workload_has(&workload_spin[1], s->ip))
			ASSERT_NE(s->pid, s->tid);
	}
}

TEST_HARNESS_MAIN
