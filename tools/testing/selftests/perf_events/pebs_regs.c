// SPDX-License-Identifier: GPL-2.0
/* Each sample of a batch has the registers of its own record. */
#include "lib/pebs_test.h"

#define PERIOD		5003
#define NR_SAMPLES	16
#define LOOPS		(NR_SAMPLES * PERIOD + PERIOD / 2)

#define LOADED		0x1122334455667788ULL
#define COOKIE		0x8877665544332211ULL
#define REGS		(REG_BIT(AX) | REG_BIT(DX) | REG_BIT(SI) | REG_BIT(DI))

static __u64 data[2] = { LOADED };

FIXTURE(regs) {
	struct pmu	pmu;
	struct event	event;
};

FIXTURE_VARIANT(regs) {
	bool user;
};

FIXTURE_VARIANT_ADD(regs, intr) {
	.user = false,
};

FIXTURE_VARIANT_ADD(regs, user) {
	.user = true,
};

FIXTURE_SETUP(regs)
{
	struct perf_event_attr *attr = &self->event.attr;

	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	self->event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_IP);
	if (variant->user) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER;
		attr->sample_regs_user = REGS;
	} else {
		attr->sample_type |= PERF_SAMPLE_REGS_INTR;
		attr->sample_regs_intr = REGS;
	}
	/* Keep it running while another event of the task comes and goes. */
	attr->pinned = 1;
	test_open_self(_metadata, &self->event);
}

FIXTURE_TEARDOWN(regs)
{
	event_close(&self->event);
}

static void run_loop(void)
{
	workload_spin[0].run(LOOPS, data, COOKIE);
}

/* Stop the event, which has seen one run_loop(). */
static void expect_own_registers(struct __test_metadata *_metadata, struct event *event)
{
	struct samples samples = {};
	__u64 previous = ~0ULL;
	size_t right = 0;

	event_disable(event);
	samples_collect(&samples, event);

	for (const struct sample *s = samples.all; s < samples_end(&samples); s++) {
		const struct sample_regs *regs = s->regs_user.abi ? &s->regs_user : &s->regs_intr;

		if (!regs->abi || !workload_has(&workload_spin[0], s->ip))
			continue;
		right += sample_reg(regs, PERF_REG_X86_AX) == LOADED &&
			 sample_reg(regs, PERF_REG_X86_DX) == COOKIE &&
			 sample_reg(regs, PERF_REG_X86_SI) == (unsigned long)data &&
			 sample_reg(regs, PERF_REG_X86_DI) + PERIOD / 2 < previous;
		previous = sample_reg(regs, PERF_REG_X86_DI);
	}
	EXPECT_EQ(NR_SAMPLES, samples.nr);
	EXPECT_EQ(NR_SAMPLES, right);
}

TEST_F(regs, belong_to_their_record)
{
	event_enable(&self->event);
	run_loop();
	expect_own_registers(_metadata, &self->event);
}

/* An idle event that makes every adaptive record longer. */
static struct event open_neighbour(struct __test_metadata *_metadata, const struct pmu *pmu,
				   bool batching)
{
	struct event event = pmu_event(pmu, EVENT_BRANCHES, 1 << 30, 2, PERF_SAMPLE_ADDR);

	REQUIRE(pmu->pebs >= PEBS_ADAPTIVE, "needs adaptive PEBS");
	event.attr.wakeup_events = !batching;
	test_open(_metadata, &event, 0, -1, NULL);
	return event;
}

TEST_F(regs, survive_a_change_of_the_record_format)
{
	struct event neighbour = open_neighbour(_metadata, &self->pmu, true);

	event_enable(&self->event);
	run_loop();
	event_enable(&neighbour);
	expect_own_registers(_metadata, &self->event);
}

TEST_F(regs, survive_an_unbatched_change_of_the_record_format)
{
	struct event neighbour = open_neighbour(_metadata, &self->pmu, false);

	event_enable(&self->event);
	run_loop();
	event_enable(&neighbour);
	expect_own_registers(_metadata, &self->event);
}

TEST_F(regs, survive_a_neighbour_that_leaves)
{
	struct event neighbour = open_neighbour(_metadata, &self->pmu, true);
	__u64 period = PERIOD;

	event_enable(&self->event);
	event_enable(&neighbour);
	event_disable(&neighbour);
	/* This restarts the event, and so programs the record format again. */
	event_ioctl(&self->event, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	run_loop();
	expect_own_registers(_metadata, &self->event);
}

TEST_HARNESS_MAIN
