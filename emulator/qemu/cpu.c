// SPDX-License-Identifier: GPL-2.0
/* Gives a CPU its PMU: what the model needs of QEMU, and the instructions that address it. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "hw/i386/apic.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"
#include "system/cpu-timers.h"
#include "system/reset.h"
#include "tcg/helper-tcg.h"

#include "../model/pmu.h"

#define LEAF_XSAVE		0xd
#define LEAF_TSC_RATIO		0x15
#define LEAF_FREQUENCY		0x16
#define LEAF_POWER		0x80000007
#define XSAVE_SUPERVISOR	1

static struct pmu_package *package;
static FILE *findings;

/* The PMU goes through the current page tables, with the kernel's rights. */
static bool copy_linear(CPUX86State *env, u64 linear, u8 *data, size_t size, MMUAccessType type)
{
	while (size) {
		size_t part = MIN(size, -(linear | TARGET_PAGE_MASK));
		void *host;

		probe_access_full_mmu(env, linear, part, type, cpu_mmu_index_kernel(env), &host,
				      NULL);
		if (!host)
			return false;
		if (type == MMU_DATA_STORE)
			memcpy(host, data, part);
		else
			memcpy(data, host, part);
		linear += part;
		data += part;
		size -= part;
	}
	return true;
}

static bool read_linear(void *env, u64 linear, void *data, size_t size)
{
	return copy_linear(env, linear, data, size, MMU_DATA_LOAD);
}

static bool write_linear(void *env, u64 linear, const void *data, size_t size)
{
	return copy_linear(env, linear, (void *)data, size, MMU_DATA_STORE);
}

static bool write_physical(void *env, u64 physical, const void *data, size_t size)
{
	return address_space_write(env_cpu(env)->as, physical, (MemTxAttrs) { .memory = true },
				   data, size) == MEMTX_OK;
}

static void get_regs(void *cpu, struct pmu_regs *regs)
{
	CPUX86State *env = cpu;

	/* With none, an instruction counted an access and then faulted. */
	regs->eventing_ip = env->pmu.last_ip == PMU_NO_IP ? env->eip : env->pmu.last_ip;
	regs->ip = env->eip;
	regs->flags = cpu_compute_eflags(env);
	regs->tsc = cpu_get_tsc(env) + env->tsc_offset;
	regs->long_mode = env->hflags & HF_CS64_MASK;
	memcpy(regs->gpr, env->regs, sizeof(regs->gpr));
	for (int i = 0; i < PMU_XMMS; i++)
		memcpy(regs->xmm[i], &env->xmm_regs[i].ZMM_X(0), sizeof(regs->xmm[i]));
}

static bool raise_pmi(void *env)
{
	BQL_LOCK_GUARD();
	return apic_deliver_pmi(env_archcpu(env)->apic_state);
}

static void report(void *env, bool mainline, const char *finding)
{
	fprintf(findings, "%s: %s\n", mainline ? "mainline" : "new", finding);
	fflush(findings);
}

static const struct pmu_host host = {
	.read		= read_linear,
	.write		= write_linear,
	.write_physical	= write_physical,
	.get_regs	= get_regs,
	.raise_pmi	= raise_pmi,
	.report		= report,
};

/* INIT leaves the PMU alone; only a reset of the machine comes here. */
static void reset(void *cpu)
{
	struct x86_pmu *pmu = &((CPUX86State *)cpu)->pmu;

	pmu_reset(pmu->model);
	pmu->granted = 0;
	pmu->left = 0;
	pmu->rep_passes = 0;
	pmu->replayed = 0;
}

static bool create_package(X86CPU *cpu, Error **errp)
{
	unsigned int model = object_property_get_uint(OBJECT(cpu), "model", &error_abort);
	const struct pmu_profile *profile = pmu_find_profile(model);
	struct x86_pmu *pmu = &cpu->env.pmu;
	struct pmu_options options = {
		.strict		= pmu->strict_path,
		.awkward	= pmu->awkward_seed != PMU_NOT_AWKWARD,
		.seed		= pmu->awkward_seed,
	};

	if (!profile || !IS_INTEL_CPU(&cpu->env)) {
		error_setg(errp, "pmu=on: no PMU is modelled for this CPU (model %u)", model);
		return false;
	}
	if (options.strict) {
		findings = fopen(pmu->strict_path, "a");
		if (!findings) {
			error_setg_file_open(errp, errno, pmu->strict_path);
			return false;
		}
	}
	if (pmu->profile_path && !x86_pmu_profile_open(pmu->profile_path, errp))
		return false;
	package = pmu_create_package(profile, &options);
	g_assert(package);
	return true;
}

bool x86_pmu_realize(X86CPU *cpu, Error **errp)
{
	CPUX86State *env = &cpu->env;

	if (!cpu->enable_pmu)
		return true;
	if (!package && !create_package(cpu, errp))
		return false;
	env->pmu.model = pmu_create(package, CPU(cpu)->cpu_index, &host, env);
	g_assert(env->pmu.model);
	env->pmu.hits = pmu_hits(env->pmu.model);
	qemu_register_reset(reset, env);
	return true;
}

static uint64_t supervisor_states(CPUX86State *env)
{
	return env->pmu.model && pmu_has_arch_lbr(env->pmu.model) ? XSTATE_ARCH_LBR_MASK : 0;
}

