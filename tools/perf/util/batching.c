// SPDX-License-Identifier: GPL-2.0
/*
 * Tell the user whether a precise event's samples are batched. The kernel
 * decides, and gives its reasons in the event's fdinfo. This only words them
 * as options of perf record.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "batching.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "strbuf.h"

#define READS_COUNTS	":S needs the live counts"

static const struct {
	const char *name;
	const char *text;
} veto_texts[] = {
	{ "pmu",		"the PMU cannot batch this event, or not at this rate" },
	{ "wakeup-events",	"--no-buffering needs a wakeup for each sample" },
	{ "overflow-action",	"a BPF --filter needs each sample as it is taken" },
	{ "aux",		"aux-output or aux-action ties it to an AUX trace" },
	{ "clock",		"the CPU's time stamps do not convert to perf's clock" },
	{ "branch-filter",	"-j or --call-graph lbr needs the live branch state" },
	{ "group-read",		READS_COUNTS },
	{ "no-time",		"without -c it needs time stamps (-T)" },
	{ "realtime",		"a PREEMPT_RT kernel batches only with -c" },
	{ "low-frequency",	"-F is too low to fill a batch" },
	{ "ring",		"-m leaves no room for a batch" },
};

/* The first match wins, and explains the fields that its option brings along. */
static const struct {
	u64 fields;
	u64 implied;
	const char *text;
} field_texts[] = {
	{ PERF_SAMPLE_STACK_USER, PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
	  "--call-graph dwarf needs the live stack" },
	{ PERF_SAMPLE_CALLCHAIN, 0, "-g needs the live stack" },
	{ PERF_SAMPLE_READ, 0, READS_COUNTS },
	{ PERF_SAMPLE_AUX, 0, "--aux-sample needs the live trace" },
	{ PERF_SAMPLE_RAW, 0, "-R cannot be batched" },
	{ PERF_SAMPLE_REGS_USER, 0, "--user-regs needs registers that the CPU does not record" },
	{ PERF_SAMPLE_REGS_INTR, 0, "-I needs registers that the CPU does not record" },
	{ PERF_SAMPLE_BRANCH_STACK, 0, "this CPU cannot batch branch stacks" },
	{ PERF_SAMPLE_TIME, 0, "this CPU batches only with --no-timestamp" },
	{ PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC, 0, "this CPU cannot batch -d" },
	{ PERF_SAMPLE_PHYS_ADDR, 0, "--phys-data needs the live page tables" },
	{ PERF_SAMPLE_DATA_PAGE_SIZE, 0, "--data-page-size needs the live page tables" },
	{ PERF_SAMPLE_CODE_PAGE_SIZE, 0, "--code-page-size needs the live page tables" },
};

/* The value runs to the end of its line. */
static const char *fdinfo_value(const char *fdinfo, const char *key)
{
	const char *line = strstr(fdinfo, key);

	return line ? line + strlen(key) : NULL;
}

static int add_reason(struct strbuf *sb, const char *text)
{
	/* One option can raise two vetoes. */
	if (strstr(sb->buf, text))
		return 0;

	return strbuf_addf(sb, "%s%s", sb->len ? "; " : "not batched: ", text);
}

static int add_fields(struct strbuf *sb, const char *fdinfo)
{
	const char *mask = fdinfo_value(fdinfo, "batch_sample_type:\t");
	u64 fields = mask ? strtoull(mask, NULL, 16) : 0;
	char text[64];
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(field_texts) && !err; i++) {
		if (fields & field_texts[i].fields) {
			fields &= ~(field_texts[i].fields | field_texts[i].implied);
			err = add_reason(sb, field_texts[i].text);
		}
	}
	if (err || !fields)
		return err;

	scnprintf(text, sizeof(text), "sample_type %#llx cannot be batched",
		  (unsigned long long)fields);
	return add_reason(sb, text);
}

static const char *veto_text(const char *name, const struct perf_event_attr *attr)
{
	if (!strcmp(name, "clock") && attr->use_clockid)
		return "the CPU's time stamps do not convert to the clock of -k";

	for (size_t i = 0; i < ARRAY_SIZE(veto_texts); i++) {
		if (!strcmp(name, veto_texts[i].name))
			return veto_texts[i].text;
	}

	/* A newer kernel may have more. */
	return name;
}

/*
 * Write "batched", or "not batched" and why, to the empty @sb. Returns
 * -ENODATA if @fdinfo does not say, as on older kernels.
 */
int batching__describe(const char *fdinfo, const struct perf_event_attr *attr, struct strbuf *sb)
{
	const char *eligible = fdinfo_value(fdinfo, "batch_eligible:\t");
	const char *vetoes = fdinfo_value(fdinfo, "batch_vetoes:\t") ?: "";
	char *names, *name, *rest;
	int err = 0;

	if (!eligible)
		return -ENODATA;

	if (*eligible == '1')
		return strbuf_addf(sb, "batched");

	names = strndup(vetoes, strcspn(vetoes, "\n"));
	if (!names)
		return -ENOMEM;

	for (name = strtok_r(names, " ", &rest); name && !err; name = strtok_r(NULL, " ", &rest)) {
		if (!strcmp(name, "sample-type"))
			err = add_fields(sb, fdinfo);
		else
			err = add_reason(sb, veto_text(name, attr));
	}
	free(names);

	return err || sb->len ? err : strbuf_addf(sb, "not batched");
}

/* All of an event's descriptors have the same attributes and size of ring. */
static int evsel__first_fd(struct evsel *evsel)
{
	struct xyarray *fds = evsel->core.fd;

	for (int cpu = 0; fds && cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++) {
			int fd = *(int *)xyarray__entry(fds, cpu, thread);

			if (fd >= 0)
				return fd;
		}
	}
	return -1;
}

static void evsel__print_batching(struct evsel *evsel)
{
	struct strbuf sb = STRBUF_INIT;
	int fd = evsel__first_fd(evsel);
	char path[PATH_MAX], *fdinfo;
	size_t size;

	if (fd < 0)
		return;

	scnprintf(path, sizeof(path), "%s/self/fdinfo/%d", procfs__mountpoint(), fd);
	if (filename__read_str(path, &fdinfo, &size))
		return;

	if (!batching__describe(fdinfo, &evsel->core.attr, &sb))
		pr_debug("%s: %s\n", evsel__name(evsel), sb.buf);

	strbuf_release(&sb);
	free(fdinfo);
}

/* The answer depends on the events' filters and rings, so set those up first. */
void evlist__print_batching(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.precise_ip)
			evsel__print_batching(evsel);
	}
}
