// SPDX-License-Identifier: GPL-2.0
/* For fpu_helper.c: XSAVES and XRSTORS, with which Linux switches the architectural LBRs. */
#include "../model/pmu.h"

#define XCOMP_BV_COMPACTED	BIT_ULL(63)
#define HEADER(field)		offsetof(X86XSaveArea, header.field)
#define LEGACY_STATES		(XSTATE_FP_MASK | XSTATE_SSE_MASK)
#define MXCSR_INITIAL		0x1f80

static target_ulong compacted_offset(uint64_t layout, int component)
{
	return x86_compacted_size(layout & (BIT_ULL(component) - 1));
}

static void save_lbrs(X86Access *ac, target_ulong at, uint64_t *in_use)
{
	u64 image[PMU_LBR_XSAVE_WORDS];
	unsigned int words = pmu_lbr_xsave(ac->env->pmu.model, image);

	for (unsigned int i = 0; i < words; i++)
		access_stq(ac, at + i * sizeof(*image), image[i]);
	if (!words)
		*in_use &= ~XSTATE_ARCH_LBR_MASK;
}

static void restore_lbrs(X86Access *ac, target_ulong at, bool saved)
{
	u64 image[PMU_LBR_XSAVE_WORDS];
	CPUX86State *env = ac->env;
	bool valid;

	for (unsigned int i = 0; saved && i < PMU_LBR_XSAVE_WORDS; i++)
		image[i] = access_ldq(ac, at + i * sizeof(*image));
	x86_pmu_report(env, 1);
	valid = pmu_lbr_xrstor(env->pmu.model, saved ? image : NULL);
	x86_pmu_grant(env, 1);
	if (!valid)
		raise_exception_ra(env, EXCP0D_GPF, ac->ra);
}

/* The standard forms take the area's address; this is the one that puts @component in place. */
static target_ulong standard_base(target_ulong area, uint64_t layout, int component)
{
	return area + compacted_offset(layout, component) - x86_ext_save_areas[component].offset;
}

void helper_xsaves(CPUX86State *env, target_ulong area, uint64_t wanted)
{
	static void (* const save[])(X86Access *, target_ulong) = {
		[XSTATE_YMM_BIT]	= do_xsave_ymmh,
		[XSTATE_BNDREGS_BIT]	= do_xsave_bndregs,
		[XSTATE_BNDCSR_BIT]	= do_xsave_bndcsr,
		[XSTATE_PKRU_BIT]	= do_xsave_pkru,
	};
	uint64_t layout = wanted & (env->xcr0 | env->xss), in_use = layout & get_xinuse(env);
	X86Access ac;

	do_xsave_chk(env, area, GETPC());
	access_prepare(&ac, env, area, x86_compacted_size(layout), MMU_DATA_STORE, GETPC());
	if (in_use & XSTATE_FP_MASK)
		do_xsave_fpu(&ac, area);
	if (in_use & XSTATE_SSE_MASK) {
		do_xsave_mxcsr(&ac, area);
		do_xsave_sse(&ac, area);
	}
	for (size_t i = 0; i < ARRAY_SIZE(save); i++) {
		if (save[i] && in_use & BIT_ULL(i))
			save[i](&ac, area + compacted_offset(layout, i));
	}
	if (in_use & XSTATE_ARCH_LBR_MASK)
		save_lbrs(&ac, area + compacted_offset(layout, XSTATE_ARCH_LBR_BIT), &in_use);
	access_stq(&ac, area + HEADER(xstate_bv), in_use);
	access_stq(&ac, area + HEADER(xcomp_bv), layout | XCOMP_BV_COMPACTED);
}

void helper_xrstors(CPUX86State *env, target_ulong area, uint64_t wanted)
{
	uint64_t enabled = env->xcr0 | env->xss, saved, layout, reserved = 0;
	X86Access ac;

	do_xsave_chk(env, area, GETPC());
	access_prepare(&ac, env, area, x86_compacted_size(0), MMU_DATA_LOAD, GETPC());
	saved = access_ldq(&ac, area + HEADER(xstate_bv));
	layout = access_ldq(&ac, area + HEADER(xcomp_bv)) ^ XCOMP_BV_COMPACTED;
	for (size_t at = HEADER(reserve0); at < x86_compacted_size(0); at += sizeof(reserved))
		reserved |= access_ldq(&ac, area + at);
	if (layout & ~enabled || saved & ~layout || reserved)
		raise_exception_ra(env, EXCP0D_GPF, GETPC());

	wanted &= enabled;
	access_prepare(&ac, env, area, x86_compacted_size(layout), MMU_DATA_LOAD, GETPC());
	if (wanted & XSTATE_ARCH_LBR_MASK)
		restore_lbrs(&ac, area + compacted_offset(layout, XSTATE_ARCH_LBR_BIT),
			     saved & XSTATE_ARCH_LBR_MASK);
	do_xrstor(&ac, area, wanted & LEGACY_STATES, saved);
	if (wanted & ~saved & XSTATE_SSE_MASK)
		cpu_set_mxcsr(env, MXCSR_INITIAL);
	for (int i = XSTATE_YMM_BIT; i <= XSTATE_PKRU_BIT; i++)
		do_xrstor(&ac, standard_base(area, layout, i), wanted & BIT_ULL(i), saved);
}
