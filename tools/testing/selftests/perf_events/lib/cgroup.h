/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups of the perf_event controller. */
#ifndef PERF_EVENTS_LIB_CGROUP_H
#define PERF_EVENTS_LIB_CGROUP_H

#include <fcntl.h>
#include <sys/stat.h>

#include "test.h"

#define CGROUP_V2_ROOT	"/sys/fs/cgroup"

struct cgroup {
	char	path[128];
	int	fd;
	__u64	id;
};

/* A cgroup v1 hierarchy takes the controller away from v2. */
static inline bool perf_cgroups_are_v1(void)
{
	FILE *file = fopen("/proc/self/cgroup", "r");
	bool found = false;
	char line[4096];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, "perf_event:") || strstr(line, "perf_event,");
	fclose(file);
	return found;
}

static inline void test_require_cgroup_v2(struct __test_metadata *_metadata)
{
	char controllers[8];

	/* perf_event reaches a child cgroup only if the root hands down some controller. */
	REQUIRE(read_line(controllers, sizeof(controllers),
			  CGROUP_V2_ROOT "/cgroup.subtree_control") && !perf_cgroups_are_v1(),
		"cgroup v2 has no perf_event controller");
}

static inline void test_make_cgroup(struct __test_metadata *_metadata, struct cgroup *cgroup,
				    const char *root, const char *name)
{
	struct stat status;

	snprintf(cgroup->path, sizeof(cgroup->path), "%s/perf_events.%d.%s", root, getpid(), name);
	REQUIRE(!mkdir(cgroup->path, 0755), "cannot make a cgroup: %m");
	cgroup->fd = open(cgroup->path, O_RDONLY | O_CLOEXEC);
	ASSERT_EQ(0, fstat(cgroup->fd, &status));
	cgroup->id = status.st_ino;
}

static inline void cgroup_move(const struct cgroup *cgroup, pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	if (!write_line(text, "%s/cgroup.procs", cgroup->path))
		die("moving to %s: %m", cgroup->path);
}

/* For FIXTURE_TEARDOWN_PARENT(), as the test must have ended. @cgroup may be all zero. */
static inline void cgroup_remove(const struct cgroup *cgroup)
{
	/* A task that has been waited for can linger for a moment. */
	for (int tries = 0; tries < 100 && rmdir(cgroup->path) && errno == EBUSY; tries++)
		usleep(10000);
}

#endif
