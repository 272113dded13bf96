// SPDX-License-Identifier: GPL-2.0
/* pmu-cost [-o FILE] [--] COMMAND...: in a guest, count what all CPUs do while COMMAND runs. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "costs.h"

#define EXIT_OWN_ERROR	125
#define EXIT_NOT_RUN	127
#define EXIT_SIGNAL	128

int main(int argc, char **argv)
{
	struct costs before, after;
	FILE *out = stderr;
	int option, status;
	pid_t child;

	while ((option = getopt(argc, argv, "+o:")) == 'o') {
		out = fopen(optarg, "we");
		if (!out)
			err(EXIT_OWN_ERROR, "%s", optarg);
	}
	if (option != -1 || optind == argc)
		errx(EXIT_OWN_ERROR, "usage: pmu-cost [-o FILE] [--] COMMAND...");

	if (!read_costs(&before))
		errx(EXIT_OWN_ERROR, "no emulated PMU here: use scripts/vm");
	errno = posix_spawnp(&child, argv[optind], NULL, NULL, argv + optind, environ);
	if (errno)
		err(EXIT_NOT_RUN, "%s", argv[optind]);
	waitpid(child, &status, 0);
	read_costs(&after);

	print_costs(out, &before, &after);
	if (fflush(out))
		err(EXIT_OWN_ERROR, "cannot write the costs");
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}
