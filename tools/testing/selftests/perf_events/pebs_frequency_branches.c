// SPDX-License-Identifier: GPL-2.0
/* A frequency event batches with branch stacks, which hold what they would hold unbatched. */
#include "pebs_frequency.h"

#define NR_SAMPLES	100
#define NR_PHASES	8

/* So few turns between system calls that most stacks span one. */
#define FEW_LOOPS	4

#define NOBODY		65534

/* Where a branch comes from and goes to. */
enum { FROM_KERNEL = 1, TO_KERNEL = 2, NR_KINDS = 4 };

FIXTURE(branches) {
	struct pmu	pmu;
	struct event	event;
};

FIXTURE_VARIANT(branches) {
	__u64 levels;
};

FIXTURE_VARIANT_ADD(branches, any)	{ .levels = 0 };
FIXTURE_VARIANT_ADD(branches, any_u)	{ .levels = PERF_SAMPLE_BRANCH_USER };
FIXTURE_VARIANT_ADD(branches, any_k)	{ .levels = PERF_SAMPLE_BRANCH_KERNEL };

FIXTURE_VARIANT_ADD(branches, any_u_k) {
	.levels = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL,
};

static void prepare(struct __test_metadata *_metadata, struct pmu *pmu, struct event *event,
		    __u64 levels)
{
	require_frequency_pebs(_metadata, pmu);
	REQUIRE(pmu->pebs >= PEBS_ADAPTIVE && pmu->lbr_depth, "needs adaptive PEBS and LBRs");
	*event = frequency_event(pmu, EVENT_CYCLES);
	event->attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	event->attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | levels;
}

FIXTURE_SETUP(branches)
{
	prepare(_metadata, &self->pmu, &self->event, variant->levels);
	self->event.attr.exclude_kernel = 0;
}

FIXTURE_TEARDOWN(branches)
{
}

/* Make a system call after every @loops turns, and go on to another loop for each sample. */
static void spin_and_call(int loops)
{
	__u64 start = clock_ns(CLOCK_MONOTONIC), elapsed, data[2];

	do {
		elapsed = (clock_ns(CLOCK_MONOTONIC) - start) * FREQUENCY / NSEC_PER_SEC;
		for (int i = 0; i < 10; i++) {
			workload_spin[elapsed % NR_PHASES].run(loops, data, 0);
			getppid();
		}
	} while (elapsed < NR_SAMPLES);
}

/* A bit for each kind of branch that is common in @samples. */
static unsigned int common_kinds(const struct samples *samples)
{
	size_t seen[NR_KINDS] = {};
	unsigned int kinds = 0;

	for (const struct sample *s = samples->all; s < samples_end(samples); s++) {
		for (__u64 i = 0; i < s->nr_branches; i++)
			seen[((__s64)s->branches[i].from < 0 ? FROM_KERNEL : 0) |
			     ((__s64)s->branches[i].to < 0 ? TO_KERNEL : 0)]++;
	}
	for (int kind = 0; kind < NR_KINDS; kind++)
		kinds |= (seen[kind] >= samples->nr / 50) << kind;
	return kinds;
}

TEST_F(branches, filter_passes_the_same)
{
	unsigned int kinds[NR_MODES];

	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &self->pmu, &self->event, 0, mode);

		run_begin(&run);
		spin_and_call(FEW_LOOPS);
		run_end(&run);
		run_expect_mode(_metadata, &run);
		kinds[mode] = common_kinds(&run.samples);
		run_close(&run);
	}
	EXPECT_NE(0, kinds[UNBATCHED]);
	EXPECT_EQ(kinds[UNBATCHED], kinds[BATCHED]);
}

/* The entry that fills the stack of a sample in a spin loop, or NULL. */
static const struct perf_branch_entry *own_branch(const struct pmu *pmu, const struct sample *s)
{
	const struct workload *spin = workload_spin;

	while (spin < workload_spin + NR_PHASES && !workload_has(spin, s->ip))
		spin++;
	if (spin == workload_spin + NR_PHASES || s->nr_branches != pmu->lbr_depth)
		return NULL;

	for (__u64 i = 0; i < s->nr_branches; i++) {
		if (s->branches[i].from != spin->branch || s->branches[i].to != spin->loop)
			return NULL;
	}
	return s->branches;
}

/* The loop changes with each sample, so a stack from the time of the drain would be wrong. */
TEST(stack_belongs_to_its_sample)
{
	struct perf_branch_entry typical[NR_MODES] = {};
	struct event event;
	struct pmu pmu;

	prepare(_metadata, &pmu, &event, 0);
	for (enum mode mode = BATCHED; mode < NR_MODES; mode++) {
		struct run run = run_open(_metadata, &pmu, &event, 0, mode);
		size_t right = 0;

		run_begin(&run);
		spin_and_call(SPIN_LOOPS / 2);
		run_end(&run);
		run_expect_mode(_metadata, &run);

		for (const struct sample *s = run.samples.all; s < samples_end(&run.samples); s++) {
			const struct perf_branch_entry *entry = own_branch(&pmu, s);

			if (entry) {
				typical[mode] = *entry;
				right++;
			}
		}
		EXPECT_NEAR(run.samples.nr, right, 15);
		run_close(&run);
	}
	EXPECT_EQ((int)typical[UNBATCHED].type, (int)typical[BATCHED].type);
	EXPECT_EQ((int)typical[UNBATCHED].priv, (int)typical[BATCHED].priv);
}

/* The hardware logs each return to user space, whose source is in the kernel. */
TEST(unprivileged_user_sees_no_kernel_address)
{
	struct event event;
	struct pmu pmu;

	prepare(_metadata, &pmu, &event, 0);
	if (!geteuid()) {
		sysctl_set("perf_event_paranoid", 2);
		REQUIRE(!setresuid(NOBODY, NOBODY, NOBODY), "cannot give up root: %m");
	}

	for (int named = 0; named <= 1; named++) {
		size_t entries = 0;
		struct run run;

		event.attr.branch_sample_type |= named ? PERF_SAMPLE_BRANCH_USER : 0;
		run = run_open(_metadata, &pmu, &event, 0, BATCHED);
		run_begin(&run);
		spin_and_call(FEW_LOOPS);
		run_end(&run);
		run_expect_mode(_metadata, &run);

		for (const struct sample *s = run.samples.all; s < samples_end(&run.samples); s++) {
			for (__u64 i = 0; i < s->nr_branches; i++) {
				ASSERT_LE(0, (__s64)s->branches[i].from);
				ASSERT_LE(0, (__s64)s->branches[i].to);
			}
			entries += s->nr_branches;
		}
		EXPECT_GT(entries, run.samples.nr);
		run_close(&run);
	}
}

TEST_HARNESS_MAIN
