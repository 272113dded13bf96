// SPDX-License-Identifier: GPL-2.0
/* Runs a command on CPU 0, and says what the machine did meanwhile. */
#include <err.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../../emulator/guest/costs.h"
#include "meter.h"

#define USAGE \
	"usage: meter -o FILE [-t] [-i] [-F HZ | -c PERIOD] [-p PRECISION] COMMAND...\n" \
	"       meter -r PERF.DATA PID\n" \
	"  -t          measure time and PMIs only, as real hardware allows\n" \
	"  -i          never hand the meter's own perf events to COMMAND\n" \
	"  -F, -c, -p  sample COMMAND's cycles\n" \
	"  -r          count the records from the life of PID"

struct reading {
	struct costs	costs;
	uint64_t	pmis;
	uint64_t	nanoseconds;
};

static bool time_only;

static uint64_t number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0 || value > INT_MAX)
		errx(EXIT_OWN_ERROR, "'%s' is not a count", text);
	return value;
}

static uint64_t kernel_pmis(void)
{
	FILE *file = fopen("/proc/interrupts", "re");
	uint64_t sum = 0, count;
	char word[16];

	if (!file)
		err(EXIT_OWN_ERROR, "/proc/interrupts");
	while (fscanf(file, "%15s", word) == 1 && strcmp(word, "PMI:"))
		;
	while (fscanf(file, "%" SCNu64, &count) == 1)
		sum += count;
	fclose(file);
	return sum;
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void read_counts(struct reading *reading)
{
	if (time_only)
		reading->pmis = kernel_pmis();
	else if (!read_costs(&reading->costs))
		errx(EXIT_OWN_ERROR, "no emulated PMU here: use scripts/vm, or -t");
}

/*
 * When a parent switches to its child, the scheduler swaps their events if they are alike.
 * Only the original has a user page to update, so chance would decide what a sample costs.
 * An event that is not inherited makes the two differ.
 */
static void keep_own_events(void)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.disabled	= 1,
		.exclude_kernel	= 1,
	};

	open_event(&attr, 0);
}

/* Returns a stopped child, which runs @command when it continues. */
static pid_t prepare_child(char **command)
{
	cpu_set_t cpus;
	pid_t child;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(EXIT_OWN_ERROR, "cannot run on CPU 0");
	child = fork();
	if (child < 0)
		err(EXIT_OWN_ERROR, "fork");
	if (child) {
		waitpid(child, NULL, WUNTRACED);
		return child;
	}

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The layout decides how many page tables and faults it takes to start. */
	personality(ADDR_NO_RANDOMIZE);
	raise(SIGSTOP);
	execvp(*command, command);
	err(EXIT_OWN_ERROR, "%s", *command);
}

static void measure(char **command, struct reader *reader, FILE *out)
{
	struct reading before, after;
	struct tally tally = {};
	struct rusage usage;
	pid_t child = prepare_child(command);
	int status;

	if (reader)
		reader_open(reader, child);

	read_counts(&before);
	before.nanoseconds = now();
	kill(child, SIGCONT);
	if (reader)
		reader_follow(reader, &tally);
	if (wait4(child, &status, 0, &usage) != child || status)
		errx(1, "%s failed", *command);
	after.nanoseconds = now();
	read_counts(&after);

	fprintf(out, "pid %d\nswitches %ld\nnanoseconds %" PRIu64 "\n", child,
		usage.ru_nvcsw + usage.ru_nivcsw, after.nanoseconds - before.nanoseconds);
	if (time_only)
		fprintf(out, "pmis %" PRIu64 "\n", after.pmis - before.pmis);
	else
		print_costs(out, &before.costs, &after.costs);
	if (reader)
		tally_print(&tally, out);
}

int main(int argc, char **argv)
{
	struct reader reader = { .attr.precise_ip = 2 };
	const char *recording = NULL;
	FILE *out = NULL;
	int option;

	while ((option = getopt(argc, argv, "+o:tiF:c:p:r:")) != -1) {
		switch (option) {
		case 'o':
			out = fopen(optarg, "we");
			if (!out)
				err(EXIT_OWN_ERROR, "%s", optarg);
			break;
		case 't':
			time_only = true;
			break;
		case 'i':
			keep_own_events();
			break;
		case 'F':
		case 'c':
			reader.attr.freq = option == 'F';
			reader.attr.sample_period = number(optarg);
			break;
		case 'p':
			if (number(optarg) > 3)
				errx(EXIT_OWN_ERROR, "-p takes 0 to 3");
			reader.attr.precise_ip = number(optarg);
			break;
		case 'r':
			recording = optarg;
			break;
		default:
			errx(EXIT_OWN_ERROR, USAGE);
		}
	}

	if (recording && optind == argc - 1) {
		struct tally tally = {};

		out = stdout;
		tally_file(&tally, recording, number(argv[optind]));
		tally_print(&tally, out);
	} else if (!recording && out && optind < argc) {
		measure(argv + optind, reader.attr.sample_period ? &reader : NULL, out);
	} else {
		errx(EXIT_OWN_ERROR, USAGE);
	}
	if (fflush(out))
		err(EXIT_OWN_ERROR, "cannot write the results");
	return 0;
}
