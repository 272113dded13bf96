// SPDX-License-Identifier: GPL-2.0
/* A loop whose every sample tells which phase, and which iteration, it is from. */
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stress.h"

#define PAGE		4096
#define LOOP_SIZE	64
#define CODE_SIZE	(MAX_PHASES * LOOP_SIZE)
#define DATA_PAGES	8
#define PAGEMAP_PFN	((1ULL << 55) - 1)

static unsigned int code_version;
static char *code, *data;

/* Put another file at the same address, as dlclose() and dlopen() may. */
void loop_replace_code(void)
{
	static char copies[CODE_SIZE];
	char name[32];
	int fd;

	for (size_t at = 0; !code && at < CODE_SIZE; at += LOOP_SIZE)
		memcpy(copies + at, at_begin, at_end - at_begin);

	snprintf(name, sizeof(name), CODE_NAME "%u", ++code_version);
	fd = memfd_create(name, MFD_CLOEXEC);
	must(fd >= 0 && write(fd, copies, CODE_SIZE) == CODE_SIZE);
	code = mmap(code, CODE_SIZE, PROT_READ | PROT_EXEC,
		    MAP_SHARED | MAP_POPULATE | (code ? MAP_FIXED : 0), fd, 0);
	must(code != MAP_FAILED);
	close(fd);
}

static char *map_data(void)
{
	char *pages = map_pages(DATA_PAGES * PAGE);

	must(!mlock(pages, DATA_PAGES * PAGE));
	return pages;
}

/* The new pages exist before the old ones go, so that their frames differ. */
void loop_replace_data(void)
{
	must(mremap(map_data(), DATA_PAGES * PAGE, DATA_PAGES * PAGE,
		    MREMAP_MAYMOVE | MREMAP_FIXED, data) == data);
}

void loop_dirty_data(void)
{
	for (int i = 0; i < DATA_PAGES; i++)
		data[i * PAGE]++;
}

void loop_setup(void)
{
	episode.phases = mmap(NULL, MAX_PHASES * sizeof(struct phase) + sizeof(*episode.nr_phases),
			      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(episode.phases != MAP_FAILED);
	episode.nr_phases = (unsigned int *)(episode.phases + MAX_PHASES);

	/* NUMA balancing unmaps pages, but leaves a task with a policy alone. */
	syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
	data = map_data();
	loop_replace_code();
}

static __u64 frame_of(int pagemap, __u64 address)
{
	__u64 entry;

	if (pread(pagemap, &entry, sizeof(entry), address / PAGE * sizeof(entry)) != sizeof(entry))
		return 0;
	return (entry & PAGEMAP_PFN) * PAGE;
}

static void call_loop(const char *loop, __u64 loops, __u64 page, __u64 cookie)
{
	register __u64 r8 asm("r8") = cookie;

	/* Step over the red zone. */
	asm volatile("sub $128, %%rsp; call *%[loop]; add $128, %%rsp"
		     : "+c" (loops)
		     : [loop] "S" (loop), "D" (page), "r" (r8)
		     : "rax", "rdx", "cc", "memory");
}

/* Only one task runs the workload at a time. */
struct phase *loop_run(__u64 loops, bool in_child)
{
	int pagemap = open("/proc/thread-self/pagemap", O_RDONLY);
	unsigned int signals, nr = (*episode.nr_phases)++;
	struct phase *phase = &episode.phases[nr];
	char *page = data + nr % DATA_PAGES * PAGE;
	long switches;

	must(nr < MAX_PHASES);
	/* Break the sharing that a fork has left. */
	__atomic_store_n(page, 0, __ATOMIC_RELAXED);
	*phase = (struct phase) {
		.loops		= loops,
		.data		= (__u64)page,
		.frame		= frame_of(pagemap, (__u64)page),
		.pid		= getpid(),
		.tid		= syscall(SYS_gettid),
		.cpu		= episode.cpu,
		.cgroup		= episode.cgroup,
		.code_version	= code_version,
		.in_child	= in_child,
	};
	prctl(PR_GET_NAME, phase->comm);

	switches = task_switches();
	signals = episode.signals;
	phase->begin = now();
	call_loop(code + nr * LOOP_SIZE, loops, phase->data, COOKIE(nr));
	phase->end = now();
	phase->signals = episode.signals - signals;
	phase->preempted = task_switches() != switches;

	/* Compaction moves even locked pages. */
	if (frame_of(pagemap, phase->data) != phase->frame)
		phase->frame = 0;
	close(pagemap);
	return phase;
}

/* Keep the CPU for a moment, with few events to sample. */
void loop_idle(void)
{
	for (int i = 0; i < 200; i++)
		asm volatile(".rept 1000; nop; .endr");
}

static const char *in_template(__u64 ip)
{
	return at_begin + (ip - (__u64)code) % LOOP_SIZE;
}

/* Returns NULL if @ip is not in the loop of a phase. */
struct phase *loop_locate(__u64 ip, enum insn *insn)
{
	__u64 nr = (ip - (__u64)code) / LOOP_SIZE;
	const char *at = in_template(ip);

	if (nr >= *episode.nr_phases || at == at_exit)
		return NULL;

	*insn = at == at_load ? INSN_LOAD : at == at_store ? INSN_STORE :
		at == at_call ? INSN_CALL : at == at_ret ? INSN_RET :
		at == at_jnz ? INSN_JNZ : INSN_OTHER;
	return &episode.phases[nr];
}

/* How many events of this kind has an iteration? */
unsigned int loop_events(unsigned int flags)
{
	return flags & EV_BRANCHES ? 3 : 2;
}

/* Does a branch from within the loop go where it should? */
bool loop_takes(const struct perf_branch_entry *branch)
{
	const char *from = in_template(branch->from);
	const char *to = from == at_call ? at_callee : from == at_ret ? at_back :
			 from == at_jnz ? at_begin : NULL;

	return to && branch->to - branch->from == (__u64)(to - from);
}
