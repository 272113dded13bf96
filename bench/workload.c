// SPDX-License-Identifier: GPL-2.0
/* What the benchmark profiles. */
#define _GNU_SOURCE
#include <err.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define USAGE \
	"usage: workload KIND, where a unit of WORK is about 8 instructions\n" \
	"  chase [ROUNDS]              compute, with one function that misses the caches\n" \
	"  pingpong SWITCHES [WORK]    two processes take turns on one CPU\n" \
	"  nap NAPS MICROSECONDS WORK  sleep, and work a little\n" \
	"  touch PAGES                 take a page fault on each\n" \
	"  remap ROUNDS WORK           map a few pages, touch them, work, and unmap them\n" \
	"  cow FORKS WORK              each child writes to shared pages, with work after each"

#define noinline	__attribute__((__noipa__))

#define LINE_WORDS	8
#define LIST_LINES	(1UL << 20)
#define TABLE_WORDS	512
#define PAGE_BYTES	4096
#define REMAP_PAGES	4
#define COW_PAGES	256

/* With these, a round is about 10^4 instructions. */
#define ROUND_MISSES	64
#define ROUND_HITS	1000
#define DEFAULT_ROUNDS	100000

static uint64_t table[TABLE_WORDS];

/* A linear congruential step that visits every line before it repeats. */
static uint64_t next_line(uint64_t line)
{
	return (line * 1664525 + 1013904223) % LIST_LINES;
}

static noinline uint64_t miss_the_cache(const uint64_t *list, uint64_t line)
{
	for (int i = 0; i < ROUND_MISSES; i++)
		line = next_line(line + list[line * LINE_WORDS]);
	return line;
}

static noinline void hit_the_cache(uint64_t seed, unsigned long steps)
{
	while (steps--) {
		seed = seed * 6364136223846793005 + 1;
		table[(seed >> 32) % TABLE_WORDS] += seed;
	}
}

static void *map(size_t size, int advice)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, advice);
	return memory;
}

static void chase(unsigned long rounds)
{
	size_t size = LIST_LINES * LINE_WORDS * sizeof(uint64_t);
	uint64_t *list, line = 0;

	/* Huge pages keep page faults out of the profile. */
	list = map(size, MADV_HUGEPAGE);
	if (madvise(list, size, MADV_POPULATE_WRITE))
		err(1, "madvise");

	while (rounds--) {
		line = miss_the_cache(list, line);
		hit_the_cache(line, ROUND_HITS);
	}
}

static void pingpong(unsigned long switches, unsigned long work)
{
	int pipes[2][2], child;
	cpu_set_t cpus;
	char ball = 0;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || pipe(pipes[0]) || pipe(pipes[1]) ||
	    write(pipes[0][1], &ball, 1) != 1)
		err(1, "setup");
	/* A process that preempted its waker would make a turn take up to three switches. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param) {}))
		err(1, "sched_setscheduler");

	child = fork();
	if (child < 0)
		err(1, "fork");

	for (unsigned long i = 0; i < switches / 2; i++) {
		if (read(pipes[!child][0], &ball, 1) != 1)
			err(1, "read");
		hit_the_cache(i, work);
		if (write(pipes[!!child][1], &ball, 1) != 1)
			err(1, "write");
	}
	wait(NULL);
}

static void nap(unsigned long naps, unsigned long microseconds, unsigned long work)
{
	/* The default slack would lengthen each nap by up to 50 microseconds. */
	prctl(PR_SET_TIMERSLACK, 1);
	while (naps--) {
		usleep(microseconds);
		hit_the_cache(naps, work);
	}
}

static void write_pages(volatile char *memory, unsigned long pages, unsigned long work)
{
	for (unsigned long i = 0; i < pages; i++) {
		memory[i * PAGE_BYTES] = 1;
		hit_the_cache(i, work);
	}
}

static void *touch(unsigned long pages)
{
	void *memory = map(pages * PAGE_BYTES, MADV_NOHUGEPAGE);

	write_pages(memory, pages, 0);
	return memory;
}

static void remap(unsigned long rounds, unsigned long work)
{
	while (rounds--) {
		void *memory = touch(REMAP_PAGES);

		hit_the_cache(rounds, work);
		munmap(memory, REMAP_PAGES * PAGE_BYTES);
	}
}

static void cow(unsigned long forks, unsigned long work)
{
	void *memory = touch(COW_PAGES);

	while (forks--) {
		int child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			write_pages(memory, COW_PAGES, work);
			_exit(0);
		}
		wait(NULL);
	}
}

static unsigned long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0)
		errx(2, "'%s' is not a count", text);
	return value;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "chase"))
		chase(argc > 2 ? number(argv[2]) : DEFAULT_ROUNDS);
	else if (argc > 2 && !strcmp(argv[1], "pingpong"))
		pingpong(number(argv[2]), argc > 3 ? number(argv[3]) : 0);
	else if (argc == 5 && !strcmp(argv[1], "nap"))
		nap(number(argv[2]), number(argv[3]), number(argv[4]));
	else if (argc == 3 && !strcmp(argv[1], "touch"))
		touch(number(argv[2]));
	else if (argc == 4 && !strcmp(argv[1], "remap"))
		remap(number(argv[2]), number(argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "cow"))
		cow(number(argv[2]), number(argv[3]));
	else
		errx(2, USAGE);
	return 0;
}
