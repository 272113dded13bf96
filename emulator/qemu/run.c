// SPDX-License-Identifier: GPL-2.0
/* Tells the model what the CPU does, and stops the CPU where the model asks. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "exec/translation-block.h"

#include "../model/pmu.h"

/* QEMU clears registers at each return, which these few instructions cannot afford. */
#define HOT	__attribute__((zero_call_used_regs("skip")))

static bool in_user_mode(CPUX86State *env)
{
	return env->hflags & HF_CPL_MASK;
}

void x86_pmu_report(CPUX86State *env, int running)
{
	struct x86_pmu *pmu = &env->pmu;

	pmu_advance(pmu->model, pmu->granted - pmu->left - running, pmu->rep_passes);
	pmu->granted = pmu->left + running;
	pmu->rep_passes = 0;
	pmu->replayed = 0;
}

void x86_pmu_grant(CPUX86State *env, int running)
{
	struct x86_pmu *pmu = &env->pmu;

	pmu_set_ring(pmu->model, in_user_mode(env));
	pmu->granted = MAX((int64_t)pmu_budget(pmu->model), running);
	pmu->left = pmu->granted - running;
	env->hflags &= ~HF_PMU_WATCH_MASK;
	env->hflags |= pmu_watches(pmu->model) << HF_PMU_WATCH_SHIFT;
}

static void shorten_stretch(struct x86_pmu *pmu, int64_t left)
{
	pmu->granted -= pmu->left - left;
	pmu->left = left;
}

/* Between two instructions the state is exact, so records and interrupts may happen. */
static void end_stretch(CPUX86State *env)
{
	env_cpu(env)->neg.can_do_io = true;
	x86_pmu_report(env, 0);
	pmu_boundary(env->pmu.model);
	x86_pmu_grant(env, 0);
}

/* A block of @length instructions does not fit the stretch, and leaves before its first. */
void helper_pmu_expired(CPUX86State *env, uint32_t length)
{
	CPUState *cs = env_cpu(env);

	if (cs->tcg_cflags & CF_USE_ICOUNT)
		cs->neg.icount_decr.u16.low += length;
	if (!env->pmu.left)
		end_stretch(env);
	if (env->pmu.left < length)
		cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | env->pmu.left;
}

/* A block is left early: its last @instructions did not run. */
void x86_pmu_unwind(CPUX86State *env, int instructions)
{
	env->pmu.left += instructions;
	env->pmu.last_ip = PMU_NO_IP;
}

void x86_pmu_halt(CPUX86State *env)
{
	if (!env->pmu.model)
		return;
	x86_pmu_report(env, 0);
	pmu_halt(env->pmu.model);
	x86_pmu_grant(env, 0);
}

/* Returns NULL if the access will fault, or goes to a device. */
static CPUTLBEntryFull *find_page(CPUX86State *env, vaddr address, uint32_t arg, uintptr_t ra)
{
	MMUAccessType need = extract32(arg, PMU_ARG_WILL_STORE) ? MMU_DATA_STORE : MMU_DATA_LOAD;
	unsigned int mmu = extract32(arg, PMU_ARG_MMU_INDEX);
	CPUTLB *tlb = &env_cpu(env)->neg.tlb;
	size_t slot = (address >> TARGET_PAGE_BITS) & (tlb->f[mmu].mask >> CPU_TLB_ENTRY_BITS);
	CPUTLBEntryFull *page;
	void *host;

	if (likely(tlb->f[mmu].table[slot].addr_idx[need] == (address & TARGET_PAGE_MASK)))
		return &tlb->d[mmu].fulltlb[slot];
	if (probe_access_full(env, address, 0, need, mmu, true, &host, &page, ra) &
	    (TLB_INVALID_MASK | TLB_MMIO))
		return NULL;
	return page;
}

