// SPDX-License-Identifier: GPL-2.0
/* The fdinfo of a sampling event tells truly whether it batches, why not, and how well. */
#include <fcntl.h>

#include "pebs_frequency.h"

#define PERIOD		10007
#define NR_DRAINS	4
#define PER_DRAIN	5

struct line {
	bool	present;
	char	text[128];
};

static struct line fdinfo_line(const struct event *event, const char *key)
{
	size_t length = strlen(key);
	struct line found = {};
	char line[128];
	FILE *file;

	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", event->fd);
	file = fopen(line, "r");
	if (!file)
		die("%s: %m", line);
	while (fgets(line, sizeof(line), file)) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, key, length) || strncmp(line + length, ":\t", 2))
			continue;
		found.present = true;
		strcpy(found.text, line + length + 2);
	}
	fclose(file);
	return found;
}

/* -1 if there is no such line. */
static long long fdinfo_number(const struct event *event, const char *key)
{
	struct line line = fdinfo_line(event, key);

	return line.present ? strtoll(line.text, NULL, 0) : -1;
}

/* What is done to an event that would batch. */
enum {
	FIXED_PERIOD	= _BITUL(0),
	NOT_PRECISE	= _BITUL(1),
	CALLCHAIN	= _BITUL(2),
	WAKEUP		= _BITUL(3),
	SIGTRAP_EACH	= _BITUL(4),
	MONOTONIC	= _BITUL(5),
	NO_TIME		= _BITUL(6),
	SLOW		= _BITUL(7),
	LOW_WATERMARK	= _BITUL(8),
	ONLY_CALLS	= _BITUL(9),
	/* These come after the open. */
	NO_RING		= _BITUL(10),
	ASYNC		= _BITUL(11),
	REFRESH		= _BITUL(12),
	READING_SIBLING	= _BITUL(13),
};

FIXTURE(vetoes) {
	struct pmu pmu;
};

FIXTURE_VARIANT(vetoes) {
	unsigned int	changes;
	const char	*vetoes;
};

FIXTURE_VARIANT_ADD(vetoes, frequency)		{ 0, "" };
FIXTURE_VARIANT_ADD(vetoes, not_precise)	{ NOT_PRECISE, "pmu" };
FIXTURE_VARIANT_ADD(vetoes, callchain)		{ CALLCHAIN, "sample-type" };
FIXTURE_VARIANT_ADD(vetoes, wakeup)		{ WAKEUP, "wakeup-events" };
FIXTURE_VARIANT_ADD(vetoes, sigtrap)		{ SIGTRAP_EACH, "overflow-action" };
FIXTURE_VARIANT_ADD(vetoes, monotonic)		{ MONOTONIC, "clock" };
FIXTURE_VARIANT_ADD(vetoes, no_time)		{ NO_TIME, "no-time" };
FIXTURE_VARIANT_ADD(vetoes, slow)		{ SLOW, "low-frequency" };
FIXTURE_VARIANT_ADD(vetoes, no_ring)		{ NO_RING, "ring" };
FIXTURE_VARIANT_ADD(vetoes, low_watermark)	{ LOW_WATERMARK, "ring" };
FIXTURE_VARIANT_ADD(vetoes, async)		{ ASYNC, "signal" };
FIXTURE_VARIANT_ADD(vetoes, refresh)		{ REFRESH, "signal" };
FIXTURE_VARIANT_ADD(vetoes, reading_sibling)	{ READING_SIBLING, "group-read" };
FIXTURE_VARIANT_ADD(vetoes, two_at_once)	{ CALLCHAIN | WAKEUP, "sample-type wakeup-events" };
FIXTURE_VARIANT_ADD(vetoes, period)		{ FIXED_PERIOD, "" };
FIXTURE_VARIANT_ADD(vetoes, period_callchain)	{ FIXED_PERIOD | CALLCHAIN, "sample-type" };
FIXTURE_VARIANT_ADD(vetoes, period_wakeup)	{ FIXED_PERIOD | WAKEUP, "wakeup-events" };
FIXTURE_VARIANT_ADD(vetoes, period_sigtrap)	{ FIXED_PERIOD | SIGTRAP_EACH, "overflow-action" };
FIXTURE_VARIANT_ADD(vetoes, period_monotonic)	{ FIXED_PERIOD | MONOTONIC, "clock" };
FIXTURE_VARIANT_ADD(vetoes, period_only_calls)	{ FIXED_PERIOD | ONLY_CALLS, "branch-filter" };
FIXTURE_VARIANT_ADD(vetoes, period_no_time)	{ FIXED_PERIOD | NO_TIME, "" };
FIXTURE_VARIANT_ADD(vetoes, period_refresh)	{ FIXED_PERIOD | REFRESH, "" };

