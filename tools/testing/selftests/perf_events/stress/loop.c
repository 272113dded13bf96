// SPDX-License-Identifier: GPL-2.0
/* A loop whose every sample tells which phase, and which iteration, it is from. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stress.h"

#define PAGE		4096
#define HUGE_PAGE	(512 * PAGE)
#define LOOP_SIZE	128
#define CODE_SIZE	(MAX_PHASES * LOOP_SIZE)
#define CODE_VERSIONS	4
#define DATA_PAGES	8
#define PAGEMAP_PFN	((1ULL << 55) - 1)

static unsigned int code_version;
static char *code, *data;
static int code_files[CODE_VERSIONS];

/* All episodes share the files of the loop, so that each page is written only once. */
void loop_make_files(void)
{
	char name[32];

	for (int i = 0; i < CODE_VERSIONS; i++) {
		snprintf(name, sizeof(name), CODE_NAME "%d", i);
		code_files[i] = memfd_create(name, MFD_CLOEXEC);
		must(code_files[i] >= 0 && !ftruncate(code_files[i], CODE_SIZE));
	}
}

/* Put another file at the same address, as dlclose() and dlopen() may. */
void loop_replace_code(void)
{
	code_version = (code_version + 1) % CODE_VERSIONS;
	code = mmap(code, CODE_SIZE, PROT_READ | PROT_EXEC, MAP_SHARED | (code ? MAP_FIXED : 0),
		    code_files[code_version], 0);
	must(code != MAP_FAILED);
}

/* A file is filled a page at a time, as most of it never runs. */
static const char *code_of(unsigned int phase)
{
	const char *loop = code + phase * LOOP_SIZE;
	static char copies[PAGE];

	if (__atomic_load_n(loop, __ATOMIC_RELAXED))
		return loop;

	for (size_t at = 0; at < PAGE; at += LOOP_SIZE)
		memcpy(copies + at, at_begin, at_end - at_begin);
	must(pwrite(code_files[code_version], copies, PAGE, (loop - code) / PAGE * PAGE) == PAGE);
	return loop;
}

/* Addresses for a huge page, with no memory yet. */
static char *map_aligned(void)
{
	char *area = mmap(NULL, 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t skip = -(uintptr_t)area % HUGE_PAGE;

	must(area != MAP_FAILED);
	if (skip)
		munmap(area, skip);
	munmap(area + skip + HUGE_PAGE, HUGE_PAGE - skip);
	return area + skip;
}

/* The new pages exist before the old ones go, so that their frames differ. */
void loop_replace_data(bool huge)
{
	size_t size = huge ? HUGE_PAGE : DATA_PAGES * PAGE;
	char *pages = huge ? map_aligned() : map_pages(size);

	/* Only a wish: each phase looks at what it has got. */
	if (huge)
		madvise(pages, size, MADV_HUGEPAGE);
	must(!mlock(pages, size));
	must(mremap(pages, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, data) == data);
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
	data = map_aligned();
	loop_replace_data(false);
	loop_replace_code();
}

static __u64 frame_of(int pagemap, __u64 address)
{
	__u64 entry;

	if (pread(pagemap, &entry, sizeof(entry), address / PAGE * sizeof(entry)) != sizeof(entry))
		return 0;
	return (entry & PAGEMAP_PFN) * PAGE;
}

static __u64 page_size_of(int pagemap, __u64 address)
{
	struct page_region region;
	struct pm_scan_arg scan = {
		.size		= sizeof(scan),
		.start		= address,
		.end		= address + PAGE,
		.vec		= (__u64)&region,
		.vec_len	= 1,
		.category_mask	= PAGE_IS_PRESENT,
		.return_mask	= PAGE_IS_HUGE,
	};

	if (ioctl(pagemap, PAGEMAP_SCAN, &scan) != 1)
		return 0;
	return region.categories & PAGE_IS_HUGE ? HUGE_PAGE : PAGE;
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
	const char *loop;
	long switches;

	must(nr < MAX_PHASES);
	loop = code_of(nr);
	/* Break the sharing that a fork has left. */
	__atomic_store_n(page, 0, __ATOMIC_RELAXED);
	*phase = (struct phase) {
		.loops		= loops,
		.data		= (__u64)page,
		.frame		= frame_of(pagemap, (__u64)page),
		.page_size	= page_size_of(pagemap, (__u64)page),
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
	call_loop(loop, loops, phase->data, COOKIE(nr));
	phase->end = now();
	phase->signals = episode.signals - signals;
	phase->preempted = task_switches() != switches;

	/* Compaction moves even locked pages. */
	if (frame_of(pagemap, phase->data) != phase->frame)
		phase->frame = 0;
	if (page_size_of(pagemap, phase->data) != phase->page_size)
		phase->page_size = 0;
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
