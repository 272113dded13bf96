/* SPDX-License-Identifier: GPL-2.0 */
/* Files, CPUs, memory and sysctls. */
#ifndef PERF_EVENTS_LIB_SYSTEM_H
#define PERF_EVENTS_LIB_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "kselftest.h"

#define MAX_SAMPLE_RATE		"perf_event_max_sample_rate"
#define CLOCKSOURCE_DIR		"/sys/devices/system/clocksource/clocksource0/"

/* Print the message and abort, which fails the running test. */
void __noreturn __printf(1, 2) die(const char *format, ...);

/* A realloc() that cannot fail. */
void *resize(void *memory, size_t size);

/* Private, populated memory in small pages. Release it with munmap(). */
void *map_pages(size_t size);

/* Read the first line of the file that @path names, with no newline. */
bool __printf(3, 4) read_line(char *line, size_t size, const char *path, ...);

/* Likewise a number, or @absent if there is no such file. */
long __printf(2, 3) read_number(long absent, const char *path, ...);

/* Write @line to a file that exists. On failure, errno tells why. */
bool __printf(2, 3) write_line(const char *line, const char *path, ...);

/* From the caller's page map; 0 if nothing is mapped, or without CAP_SYS_ADMIN. */
__u64 physical_address(const void *address);

void pin_to_cpu(int cpu);
__u64 clock_ns(clockid_t clock);
__u64 tick_length_ns(void);
bool clocksource_is_tsc(void);

/* Before a rate is measured: give other tasks, such as the test runner, half a second to finish. */
void wait_until_alone(void);

/*
 * Numbers in /proc/sys/kernel. The program's first process restores each saved
 * or set one before the next test and when it ends, however the test ended.
 */
long sysctl_get(const char *name);
void sysctl_save(const char *name);
bool sysctl_set(const char *name, long value);

/* Likewise for any file of one line, or of a list with one [choice]. */
bool setting_set(const char *path, const char *value);

#endif
