/* SPDX-License-Identifier: GPL-2.0 */
/* Events that watch the kernel. */
#ifndef PERF_EVENTS_LIB_TRACE_H
#define PERF_EVENTS_LIB_TRACE_H

#include "event.h"

/*
 * Each makes a disabled counting event, and returns false if the kernel lacks
 * the facility or hides it from the caller. @name is like "msr/read_msr".
 */
bool tracepoint_event(struct event *event, const char *name);
bool kprobe_event(struct event *event, const char *function);

#endif
