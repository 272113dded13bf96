// SPDX-License-Identifier: GPL-2.0
/* Two tasks take turns on one CPU, each in its own loop, while PEBS batches. */
#include <sys/socket.h>

#include "lib/pebs_test.h"

#define PERIOD		5003
#define NR_TASKS	2
#define NR_TURNS	40

/* Counters, event selects, global controls, and the MSRs of PEBS. */
#define PMU_MSRS	"(msr >= 0xc1 && msr <= 0xca) || (msr >= 0x186 && msr <= 0x18f) || "	\
			"(msr >= 0x309 && msr <= 0x30f) || (msr >= 0x38d && msr <= 0x391) || "	\
			"(msr >= 0x3f1 && msr <= 0x3f7) || (msr >= 0x4c1 && msr <= 0x4ca) || "	\
			"msr == 0x600 || (msr >= 0x1900 && msr <= 0x19ff)"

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

/* The turns are too short for a sample, and the event is on already. */
static void expect_free_switches(struct __test_metadata *_metadata,
				 struct _test_data_switching *self, pid_t pid)
{
	const size_t period = 40 * PERIOD, nr_samples = 8;
	struct samples samples = {};
	__u64 data[2], interrupts;
	struct event writes;

	REQUIRE(tracepoint_event(&writes, "msr/write_msr"), "no access to MSR tracepoints");
	test_open(_metadata, &writes, -1, self->pmu.cpu, NULL);
	event_ioctl(&writes, PERF_EVENT_IOC_SET_FILTER, (unsigned long)PMU_MSRS);
	self->event.attr.sample_period = period;
	test_open(_metadata, &self->event, pid, self->pmu.cpu, NULL);
	test_map(_metadata, &self->event, RING_PAGES);

	event_enable(&writes);
	event_enable(&self->event);
	REQUIRE(event_count(&writes), "writes to the PMU are not seen");
	event_disable(&writes);
	event_ioctl(&writes, PERF_EVENT_IOC_RESET, 0);

	/* A tick may write a few, but not one for every few switches. */
	take_turns(_metadata, &writes, 1);
	EXPECT_LT(event_count(&writes), NR_TURNS / 2);

	/* An event that does not batch would have passed that. */
	interrupts = pmu_interrupts(self->pmu.cpu);
	workload_spin[0].run(nr_samples * period, data, 0);
	event_disable(&self->event);
	interrupts = pmu_interrupts(self->pmu.cpu) - interrupts;
	samples_collect(&samples, &self->event);
	EXPECT_TRUE(pmu_batched(samples.nr, interrupts));
}

TEST_F(switching, cpu_wide_event_with_no_record_writes_no_msr)
{
	expect_free_switches(_metadata, self, -1);
}

/* A parent and its child swap their contexts, so the event stays on its counter. */
TEST_F(switching, inherited_event_with_no_record_writes_no_msr)
{
	self->event.attr.inherit = 1;
	expect_free_switches(_metadata, self, 0);
}

TEST_HARNESS_MAIN