FIXTURE_SETUP(vetoes)
{
	require_frequency_pebs(_metadata, &self->pmu);
	signal(SIGTRAP, SIG_IGN);
	signal(SIGIO, SIG_IGN);
}

FIXTURE_TEARDOWN(vetoes)
{
}

static struct event changed_event(const struct pmu *pmu, unsigned int changes)
{
	struct event event = frequency_event(pmu, EVENT_CYCLES);
	struct perf_event_attr *attr = &event.attr;

	if (changes & FIXED_PERIOD) {
		attr->freq = 0;
		attr->sample_period = 20 * PERIOD;
	}
	if (changes & NOT_PRECISE)
		attr->precise_ip = 0;
	if (changes & CALLCHAIN)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (changes & WAKEUP)
		attr->wakeup_events = 1;
	if (changes & SIGTRAP_EACH) {
		attr->sigtrap = 1;
		attr->remove_on_exec = 1;
	}
	if (changes & MONOTONIC) {
		attr->use_clockid = 1;
		attr->clockid = CLOCK_MONOTONIC;
	}
	if (changes & NO_TIME)
		attr->sample_type &= ~PERF_SAMPLE_TIME;
	if (changes & SLOW)
		attr->sample_freq = 10;
	if (changes & LOW_WATERMARK) {
		attr->watermark = 1;
		attr->wakeup_watermark = 1;
	}
	if (changes & ONLY_CALLS) {
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY_CALL;
	}
	return event;
}

static void open_changed(struct __test_metadata *_metadata, const struct pmu *pmu,
			 struct event *event, unsigned int changes)
{
	*event = changed_event(pmu, changes);
	test_open(_metadata, event, 0, -1, NULL);
	if (!(changes & NO_RING))
		test_map(_metadata, event, RING_PAGES);
	if (changes & READING_SIBLING) {
		struct event sibling = pmu_event(pmu, EVENT_MISPREDICTS, 1000000007, 0,
						 PERF_SAMPLE_READ);

		sibling.attr.disabled = 0;
		test_open(_metadata, &sibling, 0, -1, event);
	}

	event_enable(event);
	if (changes & ASYNC)
		ASSERT_EQ(0, fcntl(event->fd, F_SETFL, O_ASYNC));
	if (changes & REFRESH)
		event_ioctl(event, PERF_EVENT_IOC_REFRESH, 1000000);
}

TEST_F(vetoes, are_named)
{
	const char *expected = variant->vetoes;
	unsigned int changes = variant->changes;
	struct event event;
	struct line vetoes;

	if (changes & ONLY_CALLS) {
		REQUIRE(self->pmu.pebs >= PEBS_ADAPTIVE && self->pmu.lbr_depth,
			"needs adaptive PEBS and LBRs");
		/* These tell the type of a branch, so no text is decoded. */
		if (self->pmu.arch_lbr)
			expected = "";
	}

	open_changed(_metadata, &self->pmu, &event, changes);
	vetoes = fdinfo_line(&event, "batch_vetoes");
	EXPECT_EQ(!*expected, fdinfo_number(&event, "batch_eligible"));
	EXPECT_EQ(!!*expected, vetoes.present);
	EXPECT_STREQ(expected, vetoes.text);
	EXPECT_EQ(changes & CALLCHAIN ? PERF_SAMPLE_CALLCHAIN : -1,
		  fdinfo_number(&event, "batch_sample_type"));

	/* Is it so? These two give too few samples to tell. */
	if (!(changes & (SLOW | NO_RING)))
		EXPECT_EQ(!*expected, runs_batched(_metadata, &self->pmu, &event));
}

