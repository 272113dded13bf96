// SPDX-License-Identifier: GPL-2.0
/* A batched sample has the cgroup of its time, though the task is moved while it runs. */
#include <stdatomic.h>
#include <sys/mount.h>

#include "lib/cgroup.h"
#include "pebs_frequency.h"

#define PERIOD		50021
#define WITNESS_NS	100000
#define NR_MOVES	6
#define STAY_US		5300

FIXTURE(moved) {
	struct pmu	pmu;
	char		v1_root[32];
	struct cgroup	cgroups[2];
	atomic_bool	done;
};

FIXTURE_VARIANT(moved) {
	pid_t	pid;
	bool	freq;
	bool	v1;
};

FIXTURE_VARIANT_ADD(moved, task)		{ .pid = 0 };
FIXTURE_VARIANT_ADD(moved, cpu)			{ .pid = -1 };
FIXTURE_VARIANT_ADD(moved, task_frequency)	{ .pid = 0, .freq = true };
FIXTURE_VARIANT_ADD(moved, cpu_frequency)	{ .pid = -1, .freq = true };
FIXTURE_VARIANT_ADD(moved, cgroup_v1)		{ .pid = 0, .v1 = true };

FIXTURE_SETUP(moved)
{
	require_frequency_pebs(_metadata, &self->pmu);
}

/* The cgroups in the v1 hierarchy of perf_event, with those that are still being freed. */
static int nr_v1_cgroups(void)
{
	FILE *file = fopen("/proc/cgroups", "r");
	char line[128];
	int nr = 0;

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file) && sscanf(line, "perf_event %*d %d", &nr) != 1)
		;
	fclose(file);
	return nr;
}

FIXTURE_TEARDOWN_PARENT(moved)
{
	int tries = 300;

	cgroup_remove(&self->cgroups[0]);
	cgroup_remove(&self->cgroups[1]);
	if (!self->v1_root[0])
		return;

	/* A hierarchy gives its controller back only if it is empty when unmounted. */
	while (nr_v1_cgroups() > 1 && --tries > 0)
		usleep(10000);
	umount(self->v1_root);
	rmdir(self->v1_root);
	while (perf_cgroups_are_v1() && --tries > 0)
		usleep(10000);
}

static bool v2_is_in_use(void)
{
	char line[64];

	return read_line(line, sizeof(line), CGROUP_V2_ROOT "/cgroup.stat") &&
	       strcmp(line, "nr_descendants 0");
}

static const char *mount_v1(struct __test_metadata *_metadata, struct _test_data_moved *self)
{
	if (!perf_cgroups_are_v1() && v2_is_in_use())
		REQUIRE_INTRUSIVE("take perf_event from cgroup v2 for a moment");

	strcpy(self->v1_root, "/tmp/perf_cgroup.XXXXXX");
	REQUIRE(mkdtemp(self->v1_root), "cannot make a mount point: %m");
	REQUIRE(!mount("none", self->v1_root, "cgroup", 0, "perf_event"),
		"cannot mount perf_event on cgroup v1: %m");
	return self->v1_root;
}

/* A task that moves itself sleeps, which drains. So a child does it, from another CPU. */
static void spin_while_moved(struct __test_metadata *_metadata, struct _test_data_moved *self,
			     int other_cpu)
{
	pid_t mover;

	self->done = false;
	mover = fork();
	ASSERT_LE(0, mover);
	if (!mover) {
		pin_to_cpu(other_cpu);
		for (int move = 1; move <= NR_MOVES; move++) {
			usleep(STAY_US);
			cgroup_move(&self->cgroups[move % 2], getppid());
		}
		usleep(STAY_US);
		self->done = true;
		_exit(0);
	}

	for (int round = 0; !self->done; round++) {
		ASSERT_LT(round, 10 * FREQUENCY);
		spin_for_samples(0, 1);
	}
	ASSERT_EQ(mover, waitpid(mover, NULL, 0));
}

/* A sample must agree with the witness before it, or with the one after it. */
static void check_samples(struct __test_metadata *_metadata, const struct _test_data_moved *self,
			  const struct samples *samples, const struct samples *witnesses)
{
	const struct sample *next = witnesses->all;
	__u64 last = self->cgroups[0].id;
	int moves = 0;

	for (const struct sample *s = samples->all; s < samples_end(samples); s++) {
		while (next < samples_end(witnesses) && next->time < s->time)
			next++;
		if (s->tid != gettid() || next == witnesses->all || next == samples_end(witnesses))
			continue;

		ASSERT_TRUE(s->cgroup == next[-1].cgroup || s->cgroup == next->cgroup)
			TH_LOG("cgroup %llu between two of %llu", s->cgroup, next->cgroup);
		moves += s->cgroup != last;
		last = s->cgroup;
		ASSERT_EQ(self->cgroups[moves % 2].id, s->cgroup);
	}
	EXPECT_EQ(NR_MOVES, moves);
}

TEST_F(moved, sample_has_the_cgroup_of_its_time)
{
	struct event event = frequency_event(&self->pmu, EVENT_BRANCHES);
	int other_cpu = test_other_cpu(_metadata, &self->pmu);
	const char *root = CGROUP_V2_ROOT;
	/* A timer's samples are never held back. */
	struct event witness = {
		.attr = {
			.type		= PERF_TYPE_SOFTWARE,
			.config		= PERF_COUNT_SW_TASK_CLOCK,
			.sample_period	= WITNESS_NS,
			.sample_type	= PERF_SAMPLE_TIME | PERF_SAMPLE_CGROUP,
			.disabled	= 1,
		},
	};

	if (variant->v1)
		root = mount_v1(_metadata, self);
	else
		test_require_cgroup_v2(_metadata);
	test_make_cgroup(_metadata, &self->cgroups[0], root, "first");
	test_make_cgroup(_metadata, &self->cgroups[1], root, "second");
	cgroup_move(&self->cgroups[0], getpid());

	event.attr.sample_type |= PERF_SAMPLE_CGROUP;
	if (!variant->freq) {
		event.attr.freq = 0;
		event.attr.sample_period = PERIOD;
	}
	test_open_self(_metadata, &witness);

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &self->pmu, &event, variant->pid, mode);
		struct samples witnesses = {};

		event_enable(&witness);
		run_begin(&run);
		spin_while_moved(_metadata, self, other_cpu);
		run_end(&run);
		event_disable(&witness);
		samples_collect(&witnesses, &witness);

		run_expect_mode(_metadata, &run);
		check_samples(_metadata, self, &run.samples, &witnesses);
		samples_free(&witnesses);
		run_close(&run);
	}
}

TEST_HARNESS_MAIN
