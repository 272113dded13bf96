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
#define MAX_PATH	128
#define MAX_VALUE	32

struct setting {
	char	path[MAX_PATH];
	char	value[MAX_VALUE];
};

/* Shared, as each test runs in a child process and may be killed. */
static struct {
	unsigned int	nr;
	struct setting	settings[MAX_SAVED];
} *saved;

static pid_t first_process;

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

static void setting_save(const char *path)
{
	struct setting *setting = &saved->settings[saved->nr];
	char line[128], *choice;

	for (unsigned int i = 0; i < saved->nr; i++) {
		if (!strcmp(saved->settings[i].path, path))
			return;
	}
	if (saved->nr == MAX_SAVED)
		die("too many settings to restore");
	if (!read_line(line, sizeof(line), "%s", path))
		return;

	choice = strchr(line, '[');
	choice = choice ? choice + 1 : line;
	snprintf(setting->path, sizeof(setting->path), "%s", path);
	snprintf(setting->value, sizeof(setting->value), "%.*s", (int)strcspn(choice, "]"), choice);
	saved->nr++;
}

bool setting_set(const char *path, const char *value)
{
	setting_save(path);
	return write_line(value, "%s", path);
}

void sysctl_save(const char *name)
{
	char path[MAX_PATH];

	snprintf(path, sizeof(path), SYSCTL_DIR "%s", name);
	setting_save(path);
}

bool sysctl_set(const char *name, long value)
{
	char text[MAX_VALUE];

	snprintf(text, sizeof(text), "%ld", value);
	sysctl_save(name);
	return write_line(text, SYSCTL_DIR "%s", name);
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