/* Runs before the access, where the instruction can still start over. */
static void HOT report_access(CPUX86State *env, vaddr address, uint32_t arg, uintptr_t ra)
{
	unsigned int ordinal = extract32(arg, PMU_ARG_ORDINAL);
	struct x86_pmu *pmu = &env->pmu;
	CPUState *cs = env_cpu(env);
	CPUTLBEntryFull *page;

	if (unlikely(ordinal <= pmu->replayed))
		return;
	page = find_page(env, address, arg, ra);
	if (!page || likely(!pmu_access(pmu->model, extract32(arg, PMU_ARG_TYPE), address,
					page->phys_addr | (address & ~TARGET_PAGE_MASK))))
		return;
	if (pmu->replayed)
		return;

	/* The stretch must end with this instruction: run it again, in a block of its own. */
	cpu_restore_state(cs, ra);
	shorten_stretch(pmu, 1);
	pmu->replayed = ordinal;
	cs->cflags_next_tb = (curr_cflags(cs) & ~CF_COUNT_MASK) | CF_NOIRQ | 1;
	cpu_loop_exit_noexc(cs);
}

void helper_pmu_access(CPUX86State *env, target_ulong address, uint32_t arg)
{
	report_access(env, address, arg, GETPC());
}

void HOT helper_pmu_load(CPUX86State *env, target_ulong address, uint32_t arg)
{
	if (unlikely(!pmu_hit(env->pmu.hits, address, true, false)))
		report_access(env, address, arg, GETPC());
}

void HOT helper_pmu_store(CPUX86State *env, target_ulong address, uint32_t arg)
{
	if (unlikely(!pmu_hit(env->pmu.hits, address, false, true)))
		report_access(env, address, arg, GETPC());
}

/* @arg describes the load. */
static __attribute__((noinline))
void HOT report_update(CPUX86State *env, vaddr address, uint32_t arg, uintptr_t ra)
{
	report_access(env, address, arg, ra);
	arg = deposit32(arg, PMU_ARG_ORDINAL, extract32(arg, PMU_ARG_ORDINAL) + 1);
	report_access(env, address, deposit32(arg, PMU_ARG_TYPE, PMU_STORE), ra);
}

void HOT helper_pmu_update(CPUX86State *env, target_ulong address, uint32_t arg)
{
	if (unlikely(!pmu_hit(env->pmu.hits, address, true, true)))
		report_update(env, address, arg, GETPC());
}

static inline QEMU_ALWAYS_INLINE
void transfer(CPUX86State *env, enum pmu_branch type, uint64_t from, uint64_t to,
	      unsigned int length)
{
	struct x86_pmu *pmu = &env->pmu;
	struct pmu_transfer branch = {
		.type		= type,
		.from		= from,
		.to		= to,
		.fall_through	= from + length,
		.to_user	= in_user_mode(env),
		.elapsed	= pmu->granted - pmu->left,
	};

	if (env->hflags & PMU_WATCH_BRANCHES << HF_PMU_WATCH_SHIFT &&
	    unlikely(pmu_branch(pmu->model, &branch)))
		shorten_stretch(pmu, 0);

	/* Only these can change the ring. */
	if (unlikely(type >= PMU_FAR)) {
		x86_pmu_report(env, 0);
		x86_pmu_grant(env, 0);
	}
}

/* Runs after the branch, which is the last instruction of its block. */
void HOT helper_pmu_branch(CPUX86State *env, target_ulong to, uint32_t arg)
{
	transfer(env, extract32(arg, PMU_ARG_TYPE), env->pmu.last_ip, to,
		 extract32(arg, PMU_ARG_LENGTH));
}

void x86_pmu_before_interrupt(CPUX86State *env, bool exception)
{
	struct x86_pmu *pmu = &env->pmu;

	if (!pmu->model)
		return;
	/* A block's last instruction may fault with no unwinding. It did not retire. */
	if (exception && pmu->last_ip == env->eip && pmu->left < pmu->granted && !pmu->rep_passes)
		x86_pmu_unwind(env, 1);
	end_stretch(env);
}

void x86_pmu_after_interrupt(CPUX86State *env, int vector, bool software, uint64_t from)
{
	enum pmu_branch type = vector == EXCP01_DB ? PMU_DEBUG_EXCEPTION : PMU_INTERRUPT;

	if (env->pmu.model)
		transfer(env, software ? PMU_FAR : type, from, env->eip, 0);
}
