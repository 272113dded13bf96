// SPDX-License-Identifier: GPL-2.0
/* Runs the tests of every CPU, or of the one that is named, and prints TAP. */
#include <err.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "tap.h"

static const char * const names[] = {
	[SKL] = "skylake", [ICX] = "icelake", [SPR] = "sapphirerapids", [CWF] = "clearwaterforest",
};

static struct test *tests, **last_test = &tests;
static jmp_buf failure;

void add_test(struct test *test)
{
	*last_test = test;
	last_test = &test->next;
}

void expect_within(const char *file, int line, const char *text, u64 value, u64 low, u64 high)
{
	if (value >= low && value <= high)
		return;
	printf("# %s:%d: %s is %#" PRIx64 ", not %#" PRIx64, file, line, text, value, low);
	if (low != high)
		printf(" to %#" PRIx64, high);
	putchar('\n');
	longjmp(failure, 1);
}

static bool passes_on(const struct test *test, enum generation generation)
{
	struct cpu *cpu = set_up(generation);

	if (setjmp(failure)) {
		printf("# on %s\n", names[generation]);
		tear_down(cpu);
		return false;
	}
	test->run(cpu);
	tear_down(cpu);
	return true;
}

static unsigned int generation_named(const char *name)
{
	for (unsigned int generation = SKL; generation <= CWF; generation <<= 1) {
		if (!strcmp(name, names[generation]))
			return generation;
	}
	errx(2, "unknown CPU '%s'", name);
}

int main(int argc, char **argv)
{
	unsigned int chosen = argc > 1 ? generation_named(argv[1]) : ALL;
	int count = 0, failed = 0;

	setlinebuf(stdout);
	puts("TAP version 13");
	for (const struct test *test = tests; test; test = test->next) {
		const char *area = strrchr(test->file, '/') + 1;
		bool passed = true;

		if (!(test->generations & chosen))
			continue;
		for (unsigned int generation = SKL; generation <= CWF; generation <<= 1) {
			if (test->generations & chosen & generation)
				passed &= passes_on(test, generation);
		}
		printf("%s %d - %.*s: %s\n", passed ? "ok" : "not ok", ++count,
		       (int)strcspn(area, "."), area, test->name);
		failed += !passed;
	}
	printf("1..%d\n", count);
	return !!failed;
}