/* QEMU knows the size of the user states only. No state that TCG has asks for alignment. */
uint32_t x86_compacted_size(uint64_t states)
{
	return xsave_area_size(states & ~XSTATE_ARCH_LBR_MASK, true) +
	       (states & XSTATE_ARCH_LBR_MASK ? PMU_LBR_XSAVE_WORDS * sizeof(u64) : 0);
}

static uint64_t machine_cost(enum pmu_cost cost)
{
	u64 sum[PMU_COSTS] = {};
	CPUState *cs;

	CPU_FOREACH(cs) {
		struct x86_pmu *pmu = &cpu_env(cs)->pmu;

		pmu_add_costs(pmu->model, pmu->granted - pmu->left, pmu->rep_passes, sum);
	}
	return sum[cost];
}

static uint64_t machine_peak(enum pmu_peak peak)
{
	uint64_t highest = 0;
	CPUState *cs;

	CPU_FOREACH(cs) {
		highest = MAX(highest, pmu_take_peak(cpu_env(cs)->pmu.model, peak));
	}
	return highest;
}

/* Amends the answer that CPUID has left in the registers. */
void x86_pmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf)
{
	static const int order[PMU_CPUID_REGISTERS] = { R_EAX, R_EBX, R_ECX, R_EDX };
	uint64_t supervisor = supervisor_states(env);
	u32 regs[PMU_CPUID_REGISTERS];

	for (int i = 0; i < PMU_CPUID_REGISTERS; i++)
		regs[i] = env->regs[order[i]];

	if (leaf == LEAF_XSAVE && subleaf == 1) {
		regs[PMU_EBX] = x86_compacted_size(env->xcr0 | env->xss);
		regs[PMU_ECX] = supervisor;
	} else if (leaf == LEAF_XSAVE && subleaf == XSTATE_ARCH_LBR_BIT && supervisor) {
		regs[PMU_EAX] = PMU_LBR_XSAVE_WORDS * sizeof(u64);
		regs[PMU_ECX] = XSAVE_SUPERVISOR;
	} else if (leaf == LEAF_TSC_RATIO && icount_enabled()) {
		/* The TSC and the APIC timer count nanoseconds. This spares their calibration. */
		regs[PMU_EAX] = 1;
		regs[PMU_EBX] = 1;
		regs[PMU_ECX] = NANOSECONDS_PER_SECOND;
	} else if (leaf == LEAF_FREQUENCY && icount_enabled()) {
		regs[PMU_EAX] = NANOSECONDS_PER_SECOND / 1000000;
	} else if (leaf == LEAF_POWER) {
		/* Linux dates a record only by an invariant TSC, which these CPUs have. */
		regs[PMU_EDX] |= CPUID_APM_INVTSC;
	} else if (leaf == PMU_COST_LEAF && subleaf < PMU_COSTS + PMU_PEAKS && env->pmu.model) {
		uint64_t cost = subleaf < PMU_COSTS ? machine_cost(subleaf) :
						      machine_peak(subleaf - PMU_COSTS);

		if (!subleaf)
			x86_pmu_profile_flush();
		regs[PMU_EAX] = cost;
		regs[PMU_EBX] = PMU_COST_SIGNATURE;
		regs[PMU_EDX] = cost >> 32;
	} else if (leaf <= env->cpuid_level && env->pmu.model) {
		pmu_cpuid(env->pmu.model, leaf, subleaf, regs);
	}

	for (int i = 0; i < PMU_CPUID_REGISTERS; i++)
		env->regs[order[i]] = regs[i];
}

static bool return_pair(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	return true;
}

/* These three return false to leave the instruction to QEMU. */
bool x86_pmu_rdmsr(CPUX86State *env, uintptr_t ra)
{
	uint32_t msr = env->regs[R_ECX];
	enum pmu_msr_result result;
	u64 value;

	if (msr == MSR_IA32_XSS)
		return return_pair(env, env->xss);
	if (!env->pmu.model)
		return false;
	if (msr == MSR_IA32_MISC_ENABLE)
		return return_pair(env, pmu_misc_enable(env->pmu.model, env->msr_ia32_misc_enable));

	x86_pmu_report(env, 1);
	x86_pmu_grant(env, 1);
	result = pmu_read_msr(env->pmu.model, msr, &value);
	if (result == PMU_MSR_FAULT)
		raise_exception_ra(env, EXCP0D_GPF, ra);
	return result == PMU_MSR_DONE && return_pair(env, value);
}

bool x86_pmu_wrmsr(CPUX86State *env, uint64_t value, uintptr_t ra)
{
	uint32_t msr = env->regs[R_ECX];
	enum pmu_msr_result result;

	if (msr == MSR_IA32_XSS) {
		if (value & ~supervisor_states(env))
			raise_exception_ra(env, EXCP0D_GPF, ra);
		env->xss = value;
		return true;
	}
	if (!env->pmu.model)
		return false;

	x86_pmu_report(env, 1);
	result = pmu_write_msr(env->pmu.model, msr, value);
	x86_pmu_grant(env, 1);
	if (result == PMU_MSR_FAULT)
		raise_exception_ra(env, EXCP0D_GPF, ra);
	return result == PMU_MSR_DONE;
}

bool x86_pmu_rdpmc(CPUX86State *env, uintptr_t ra)
{
	u64 value;

	if (!env->pmu.model)
		return false;
	x86_pmu_report(env, 1);
	x86_pmu_grant(env, 1);
	if (!pmu_rdpmc(env->pmu.model, env->regs[R_ECX], &value))
		raise_exception_ra(env, EXCP0D_GPF, ra);
	return return_pair(env, value);
}
