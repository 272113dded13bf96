// SPDX-License-Identifier: GPL-2.0
/* Two tasks take turns on one CPU, each in its own loop, while PEBS batches. */
#include <sys/socket.h>

#include "lib/pebs_test.h"

#define PERIOD		5003
#define NR_TASKS	2
#define NR_TURNS	40

FIXTURE(switching) {
	struct pmu	pmu;
	struct event	event;
};

FIXTURE_SETUP(switching)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	self->event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2,
				PERF_SAMPLE_IP | PERF_SAMPLE_TID);
}

FIXTURE_TEARDOWN(switching)
{
	event_close(&self->event);
}

/* The caller runs workload_spin[0], and a child workload_spin[1]. Returns the child's id. */
static pid_t take_turns(struct __test_metadata *_metadata, const struct event *event, __u64 loops)
{
	int sockets[NR_TASKS];
	char token = 0;
	__u64 data[2];
	pid_t child;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		close(sockets[0]);
		while (read(sockets[1], &token, 1) == 1) {
			workload_spin[1].run(loops, data, 0);
			if (write(sockets[1], &token, 1) != 1)
				break;
		}
		_exit(0);
	}
	close(sockets[1]);

	event_enable(event);
	for (int turn = 0; turn < NR_TURNS; turn++) {
		workload_spin[0].run(loops, data, 0);
		ASSERT_EQ(1, write(sockets[0], &token, 1));
		ASSERT_EQ(1, read(sockets[0], &token, 1));
	}
	event_disable(event);

	close(sockets[0]);
	ASSERT_EQ(child, waitpid(child, NULL, 0));
	return child;
}

TEST_F(switching, cpu_wide_sample_names_its_own_task)
{
	const size_t per_turn = 3;
	size_t seen[NR_TASKS] = {};
	struct samples samples = {};
	pid_t tids[NR_TASKS];
	__u64 interrupts;

	/*
	 * perf's scheduler hooks stay on for a second after the last task event
	 * has gone. Outwait that, as this event must turn them on by itself.
	 */
	usleep(1200000);
	test_open(_metadata, &self->event, -1, self->pmu.cpu, NULL);
	test_map(_metadata, &self->event, RING_PAGES);

	interrupts = pmu_interrupts(self->pmu.cpu);
	tids[0] = gettid();
	tids[1] = take_turns(_metadata, &self->event, per_turn * PERIOD);
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;
	samples_collect(&samples, &self->event);

	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		for (int task = 0; task < NR_TASKS; task++) {
			if (!workload_has(&workload_spin[task], s->ip))
				continue;
			ASSERT_EQ(tids[task], s->tid);
			ASSERT_EQ(tids[task], s->pid);
			seen[task]++;
		}
	}
	REQUIRE(!samples.lost, "other tasks filled the ring");
	for (int task = 0; task < NR_TASKS; task++)
		EXPECT_GE(seen[task], NR_TURNS * (per_turn - 1));
	REQUIRE(pmu_batched(samples.nr, interrupts), "the event did not batch");
}

/* If the period began anew at each switch, these turns would never give a sample. */
TEST_F(switching, period_carries_over)
{
	const __u64 loops = PERIOD * 2 / 5;
	struct samples samples = {};
	__u64 count;

	test_open_self(_metadata, &self->event);
	take_turns(_metadata, &self->event, loops);
	samples_collect(&samples, &self->event);

	count = event_count(&self->event);
	EXPECT_GE(count, NR_TURNS * (loops - MAX_ARMED_EVENTS));
	EXPECT_LE(count, NR_TURNS * loops * 2);
	EXPECT_LE(samples.nr, count / PERIOD);
	/* A switch can catch the counter armed, with its record not yet written. */
	EXPECT_GE(samples.nr + 2, count / PERIOD);
}

TEST_HARNESS_MAIN
