// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <linux/const.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "system.h"

#define NSEC_PER_SEC	1000000000ULL
#define PAGEMAP_PRESENT	_BITULL(63)
#define PAGEMAP_FRAME	(_BITULL(55) - 1)

void die(const char *format, ...)
{
	char message[256];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	fprintf(stderr, "# %s\n", message);
	abort();
}

void *resize(void *memory, size_t size)
{
	memory = realloc(memory, size);
	if (!memory)
		die("no memory for %zu bytes", size);
	return memory;
}

void *map_pages(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		die("mmap of %zu bytes: %m", size);
	/* This fails only where there are no huge pages anyway. */
	madvise(memory, size, MADV_NOHUGEPAGE);
	if (madvise(memory, size, MADV_POPULATE_WRITE))
		die("populating %zu bytes: %m", size);
	return memory;
}

static bool __printf(3, 0) vread_line(char *line, size_t size, const char *format, va_list args)
{
	char path[PATH_MAX];
	FILE *file;
	bool found;

	vsnprintf(path, sizeof(path), format, args);
	file = fopen(path, "r");
	if (!file)
		return false;
	found = fgets(line, size, file);
	fclose(file);
	if (found)
		line[strcspn(line, "\n")] = '\0';
	return found;
}

bool read_line(char *line, size_t size, const char *path, ...)
{
	va_list args;
	bool found;

	va_start(args, path);
	found = vread_line(line, size, path, args);
	va_end(args);
	return found;
}

long read_number(long absent, const char *path, ...)
{
	char line[32];
	va_list args;
	bool found;

	va_start(args, path);
	found = vread_line(line, sizeof(line), path, args);
	va_end(args);
	return found ? strtol(line, NULL, 0) : absent;
}

bool write_line(const char *line, const char *path, ...)
{
	char name[PATH_MAX];
	va_list args;
	bool done;
	int fd;

	va_start(args, path);
	vsnprintf(name, sizeof(name), path, args);
	va_end(args);

	fd = open(name, O_WRONLY);
	if (fd < 0)
		return false;
	done = write(fd, line, strlen(line)) > 0;
	close(fd);
	return done;
}

__u64 physical_address(const void *address)
{
	__u64 size = getpagesize(), virtual = (unsigned long)address, entry;
	int fd = open("/proc/self/pagemap", O_RDONLY);

	if (fd < 0)
		return 0;
	if (pread(fd, &entry, sizeof(entry), virtual / size * sizeof(entry)) != sizeof(entry))
		die("reading the page map: %m");
	close(fd);

	if (!(entry & PAGEMAP_PRESENT) || !(entry & PAGEMAP_FRAME))
		return 0;
	return (entry & PAGEMAP_FRAME) * size + virtual % size;
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("moving to CPU %d: %m", cpu);
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now))
		die("reading clock %d: %m", clock);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

__u64 tick_length_ns(void)
{
	struct timespec tick;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick))
		die("clock_getres: %m");
	return tick.tv_nsec;
}

void wait_until_alone(void)
{
	int alone = 0, running;
	char line[64];

	for (int tries = 0; tries < 100 && alone < 3; tries++) {
		usleep(5000);
		if (!read_line(line, sizeof(line), "/proc/loadavg") ||
		    sscanf(line, "%*f %*f %*f %d", &running) != 1)
			return;
		alone = running == 1 ? alone + 1 : 0;
	}
}

bool clocksource_is_tsc(void)
{
	char name[32];

	/* Just after boot, the kernel is still calibrating it. */
	for (int tries = 0; tries < 30; tries++) {
		if (!read_line(name, sizeof(name), CLOCKSOURCE_DIR "current_clocksource"))
			return false;
		if (strcmp(name, "tsc-early"))
			break;
		usleep(100000);
	}
	return !strcmp(name, "tsc");
}