/* Architectural PEBS reloads 32 bits, so it would sample too often. */
TEST(period_too_long_to_reload_is_vetoed)
{
	struct event event;
	struct pmu pmu;

	test_require_pebs(_metadata, &pmu, PEBS_TIMED);
	event = pmu_event(&pmu, EVENT_BRANCHES, _BITULL(32) + PERIOD, 2, PERF_SAMPLE_IP);
	test_open_self(_metadata, &event);
	EXPECT_EQ(!pmu.arch_pebs, fdinfo_number(&event, "batch_eligible"));
}

FIXTURE(totals) {
	struct pmu	pmu;
	struct event	event;
};

FIXTURE_SETUP(totals)
{
	test_require_pebs(_metadata, &self->pmu, PEBS_TIMED);
	self->event = pmu_event(&self->pmu, EVENT_BRANCHES, PERIOD, 2, PERF_SAMPLE_IP);
}

FIXTURE_TEARDOWN(totals)
{
}

static void spin_one_drain(void)
{
	__u64 data[2];

	workload_spin[0].run(PER_DRAIN * (PERIOD + MAX_ARMED_EVENTS), data, 0);
}

TEST_F(totals, count_records_and_drains)
{
	struct run run = run_open(_metadata, &self->pmu, &self->event, 0, BATCHED);
	struct event idle = pmu_event(&self->pmu, EVENT_STORES, 1000000007, 2, PERF_SAMPLE_IP);

	test_open_self(_metadata, &idle);
	EXPECT_EQ(0, fdinfo_number(&run.event, "batch_records"));
	EXPECT_EQ(0, fdinfo_number(&run.event, "batch_drains"));

	event_enable(&idle);
	run_begin(&run);
	for (int i = 0; i < NR_DRAINS; i++) {
		spin_one_drain();
		/* All but the first find nothing. */
		for (int reads = 0; reads < 3; reads++)
			event_count(&run.event);
	}
	run_end(&run);

	run_expect_mode(_metadata, &run);
	EXPECT_EQ(run.samples.nr, fdinfo_number(&run.event, "batch_records"));
	EXPECT_GE(fdinfo_number(&run.event, "batch_drains"), NR_DRAINS);
	/* A tick or a task switch may split a batch. */
	EXPECT_LE(fdinfo_number(&run.event, "batch_drains"), 2 * NR_DRAINS);

	/* It shared the buffer, and had no record in it. */
	EXPECT_EQ(0, fdinfo_number(&idle, "batch_records"));
	EXPECT_EQ(0, fdinfo_number(&idle, "batch_drains"));
}

TEST_F(totals, include_children)
{
	struct run run;
	pid_t child;

	self->event.attr.inherit = 1;
	run = run_open(_metadata, &self->pmu, &self->event, 0, BATCHED);
	run_begin(&run);
	child = fork();
	ASSERT_LE(0, child);
	if (!child) {
		for (int i = 0; i < NR_DRAINS; i++) {
			spin_one_drain();
			usleep(100);
		}
		raise(SIGSTOP);
		_exit(0);
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	run_end(&run);
	EXPECT_GE(run.samples.nr, NR_DRAINS * PER_DRAIN);

	/* While it lives, and when it has gone. */
	for (int alive = 1; alive >= 0; alive--) {
		EXPECT_EQ(run.samples.nr, fdinfo_number(&run.event, "batch_records"));
		EXPECT_GE(fdinfo_number(&run.event, "batch_drains"), NR_DRAINS);
		if (alive) {
			kill(child, SIGCONT);
			ASSERT_EQ(child, waitpid(child, NULL, 0));
		}
	}
}

TEST_F(totals, are_absent_for_a_counting_event)
{
	struct event counter = pmu_event(&self->pmu, EVENT_BRANCHES, 0, 0, 0);

	test_open_self(_metadata, &self->event);
	EXPECT_EQ(1, fdinfo_number(&self->event, "batch_eligible"));
	test_open(_metadata, &counter, 0, -1, NULL);
	EXPECT_EQ(-1, fdinfo_number(&counter, "batch_eligible"));
	EXPECT_EQ(-1, fdinfo_number(&counter, "batch_records"));
}

TEST_HARNESS_MAIN
