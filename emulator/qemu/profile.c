// SPDX-License-Identifier: GPL-2.0
/* Counts the kernel's instructions by address, between a guest's readings of its costs. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "qapi/error.h"
#include "qemu/lockable.h"

static struct _GHashTable *counts;
static QemuMutex lock;
static FILE *file;

static gboolean print_count(void *ip, void *count, void *unused)
{
	fprintf(file, "%016" PRIxPTR " %" PRIuPTR "\n", (uintptr_t)ip, (uintptr_t)count);
	return true;
}

static void print_rest(void)
{
	QEMU_LOCK_GUARD(&lock);
	g_hash_table_foreach_remove(counts, print_count, NULL);
}

bool x86_pmu_profile_open(const char *path, Error **errp)
{
	file = fopen(path, "w");
	if (!file) {
		error_setg_file_open(errp, errno, path);
		return false;
	}
	counts = g_hash_table_new(NULL, NULL);
	qemu_mutex_init(&lock);
	atexit(print_rest);
	return true;
}

void helper_pmu_profile(target_ulong ip, uint32_t instructions)
{
	QEMU_LOCK_GUARD(&lock);
	g_hash_table_insert(counts, (void *)ip,
			    g_hash_table_lookup(counts, (void *)ip) + instructions);
}

/* Writes "ADDRESS COUNT" lines and an empty one, and starts over. */
void x86_pmu_profile_flush(void)
{
	if (!file)
		return;
	print_rest();
	fputc('\n', file);
	fflush(file);
}
