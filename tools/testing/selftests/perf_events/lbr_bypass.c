// SPDX-License-Identifier: GPL-2.0
/*
 * An adaptive PEBS record holds the LBRs, so the PMI need not read them. It
 * must still read them for any other user.
 */
#include "lib/pebs_test.h"

#define PERIOD			50021
#define NEVER			1000000007
#define NR_PHASES		4
#define SAMPLES_PER_PHASE	8

/* MSR_LBR_NHM_FROM and the 31 after it. TOS is read even for a PEBS record. */
#define FROM_MSRS		"msr >= 0x680 && msr <= 0x69f"

FIXTURE(lbr) {
	struct pmu pmu;
};

FIXTURE_SETUP(lbr)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	REQUIRE(self->pmu.lbr_depth, "no LBR");
}

FIXTURE_TEARDOWN(lbr)
{
}

/* With wakeup_events, each sample takes a PMI. */
static struct event open_sampler(struct __test_metadata *_metadata, const struct pmu *pmu,
				 __u64 period, int precise)
{
	struct event event = pmu_event(pmu, EVENT_BRANCHES, period, precise,
				       PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK);

	event.attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
	event.attr.wakeup_events = 1;
	test_open_self(_metadata, &event);
	return event;
}

/* Run loops at several addresses, so that an old stack shows. Returns the number of samples. */
static size_t sample_and_check_stacks(struct __test_metadata *_metadata, struct event *event)
{
	size_t seen[NR_PHASES] = {}, nr;
	struct samples samples = {};
	__u64 data[2];

	event_enable(event);
	for (int phase = 0; phase < NR_PHASES; phase++)
		workload_spin[phase].run(SAMPLES_PER_PHASE * PERIOD, data, 0);
	event_disable(event);
	samples_collect(&samples, event);
	REQUIRE(!samples.throttles, "the event was throttled");

	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		for (int phase = 0; phase < NR_PHASES; phase++) {
			const struct workload *spin = &workload_spin[phase];

			seen[phase] += workload_has(spin, s->ip) && s->nr_branches &&
				       s->branches[0].from == spin->branch &&
				       s->branches[0].to == spin->loop;
		}
	}
	/* A sample just after an interrupt or a task switch may have another stack. */
	for (int phase = 0; phase < NR_PHASES; phase++)
		EXPECT_GE(seen[phase], SAMPLES_PER_PHASE - 2);

	nr = samples.nr;
	samples_free(&samples);
	return nr;
}

/* Count the kernel's reads of the LBRs in this task, PMIs included. */
static struct event open_read_counter(struct __test_metadata *_metadata, const struct pmu *pmu)
{
	struct event event;

	/* Architectural LBR is read with XSAVES, which has no tracepoint. */
	if (pmu->arch_lbr) {
		REQUIRE(kprobe_event(&event, "intel_pmu_arch_lbr_read_xsave") &&
			!event_open(&event, 0, -1, NULL), "cannot probe the LBR read");
	} else {
		REQUIRE(tracepoint_event(&event, "msr/read_msr"), "no access to MSR tracepoints");
		test_open(_metadata, &event, 0, -1, NULL);
		event_ioctl(&event, PERF_EVENT_IOC_SET_FILTER, (unsigned long)FROM_MSRS);
	}
	event_enable(&event);
	return event;
}

TEST_F(lbr, adaptive_pebs_needs_no_read)
{
	struct event reads, sampler;
	size_t nr;

	REQUIRE(self->pmu.pebs >= PEBS_ADAPTIVE, "needs adaptive PEBS");
	reads = open_read_counter(_metadata, &self->pmu);

	sampler = open_sampler(_metadata, &self->pmu, PERIOD, 0);
	nr = sample_and_check_stacks(_metadata, &sampler);
	event_close(&sampler);
	REQUIRE(event_count(&reads) >= nr, "the LBR reads of a plain event are not seen");

	event_ioctl(&reads, PERF_EVENT_IOC_RESET, 0);
	sampler = open_sampler(_metadata, &self->pmu, PERIOD, 2);
	sample_and_check_stacks(_metadata, &sampler);
	EXPECT_EQ(0, event_count(&reads));
}

/* The reads for each sample of @plain, while @precise runs too, unless it is NULL. */
static double reads_per_plain_sample(struct __test_metadata *_metadata, const struct event *reads,
				     struct event *plain, const struct event *precise)
{
	size_t nr;

	event_ioctl(reads, PERF_EVENT_IOC_RESET, 0);
	if (precise)
		event_enable(precise);
	nr = sample_and_check_stacks(_metadata, plain);
	if (precise)
		event_disable(precise);
	return (double)event_count(reads) / nr;
}

TEST_F(lbr, adaptive_pebs_needs_no_read_beside_a_plain_event)
{
	struct event reads, precise, plain;
	double alone;

	REQUIRE(self->pmu.pebs >= PEBS_ADAPTIVE, "needs adaptive PEBS");
	reads = open_read_counter(_metadata, &self->pmu);

	/* This one never overflows, so each PMI only drains PEBS. */
	plain = open_sampler(_metadata, &self->pmu, NEVER, 0);
	precise = open_sampler(_metadata, &self->pmu, PERIOD, 2);
	event_enable(&plain);
	sample_and_check_stacks(_metadata, &precise);
	EXPECT_EQ(0, event_count(&reads));
	event_close(&precise);
	event_close(&plain);

	plain = open_sampler(_metadata, &self->pmu, PERIOD, 0);
	precise = open_sampler(_metadata, &self->pmu, PERIOD / 10, 2);
	alone = reads_per_plain_sample(_metadata, &reads, &plain, NULL);
	REQUIRE(alone >= 1, "the LBR reads of a plain event are not seen");
	EXPECT_NEAR(alone, reads_per_plain_sample(_metadata, &reads, &plain, &precise), 10);
	EXPECT_NE(0, event_ring_bytes(&precise));
}

/* Before adaptive PEBS, this takes the read. */
TEST_F(lbr, precise_event_gets_its_stack)
{
	struct event sampler = open_sampler(_metadata, &self->pmu, PERIOD, 2);

	sample_and_check_stacks(_metadata, &sampler);
}

TEST_F(lbr, plain_event_beside_a_precise_one_gets_its_stack)
{
	struct event precise = open_sampler(_metadata, &self->pmu, NEVER, 2);
	struct event plain = open_sampler(_metadata, &self->pmu, PERIOD, 0);

	event_enable(&precise);
	sample_and_check_stacks(_metadata, &plain);
	event_disable(&precise);
	EXPECT_GT(event_count(&precise), PERIOD);
}

TEST_HARNESS_MAIN
