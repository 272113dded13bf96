// SPDX-License-Identifier: GPL-2.0
#include "system.h"
#include "trace.h"

bool tracepoint_event(struct event *event, const char *name)
{
	long id = read_number(-1, "/sys/kernel/tracing/events/%s/id", name);

	*event = (struct event) {
		.attr = {
			.type		= PERF_TYPE_TRACEPOINT,
			.config		= id,
			.disabled	= 1,
		},
	};
	return id >= 0;
}

bool kprobe_event(struct event *event, const char *function)
{
	long type = read_number(-1, DEVICES "kprobe/type");

	*event = (struct event) {
		.attr = {
			.type		= type,
			.kprobe_func	= (unsigned long)function,
			.disabled	= 1,
		},
	};
	return type >= 0;
}
