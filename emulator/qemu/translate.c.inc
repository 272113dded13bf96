// SPDX-License-Identifier: GPL-2.0
/* For translate.c, after its emitters: the code that the PMU adds to a translation block. */

#define PMU_FIELD(name)	offsetof(CPUX86State, pmu.name)

static bool pmu_watching(DisasContext *s, enum pmu_watch what)
{
	return s->flags & what << HF_PMU_WATCH_SHIFT;
}

static void gen_pmu_access(DisasContext *s, enum pmu_access type, TCGv address, bool will_store)
{
	uint32_t arg = deposit32(type, PMU_ARG_MMU_INDEX, s->mem_index);

	arg = deposit32(arg, PMU_ARG_ORDINAL, ++s->pmu.accesses);
	arg = deposit32(arg, PMU_ARG_WILL_STORE, will_store);
	if (!pmu_watching(s, PMU_WATCH_MEMORY))
		return;

	if (type == PMU_LOAD && will_store) {
		s->pmu.stores_left = 0;
		gen_helper_pmu_update(tcg_env, address, tcg_constant_i32(arg));
	} else if (type == PMU_LOAD) {
		gen_helper_pmu_load(tcg_env, address, tcg_constant_i32(arg));
	} else if (type == PMU_STORE) {
		gen_helper_pmu_store(tcg_env, address, tcg_constant_i32(arg));
	} else {
		gen_helper_pmu_access(tcg_env, address, tcg_constant_i32(arg));
	}
}

static void gen_pmu_load(DisasContext *s, TCGv address)
{
	if (!s->pmu.loads_left)
		return;
	s->pmu.loads_left--;
	gen_pmu_access(s, s->pmu.locked ? PMU_LOCKED_LOAD : PMU_LOAD, address, s->pmu.will_store);
}

static void gen_pmu_store(DisasContext *s, TCGv address)
{
	if (!s->pmu.stores_left)
		return;
	s->pmu.stores_left--;
	gen_pmu_access(s, s->pmu.locked ? PMU_LOCKED_STORE : PMU_STORE, address, true);
}

static void gen_pmu_update(DisasContext *s, TCGv address)
{
	s->pmu.will_store = true;
	gen_pmu_load(s, address);
	gen_pmu_store(s, address);
}

static enum pmu_branch pmu_branch_type(X86GenFunc gen)
{
	static const struct {
		X86GenFunc	gen;
		enum pmu_branch	type;
	} branches[] = {
		{ gen_Jcc,	PMU_CONDITIONAL },	{ gen_JCXZ,	PMU_CONDITIONAL },
		{ gen_LOOP,	PMU_CONDITIONAL },	{ gen_LOOPE,	PMU_CONDITIONAL },
		{ gen_LOOPNE,	PMU_CONDITIONAL },	{ gen_RET,	PMU_RETURN },
		{ gen_JMP,	PMU_JUMP },		{ gen_JMP_m,	PMU_INDIRECT_JUMP },
		{ gen_CALL,	PMU_CALL },		{ gen_CALL_m,	PMU_INDIRECT_CALL },
		{ gen_JMPF,	PMU_FAR },		{ gen_JMPF_m,	PMU_FAR },
		{ gen_CALLF,	PMU_FAR },		{ gen_CALLF_m,	PMU_FAR },
		{ gen_RETF,	PMU_FAR },		{ gen_IRET,	PMU_FAR },
		{ gen_SYSCALL,	PMU_FAR },		{ gen_SYSRET,	PMU_FAR },
		{ gen_SYSENTER,	PMU_FAR },		{ gen_SYSEXIT,	PMU_FAR },
		{ gen_RSM,	PMU_FAR },
	};

	for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
		if (branches[i].gen == gen)
			return branches[i].type;
	}
	return PMU_NO_BRANCH;
}

