// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "system.h"

#define SYSCTL_DIR	"/proc/sys/kernel/"
#define MAX_SAVED	8

struct setting {
	char	path[128];
	char	value[32];
};

/* Shared, as each test runs in a child process and may be killed. */
static struct {
	unsigned int	nr;
	struct setting	settings[MAX_SAVED];
} *saved;

static pid_t first_process;

static struct setting make_setting(const char *name, long value)
{
	struct setting setting;

	snprintf(setting.path, sizeof(setting.path), SYSCTL_DIR "%s", name);
	snprintf(setting.value, sizeof(setting.value), "%ld", value);
	return setting;
}

/* Safe in a signal handler. */
static bool apply(const struct setting *setting)
{
	int fd = open(setting->path, O_WRONLY);
	bool done;

	if (fd < 0)
		return false;
	done = write(fd, setting->value, strlen(setting->value)) > 0;
	close(fd);
	return done;
}

long sysctl_get(const char *name)
{
	return read_number(-1, SYSCTL_DIR "%s", name);
}

void sysctl_save(const char *name)
{
	struct setting setting = make_setting(name, 0);

	for (unsigned int i = 0; i < saved->nr; i++) {
		if (!strcmp(saved->settings[i].path, setting.path))
			return;
	}
	if (saved->nr == MAX_SAVED)
		die("too many sysctls to restore");

	saved->settings[saved->nr] = make_setting(name, sysctl_get(name));
	saved->nr++;
}

bool sysctl_set(const char *name, long value)
{
	struct setting setting = make_setting(name, value);

	sysctl_save(name);
	return apply(&setting);
}

static void restore(void)
{
	if (getpid() != first_process)
		return;
	while (saved->nr)
		apply(&saved->settings[--saved->nr]);
}

static void restore_and_end(int number)
{
	restore();
	signal(number, SIG_DFL);
	raise(number);
}

static void __attribute__((constructor)) sysctl_init(void)
{
	saved = mmap(NULL, sizeof(*saved), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (saved == MAP_FAILED)
		die("mmap: %m");

	first_process = getpid();
	/* The harness forks once for each test. */
	pthread_atfork(restore, NULL, NULL);
	atexit(restore);
	signal(SIGINT, restore_and_end);
	signal(SIGTERM, restore_and_end);
}
