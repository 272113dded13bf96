/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An Intel core PMU, as a CPU emulator sees it.
 *
 * The host runs at most pmu_budget() cycles, reports them with pmu_advance()
 * and calls pmu_boundary(). A cycle is one instruction, or one pass of a REP
 * instruction. Meanwhile it reports what pmu_watches() asks for; when such a
 * report returns true, the stretch ends with that instruction. Before any
 * other call, the host reports the cycles that have run.
 */
#ifndef PMU_H
#define PMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define PMU_GPRS		16
#define PMU_XMMS		16
#define PMU_LBR_XSAVE_WORDS	101
#define PMU_L1_LINES		512
#define PMU_LINE_BYTES		64

struct pmu;
struct pmu_package;
struct pmu_profile;

/* The state after the instruction at @eventing_ip. Registers are in opcode order. */
struct pmu_regs {
	u64	eventing_ip;
	u64	ip;
	u64	flags;
	u64	tsc;
	u64	gpr[PMU_GPRS];
	u64	xmm[PMU_XMMS][2];
	bool	long_mode;
};

/* Memory accesses return false where there is no RAM, and never fault. */
struct pmu_host {
	bool	(*read)(void *cpu, u64 linear, void *data, size_t size);
	bool	(*write)(void *cpu, u64 linear, const void *data, size_t size);
	bool	(*write_physical)(void *cpu, u64 physical, const void *data, size_t size);
	void	(*get_regs)(void *cpu, struct pmu_regs *regs);
	/* Returns false if LVTPC was masked. */
	bool	(*raise_pmi)(void *cpu);
	/* Called once for each distinct finding of strict mode, in a package. */
	void	(*report)(void *cpu, bool mainline, const char *finding);
};

struct pmu_options {
	bool	strict;
	bool	awkward;
	u64	seed;
};

enum pmu_watch {
	PMU_WATCH_MEMORY	= 1,
	PMU_WATCH_BRANCHES	= 2,
};

enum pmu_access {
	PMU_NO_ACCESS,
	PMU_LOAD,
	PMU_STORE,
	PMU_LOCKED_LOAD,
	PMU_LOCKED_STORE,
	PMU_FLUSH,
};

enum pmu_branch {
	PMU_NO_BRANCH,
	PMU_NOT_TAKEN,
	PMU_CONDITIONAL,
	PMU_JUMP,
	PMU_INDIRECT_JUMP,
	PMU_CALL,
	PMU_INDIRECT_CALL,
	PMU_RETURN,
	PMU_FAR,
	PMU_INTERRUPT,
	PMU_DEBUG_EXCEPTION,
};

struct pmu_transfer {
	enum pmu_branch	type;
	u64		from;
	u64		to;
	u64		fall_through;
	bool		to_user;
	/* Cycles that have run since the last pmu_advance(). */
	u64		elapsed;
};

enum pmu_msr_result {
	PMU_MSR_DONE,
	PMU_MSR_FAULT,
	PMU_MSR_NOT_OURS,
};

/*
 * A guest reads cost ECX, summed over all CPUs, from this CPUID leaf into EDX:EAX.
 * The peaks follow the costs: each is the highest on any CPU since it was last read.
 */
#define PMU_COST_LEAF		0x4000f000
#define PMU_COST_SIGNATURE	0x554d5065

enum pmu_cost {
	PMU_COST_PMIS,
	PMU_COST_MSR_ACCESSES,
	PMU_COST_KERNEL_INSTRUCTIONS,
	PMU_COST_USER_INSTRUCTIONS,
	PMU_COST_REP_ITERATIONS,
	PMU_COST_PEBS_RECORDS,
	PMU_COST_LBR_READS,
	PMU_COSTS
};

enum pmu_peak {
	/* Records in the PEBS buffer. */
	PMU_PEAK_BATCH,
	/* Cycles from clearing GLOBAL_CTRL to setting it, as a driver does around a drain. */
	PMU_PEAK_PAUSE,
	PMU_PEAKS
};

enum pmu_cpuid_register { PMU_EAX, PMU_EBX, PMU_ECX, PMU_EDX, PMU_CPUID_REGISTERS };

/* Returns NULL if family 6 has no modelled CPU with that model number. */
const struct pmu_profile *pmu_find_profile(unsigned int model);

/* Both return memory for free(), or NULL if there is none. */
struct pmu_package *pmu_create_package(const struct pmu_profile *profile,
				       const struct pmu_options *options);
struct pmu *pmu_create(struct pmu_package *package, unsigned int index,
		       const struct pmu_host *host, void *cpu);
void pmu_reset(struct pmu *pmu);

u64 pmu_budget(struct pmu *pmu);
unsigned int pmu_watches(const struct pmu *pmu);
void pmu_advance(struct pmu *pmu, u64 cycles, u64 rep_passes);
void pmu_boundary(struct pmu *pmu);
void pmu_halt(struct pmu *pmu);
void pmu_set_ring(struct pmu *pmu, bool user);
bool pmu_access(struct pmu *pmu, enum pmu_access type, u64 linear, u64 physical);
bool pmu_branch(struct pmu *pmu, const struct pmu_transfer *branch);

/* Most accesses hit a line again and change nothing but a count. They need no call. */
struct pmu_hits {
	u64	left[2];
	u64	last_store;
	/* The line's key if it is writable, and else one less. */
	u64	lines[PMU_L1_LINES];
};

struct pmu_hits *pmu_hits(struct pmu *pmu);

static inline u64 *pmu_hit_slot(struct pmu_hits *hits, u64 linear)
{
	return &hits->lines[linear / PMU_LINE_BYTES % PMU_L1_LINES];
}

static inline u64 pmu_hit_key(u64 linear)
{
	return linear | (PMU_LINE_BYTES - 1);
}

/* Takes a PMU_LOAD, a PMU_STORE or both. Returns false to leave them to pmu_access(). */
static inline bool pmu_hit(struct pmu_hits *hits, u64 linear, bool load, bool store)
{
	u64 line = __atomic_load_n(pmu_hit_slot(hits, linear), __ATOMIC_RELAXED);

	if ((line | !store) != pmu_hit_key(linear) || (load && !hits->left[0]) ||
	    (store && !hits->left[1]))
		return false;
	hits->left[0] -= load;
	hits->left[1] -= store;
	if (store)
		hits->last_store = linear;
	return true;
}

/* Adds the PMU's part to the host's answer. */
void pmu_cpuid(const struct pmu *pmu, u32 leaf, u32 subleaf, u32 regs[PMU_CPUID_REGISTERS]);
u64 pmu_misc_enable(const struct pmu *pmu, u64 value);
enum pmu_msr_result pmu_read_msr(struct pmu *pmu, u32 msr, u64 *value);
enum pmu_msr_result pmu_write_msr(struct pmu *pmu, u32 msr, u64 value);
bool pmu_rdpmc(const struct pmu *pmu, u32 selector, u64 *value);

bool pmu_has_arch_lbr(const struct pmu *pmu);
/* Returns the number of words to store: none in the initial state. */
unsigned int pmu_lbr_xsave(const struct pmu *pmu, u64 image[PMU_LBR_XSAVE_WORDS]);
/* NULL restores the initial state. Returns false for #GP. */
bool pmu_lbr_xrstor(struct pmu *pmu, const u64 *image);

/* Adds to @sum what has run so far, with the cycles that are not reported yet. */
void pmu_add_costs(const struct pmu *pmu, u64 cycles, u64 rep_passes, u64 sum[PMU_COSTS]);
/* Returns the peak since the last call. */
u64 pmu_take_peak(struct pmu *pmu, enum pmu_peak peak);

#endif
