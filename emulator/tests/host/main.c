// SPDX-License-Identifier: GPL-2.0
/* Runs the tests, and prints TAP. */
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "test.h"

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
	static const char * const names[] = {
		[SKL] = "skylake", [ICX] = "icelake",
		[SPR] = "sapphirerapids", [CWF] = "clearwaterforest",
	};
	static struct cpu cpus[CPUS];

	if (setjmp(failure)) {
		printf("# on %s\n", names[generation]);
		power_off(cpus);
		return false;
	}
	power_on(cpus, generation, (struct pmu_options) {});
	test->run(cpus);
	power_off(cpus);
	return true;
}

int main(void)
{
	int count = 0, failed = 0;

	setlinebuf(stdout);
	puts("TAP version 13");
	for (const struct test *test = tests; test; test = test->next) {
		const char *area = strrchr(test->file, '/') + 1;
		bool passed = true;

		for (unsigned int generation = SKL; generation <= CWF; generation <<= 1) {
			if (test->generations & generation)
				passed &= passes_on(test, generation);
		}
		printf("%s %d - %.*s: %s\n", passed ? "ok" : "not ok", ++count,
		       (int)strcspn(area, "."), area, test->name);
		failed += !passed;
	}
	printf("1..%d\n", count);
	return !!failed;
}