/* The instruction is decoded, and A0 holds the address of its memory operand. */
static void gen_pmu_insn(DisasContext *s, X86DecodedInsn *decode)
{
	X86GenFunc gen = decode->e.gen;

	if (!s->has_pmu)
		return;
	s->pmu.branch = pmu_branch_type(gen);
	s->pmu.locked = s->prefix & PREFIX_LOCK || gen == gen_XCHG;
	s->pmu.will_store = decode->op[0].has_ea && gen != gen_POP;
	s->pmu.loads_left = gen == gen_CMPS ? 2 : 1;
	s->pmu.stores_left = 1;

	if (decode->e.cpuid == X86_FEAT_CLFLUSH || decode->e.cpuid == X86_FEAT_CLFLUSHOPT)
		gen_pmu_access(s, PMU_FLUSH, s->A0, false);
	if (gen == gen_RDMSR)
		translator_io_start(&s->base);
}

/* The block is about to be left, and EIP is up to date. */
static void gen_pmu_exit(DisasContext *s)
{
	enum pmu_branch type = s->pmu.branch;

	if (s->has_pmu && s->pmu.repeats && !s->pmu.falls_through) {
		TCGv_i64 passes = tcg_temp_new_i64();

		tcg_gen_ld_i64(passes, tcg_env, PMU_FIELD(rep_passes));
		tcg_gen_addi_i64(passes, passes, 1);
		tcg_gen_st_i64(passes, tcg_env, PMU_FIELD(rep_passes));
	}

	if (type == PMU_CONDITIONAL && s->pmu.falls_through)
		type = PMU_NOT_TAKEN;
	if (type == PMU_FAR || (type && pmu_watching(s, PMU_WATCH_BRANCHES))) {
		uint32_t arg = deposit32(type, PMU_ARG_LENGTH, s->pc - s->pmu.pc);

		gen_helper_pmu_branch(tcg_env, cpu_eip, tcg_constant_i32(arg));
	}
}

/* The block's length is known only at its end, so its prologue goes in then. */
static void gen_pmu_block(DisasContext *s, CPUX86State *env)
{
	int counted = s->base.num_insns - s->pmu.repeats;
	TCGv_i64 value = tcg_temp_new_i64();
	TCGLabel *expired;

	if (!s->has_pmu)
		return;
	expired = gen_new_label();
	tcg_ctx->emit_before_op = s->first_insn_start;
	tcg_gen_ld_i64(value, tcg_env, PMU_FIELD(left));
	tcg_gen_subi_i64(value, value, s->base.num_insns);
	tcg_gen_brcondi_i64(TCG_COND_LT, value, 0, expired);
	tcg_gen_st_i64(value, tcg_env, PMU_FIELD(left));
	tcg_gen_addi_i64(value, cpu_eip, s->last_pc - s->base.pc_first);
	tcg_gen_st_i64(value, tcg_env, PMU_FIELD(last_ip));
	if (env->pmu.profile_path && !CPL(s) && counted)
		gen_helper_pmu_profile(cpu_eip, tcg_constant_i32(counted));
	tcg_ctx->emit_before_op = NULL;

	gen_set_label(expired);
	gen_helper_pmu_expired(tcg_env, tcg_constant_i32(s->base.num_insns));
	tcg_gen_exit_tb(NULL, 0);
}

static void gen_XSAVES(DisasContext *s, X86DecodedInsn *decode)
{
	TCGv_i64 features = tcg_temp_new_i64();

	tcg_gen_concat_tl_i64(features, cpu_regs[R_EAX], cpu_regs[R_EDX]);
	gen_helper_xsaves(tcg_env, s->A0, features);
}

static void gen_XRSTORS(DisasContext *s, X86DecodedInsn *decode)
{
	TCGv_i64 features = tcg_temp_new_i64();

	tcg_gen_concat_tl_i64(features, cpu_regs[R_EAX], cpu_regs[R_EDX]);
	gen_helper_xrstors(tcg_env, s->A0, features);
	/* It can switch the LBRs on, which changes hflags. */
	s->base.is_jmp = DISAS_EOB_NEXT;
}
