// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "batching.h"
#include "debug.h"
#include "strbuf.h"
#include "tests.h"

#define OLD_FDINFO		"pos:\t0\nflags:\t02000002\nperf_event_attr.type:\t0\n"
#define COUNTS			"batch_records:\t0\nbatch_drains:\t0\n"
#define VETOES(names)		OLD_FDINFO "batch_eligible:\t0\nbatch_vetoes:\t" names "\n"
#define FIELDS(names, mask)	VETOES(names) "batch_sample_type:\t" mask "\n" COUNTS

static int test__batching_texts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *fdinfo;
		const char *text;
		bool use_clockid;
	} cases[] = {
		{ .fdinfo = OLD_FDINFO "batch_eligible:\t1\n" COUNTS,
		  .text = "batched" },
		{ .fdinfo = FIELDS("sample-type", "0x20"),
		  .text = "not batched: -g needs the live stack" },
		{ .fdinfo = FIELDS("sample-type", "0x3020"),
		  .text = "not batched: --call-graph dwarf needs the live stack" },
		{ .fdinfo = FIELDS("sample-type", "0x420"),
		  .text = "not batched: -g needs the live stack; -R cannot be batched" },
		{ .fdinfo = FIELDS("sample-type ring", "0x400"),
		  .text = "not batched: -R cannot be batched; -m leaves no room for a batch" },
		{ .fdinfo = FIELDS("sample-type group-read", "0x10"),
		  .text = "not batched: :S needs the live counts" },
		{ .fdinfo = VETOES("clock") COUNTS,
		  .text = "not batched: the CPU's time stamps do not convert to perf's clock" },
		{ .fdinfo = VETOES("clock") COUNTS,
		  .text = "not batched: the CPU's time stamps do not convert to the clock of -k",
		  .use_clockid = true },
		/* What only a newer kernel would say */
		{ .fdinfo = FIELDS("sample-type novel", "0x10000000000"),
		  .text = "not batched: sample_type 0x10000000000 cannot be batched; novel" },
		{ .fdinfo = OLD_FDINFO "batch_eligible:\t0\n",
		  .text = "not batched" },
	};
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct perf_event_attr attr = { .use_clockid = cases[i].use_clockid };
		struct strbuf sb = STRBUF_INIT;

		if (batching__describe(cases[i].fdinfo, &attr, &sb) ||
		    strcmp(sb.buf, cases[i].text)) {
			pr_debug("Got '%s', expected '%s'\n", sb.buf, cases[i].text);
			ret = TEST_FAIL;
		}
		strbuf_release(&sb);
	}
	return ret;
}

static int test__batching_old_kernel(struct test_suite *test __maybe_unused,
				     int subtest __maybe_unused)
{
	struct perf_event_attr attr = {};
	struct strbuf sb = STRBUF_INIT;
	int err = batching__describe(OLD_FDINFO, &attr, &sb);

	strbuf_release(&sb);
	TEST_ASSERT_EQUAL("no answer", err, -ENODATA);
	return TEST_OK;
}

static struct test_case tests__batching[] = {
	TEST_CASE("Reasons against batching as options", batching_texts),
	TEST_CASE("No word on batching from an older kernel", batching_old_kernel),
	{ .name = NULL, }
};

struct test_suite suite__batching = {
	.desc = "Sample batching in fdinfo",
	.test_cases = tests__batching,
};
