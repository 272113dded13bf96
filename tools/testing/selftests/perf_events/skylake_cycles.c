// SPDX-License-Identifier: GPL-2.0
/*
 * Skylake has no PEBS for cycles. The driver counts instead the cycles in which
 * fewer than 16 instructions retire, which is all of them.
 */
#include "lib/pebs_test.h"

#define PERIOD			100003
#define LOOPS			(8 * PERIOD)

#define MSR_EVENT_SELECT	0x186
#define SELECT_WRITES		"msr >= 0x186 && msr <= 0x18d"
#define SELECT_ENABLE		0x00400000
#define SELECT_ENCODING		0xff80ffff

/* Counter 3, which TSX may own. */
#define TSX_ERRATUM_COUNTER	0x8

/* With INV and a CMASK of 16: INST_RETIRED.ANY_P, INST_RETIRED.PREC_DIST, UOPS_RETIRED.ALL. */
#define TOTAL_CYCLES		0x108000c0
#define PREC_DIST_CYCLES	0x108001c0
#define SANDY_BRIDGE_CYCLES	0x108001c2

/* The payload of msr:write_msr, as far as the low half of the value. */
struct msr_write {
	__u32	common[2];
	__u32	msr;
	__u32	padding;
	__u32	low;
};

FIXTURE(cycles) {
	struct pmu pmu;
};

FIXTURE_VARIANT(cycles) {
	int		precise;
	__u32		encoding;
	unsigned int	counters;
};

FIXTURE_VARIANT_ADD(cycles, p) {
	.precise	= 1,
	.encoding	= TOTAL_CYCLES,
	.counters	= 0xf,
};

FIXTURE_VARIANT_ADD(cycles, pp) {
	.precise	= 2,
	.encoding	= TOTAL_CYCLES,
	.counters	= 0xf,
};

FIXTURE_VARIANT_ADD(cycles, ppp) {
	.precise	= 3,
	.encoding	= PREC_DIST_CYCLES,
	.counters	= 0x2,
};

FIXTURE_SETUP(cycles)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	REQUIRE(!strcmp(self->pmu.name, "skylake"), "needs Skylake");
}

FIXTURE_TEARDOWN(cycles)
{
}

static struct event cycles_event(const struct pmu *pmu, int precise)
{
	return pmu_event(pmu, EVENT_CYCLES, PERIOD, precise, PERF_SAMPLE_IP);
}

static void run_loop(const struct event *event)
{
	__u64 data[2];

	event_enable(event);
	workload_spin[0].run(LOOPS, data, 0);
	event_disable(event);
}

TEST_F(cycles, programs_its_encoding)
{
	struct event trace, event = cycles_event(&self->pmu, variant->precise);
	struct samples writes = {};
	unsigned int counters = 0;

	REQUIRE(tracepoint_event(&trace, "msr/write_msr"), "no access to MSR tracepoints");
	trace.attr.sample_period = 1;
	trace.attr.sample_type = PERF_SAMPLE_RAW;
	test_open_self(_metadata, &trace);
	event_ioctl(&trace, PERF_EVENT_IOC_SET_FILTER, (unsigned long)SELECT_WRITES);
	test_open_self(_metadata, &event);

	event_enable(&trace);
	run_loop(&event);
	event_disable(&trace);
	samples_collect(&writes, &trace);
	REQUIRE(writes.nr, "writes to the event selects are not seen");

	for (const struct sample *s = writes.all; s < samples_end(&writes); s++) {
		const struct msr_write *write = s->raw;

		if (write->low & SELECT_ENABLE &&
		    (write->low & SELECT_ENCODING) == variant->encoding)
			counters |= 1 << (write->msr - MSR_EVENT_SELECT);
	}
	EXPECT_NE(0, counters);
	EXPECT_EQ(0, counters & ~variant->counters);
}

/* A group is refused as soon as it cannot fit. */
TEST_F(cycles, has_its_number_of_counters)
{
	struct event leader = cycles_event(&self->pmu, variant->precise), member;
	unsigned int counters = variant->counters;
	int expected, nr = 1, err;

	if (!read_number(1, DEVICES "cpu/allow_tsx_force_abort"))
		counters &= ~TSX_ERRATUM_COUNTER;
	expected = __builtin_popcount(counters);

	test_open(_metadata, &leader, 0, -1, NULL);
	do {
		member = cycles_event(&self->pmu, variant->precise);
		member.attr.disabled = 0;
		err = event_open(&member, 0, -1, &leader);
	} while (!err && ++nr <= expected);

	EXPECT_EQ(-EINVAL, err);
	EXPECT_EQ(expected, nr);
}

TEST_F(cycles, counts_and_samples_cycles)
{
	struct event event = cycles_event(&self->pmu, variant->precise);
	struct event twin = test_open_with_twin(_metadata, &event);
	struct samples samples = {};
	size_t in_loop = 0;
	__u64 cycles;

	run_loop(&twin);
	samples_collect(&samples, &event);

	/* The cycles of an assist are lost to the sampling event. */
	cycles = event_count(&twin);
	EXPECT_GE(event_count(&event), cycles - cycles / 10);
	EXPECT_LE(event_count(&event), cycles + cycles / 10);

	for (const struct sample *s = samples.all; s < samples_end(&samples); s++)
		in_loop += workload_has(&workload_spin[0], s->ip);
	EXPECT_GE(in_loop, (cycles - cycles / 5) / PERIOD);
	EXPECT_NE(0, in_loop);
}

/* Only the constraint table admits INV and CMASK in a precise event. */
TEST_F(cycles, raw_encoding_opens)
{
	struct event event = cycles_event(&self->pmu, variant->precise);

	event.attr.type = self->pmu.type;
	event.attr.config = variant->encoding;
	test_open(_metadata, &event, 0, -1, NULL);
	event_close(&event);

	event.attr.config = SANDY_BRIDGE_CYCLES;
	EXPECT_EQ(-EINVAL, event_open(&event, 0, -1, NULL));
}

TEST_HARNESS_MAIN
