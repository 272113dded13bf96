/* SPDX-License-Identifier: GPL-2.0 */
/* What QEMU's own files see of the PMU. Each hook does nothing on a CPU that has none. */
#ifndef PMU_QEMU_HOOKS_H
#define PMU_QEMU_HOOKS_H

/* Two free bits of hflags select the translations that report accesses and branches. */
#define HF_PMU_WATCH_SHIFT	29
#define HF_PMU_WATCH_MASK	(3U << HF_PMU_WATCH_SHIFT)

#define PMU_NOT_AWKWARD		UINT64_MAX
#define PMU_NO_IP		UINT64_MAX

struct CPUArchState;
struct ArchCPU;

/*
 * The CPU runs in stretches of @granted cycles. Each translation block takes
 * its length from @left as it starts, and notes its last instruction.
 */
struct x86_pmu {
	int64_t		left;
	uint64_t	last_ip;
	uint64_t	rep_passes;
	int64_t		granted;
	/* An instruction runs again, and has reported this many accesses already. */
	unsigned int	replayed;
	struct pmu	*model;
	struct pmu_hits	*hits;
	uint64_t	awkward_seed;
	char		*strict_path;
	char		*profile_path;
};

/* cpu.c */
bool x86_pmu_realize(struct ArchCPU *cpu, Error **errp);
void x86_pmu_cpuid(struct CPUArchState *env, uint32_t leaf, uint32_t subleaf);
bool x86_pmu_rdmsr(struct CPUArchState *env, uintptr_t ra);
bool x86_pmu_wrmsr(struct CPUArchState *env, uint64_t value, uintptr_t ra);
bool x86_pmu_rdpmc(struct CPUArchState *env, uintptr_t ra);
uint32_t x86_compacted_size(uint64_t states);

/* profile.c */
bool x86_pmu_profile_open(const char *path, Error **errp);
void x86_pmu_profile_flush(void);

/* run.c. @running is 1 in an instruction, which then ends its block, and 0 between two. */
void x86_pmu_report(struct CPUArchState *env, int running);
void x86_pmu_grant(struct CPUArchState *env, int running);
void x86_pmu_unwind(struct CPUArchState *env, int instructions);
void x86_pmu_halt(struct CPUArchState *env);
void x86_pmu_before_interrupt(struct CPUArchState *env, bool exception);
void x86_pmu_after_interrupt(struct CPUArchState *env, int vector, bool software, uint64_t from);

#endif
