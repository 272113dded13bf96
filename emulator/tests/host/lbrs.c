// SPDX-License-Identifier: GPL-2.0
/* Last branch records of both kinds, and their XSAVE image. */
#include <string.h>

#include "host.h"

#define FORMAT_5	(SKL | ICX)
#define ARCH		(SPR | CWF)
#define TARGET(n)	(USER_TEXT + 0x100U * (n))
#define CYCLES_VALID	BIT(60)

enum part { FROM, TO, INFO };

static u64 lbr(struct cpu *cpu, unsigned int age, enum part part)
{
	static const u32 arch[] = { ARCH_LBR_FROM(0), ARCH_LBR_TO(0), ARCH_LBR_INFO(0) };
	static const u32 format_5[] = { LBR_FROM(0), LBR_TO(0), LBR_INFO(0) };

	if (cpu->generation & ARCH)
		return rdmsr(cpu, arch[part] + age);
	return rdmsr(cpu, format_5[part] + (rdmsr(cpu, LBR_TOS) - age) % 32);
}

static void jump_often(struct cpu *cpu, int jumps)
{
	for (int i = 1; i <= jumps; i++)
		branch(cpu, PMU_JUMP, TARGET(i));
}

/* Returns a bit for each type of branch that gets an entry. */
static u64 logged_types(struct cpu *cpu)
{
	u64 logged = 0;

	for (int type = PMU_NOT_TAKEN; type <= PMU_INTERRUPT; type++) {
		branch(cpu, type, cpu->regs.ip + 0x100);
		logged |= (lbr(cpu, 0, TO) == cpu->regs.ip) * BIT(type);
	}
	return logged;
}

TEST(the_last_32_branches_are_kept_once_enabled, ALL)
{
	start(cpu, 0, BRANCHES, 0);
	jump_often(cpu, 1);
	EXPECT_EQ(lbr(cpu, 0, TO), 0);
	start_lbrs(cpu);
	jump_often(cpu, 40);
	for (int age = 0; age < 32; age++) {
		EXPECT_EQ(lbr(cpu, age, FROM), TARGET(39 - age));
		EXPECT_EQ(lbr(cpu, age, TO), TARGET(40 - age));
	}
	if (cpu->generation & FORMAT_5)
		EXPECT_EQ(rdmsr(cpu, LBR_TOS), 40 % 32);
}

TEST(info_has_saturating_cycles_and_the_misprediction, ALL)
{
	start_lbrs(cpu);
	jump_often(cpu, 1);
	run(cpu, 6);
	branch(cpu, PMU_RETURN, TARGET(2));
	run(cpu, 70000);
	jump_often(cpu, 1);
	EXPECT_EQ(lbr(cpu, 1, INFO) & ~BITS(60, 56), BIT(63) | 7);
	EXPECT_EQ(lbr(cpu, 0, INFO) & ~BITS(60, 56), 0xffff);
	EXPECT_EQ(lbr(cpu, 2, INFO) & CYCLES_VALID, 0);
	EXPECT_EQ(lbr(cpu, 0, INFO) & CYCLES_VALID, cpu->generation & ARCH ? CYCLES_VALID : 0);
}

TEST(each_select_bit_suppresses_its_type, FORMAT_5)
{
	static const u64 types[] = {
		BIT(PMU_CONDITIONAL), BIT(PMU_CALL), BIT(PMU_INDIRECT_CALL), BIT(PMU_RETURN),
		BIT(PMU_INDIRECT_JUMP), BIT(PMU_JUMP), BIT(PMU_FAR) | BIT(PMU_INTERRUPT),
	};

	start_lbrs(cpu);
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		wrmsr(cpu, LBR_SELECT, BIT(2 + i));
		EXPECT_EQ(logged_types(cpu), BITS(PMU_INTERRUPT, PMU_CONDITIONAL) & ~types[i]);
	}
}

TEST(each_control_bit_enables_its_type, ARCH)
{
	static const u64 types[][2] = {
		{ BIT(PMU_CONDITIONAL), 0 }, { BIT(PMU_JUMP), 2 }, { BIT(PMU_INDIRECT_JUMP), 1 },
		{ BIT(PMU_CALL), 4 }, { BIT(PMU_INDIRECT_CALL), 3 }, { BIT(PMU_RETURN), 5 },
		{ BIT(PMU_FAR) | BIT(PMU_INTERRUPT), 8 },
	};

	for (size_t i = 0; i < COUNT_OF(types); i++) {
		wrmsr(cpu, ARCH_LBR_CTL, BITS(2, 0) | BIT(16 + i));
		EXPECT_EQ(logged_types(cpu), types[i][0]);
		EXPECT_EQ(lbr(cpu, 0, INFO) >> 56 & 0xf, types[i][1]);
	}
}

static void log_one_ring(struct cpu *cpu, bool user)
{
	start_lbrs(cpu);
	if (cpu->generation & ARCH)
		wrmsr(cpu, ARCH_LBR_CTL, BITS(22, 16) | BIT(0) | (user ? BIT(2) : BIT(1)));
	else
		wrmsr(cpu, LBR_SELECT, user ? BIT(0) : BIT(1));
	branch(cpu, PMU_INTERRUPT, KERNEL_TEXT);
	branch(cpu, PMU_FAR, USER_TEXT);
}

TEST(the_ring_after_the_branch_decides, ALL)
{
	bool hides = cpu->generation & ARCH;

	log_one_ring(cpu, true);
	EXPECT_EQ(lbr(cpu, 0, TO), USER_TEXT);
	EXPECT_EQ(lbr(cpu, 0, FROM), hides ? ~0ULL : KERNEL_TEXT);
	EXPECT_EQ(lbr(cpu, 1, TO), 0);
	log_one_ring(cpu, false);
	EXPECT_EQ(lbr(cpu, 0, TO), KERNEL_TEXT);
	EXPECT_EQ(lbr(cpu, 0, FROM), hides ? ~0ULL : USER_TEXT);
	EXPECT_EQ(lbr(cpu, 2, TO), 0);
}

TEST(call_stack_mode_pushes_calls_and_pops_returns, ALL)
{
	if (cpu->generation & ARCH) {
		wrmsr(cpu, ARCH_LBR_CTL, BITS(21, 19) | BITS(3, 0));
	} else {
		wrmsr(cpu, LBR_SELECT, 0x3c4);
		start_lbrs(cpu);
	}
	for (int i = 1; i <= 33; i++)
		branch(cpu, i % 2 ? PMU_CALL : PMU_INDIRECT_CALL, TARGET(i));
	branch(cpu, PMU_RETURN, TARGET(32) + LENGTH);
	branch(cpu, PMU_CALL, cpu->regs.ip + LENGTH);
	jump_often(cpu, 1);
	EXPECT_EQ(lbr(cpu, 0, TO), TARGET(32));
	EXPECT_EQ(lbr(cpu, 30, TO), TARGET(2));
	if (cpu->generation & ARCH)
		EXPECT_EQ(lbr(cpu, 31, TO), 0);
}

TEST(only_format_5_logs_a_zero_length_call, ALL)
{
	start_lbrs(cpu);
	branch(cpu, PMU_CALL, USER_TEXT + LENGTH);
	EXPECT_EQ(lbr(cpu, 0, FROM), cpu->generation & ARCH ? 0 : USER_TEXT);
}

TEST(a_pmi_freezes_the_lbrs_until_the_status_is_cleared, ALL)
{
	u64 debugctl;

	wrmsr(cpu, DEBUGCTL, FREEZE_LBRS);
	start_lbrs(cpu);
	debugctl = rdmsr(cpu, DEBUGCTL);
	start(cpu, 0, BRANCHES | INT, MINUS(3));
	jump_often(cpu, 10);
	EXPECT_EQ(lbr(cpu, 0, TO), TARGET(3));
	EXPECT_EQ(rdmsr(cpu, GLOBAL_STATUS), BIT(0) | LBR_FRZ);
	EXPECT_EQ(rdmsr(cpu, DEBUGCTL), debugctl);
	wrmsr(cpu, STATUS_RESET, LBR_FRZ);
	jump_often(cpu, 1);
	EXPECT_EQ(lbr(cpu, 0, TO), TARGET(1));
}

TEST(a_debug_exception_switches_the_lbrs_off, ALL)
{
	start_lbrs(cpu);
	branch(cpu, PMU_DEBUG_EXCEPTION, KERNEL_TEXT);
	EXPECT_EQ(rdmsr(cpu, cpu->generation & ARCH ? ARCH_LBR_CTL : DEBUGCTL) & 1, 0);
	EXPECT_EQ(lbr(cpu, 0, TO), 0);
}

TEST(the_last_event_record_has_the_branch_before_an_interrupt, ALL)
{
	start_lbrs(cpu);
	jump_often(cpu, 3);
	branch(cpu, PMU_INTERRUPT, KERNEL_TEXT);
	EXPECT_EQ(rdmsr(cpu, LER_FROM), TARGET(2));
}

TEST(debugctl_has_no_lbr_bit, ARCH)
{
	wrmsr(cpu, DEBUGCTL, LBR_ON);
	EXPECT_EQ(rdmsr(cpu, DEBUGCTL), 0);
}

TEST(a_depth_write_zeroes_and_limits_the_entries, ARCH)
{
	EXPECT_EQ(rdmsr(cpu, ARCH_LBR_DEPTH), 32);
	for (u64 depth = 0; depth <= 64; depth++)
		EXPECT_EQ(writes(cpu, ARCH_LBR_DEPTH, depth),
			  depth == 8 || depth == 16 || depth == 32);
	start_lbrs(cpu);
	jump_often(cpu, 40);
	wrmsr(cpu, ARCH_LBR_DEPTH, 8);
	EXPECT_EQ(lbr(cpu, 0, TO), 0);
	jump_often(cpu, 10);
	EXPECT_EQ(lbr(cpu, 7, TO), TARGET(3));
	EXPECT(!reads(cpu, ARCH_LBR_TO(8)));
}

TEST(written_addresses_become_canonical, ARCH)
{
	wrmsr(cpu, ARCH_LBR_FROM(1), BIT(47));
	wrmsr(cpu, ARCH_LBR_TO(1), BIT(60) | 1);
	EXPECT_EQ(lbr(cpu, 1, FROM), BITS(63, 47));
	EXPECT_EQ(lbr(cpu, 1, TO), 1);
}

TEST(xsave_stores_depth_triples_and_nothing_at_first, ARCH)
{
	u64 image[808 / 8];

	EXPECT_EQ(pmu_lbr_xsave(cpu->pmu, image), 0);
	start_lbrs(cpu);
	EXPECT_EQ(pmu_lbr_xsave(cpu->pmu, image), COUNT_OF(image));
	wrmsr(cpu, ARCH_LBR_DEPTH, 16);
	wrmsr(cpu, LER_FROM, 7);
	jump_often(cpu, 20);
	EXPECT_EQ(pmu_lbr_xsave(cpu->pmu, image), 5 + 3 * 16);
	EXPECT_EQ(image[0], rdmsr(cpu, ARCH_LBR_CTL));
	EXPECT_EQ(image[1], 16);
	EXPECT_EQ(image[2], 7);
	for (int i = 0; i < 3 * 16; i++)
		EXPECT_EQ(image[5 + i], lbr(cpu, i / 3, i % 3));
}

static void save_busy_lbrs(struct cpu *cpu, u64 *image)
{
	start_lbrs(cpu);
	wrmsr(cpu, LER_FROM, 7);
	jump_often(cpu, 40);
	pmu_lbr_xsave(cpu->pmu, image);
}

TEST(xrstor_moves_the_state_to_another_cpu, ARCH)
{
	u64 image[PMU_LBR_XSAVE_WORDS], copy[PMU_LBR_XSAVE_WORDS];
	struct cpu *other = cpu + 1;

	save_busy_lbrs(cpu, image);
	EXPECT(pmu_lbr_xrstor(other->pmu, image));
	pmu_lbr_xsave(other->pmu, copy);
	EXPECT(!memcmp(image, copy, sizeof(image)));
	jump_often(other, 1);
	EXPECT_EQ(lbr(other, 1, TO), TARGET(40));
}

TEST(xrstor_of_another_depth_zeroes_the_entries, ARCH)
{
	u64 image[PMU_LBR_XSAVE_WORDS];

	save_busy_lbrs(cpu, image);
	wrmsr(cpu, ARCH_LBR_DEPTH, 8);
	jump_often(cpu, 1);
	wrmsr(cpu, ARCH_LBR_CTL, 0);
	wrmsr(cpu, LER_FROM, 0);
	EXPECT(pmu_lbr_xrstor(cpu->pmu, image));
	EXPECT_EQ(rdmsr(cpu, ARCH_LBR_DEPTH), 8);
	EXPECT_EQ(rdmsr(cpu, ARCH_LBR_CTL), image[0]);
	EXPECT_EQ(rdmsr(cpu, LER_FROM), 7);
	EXPECT_EQ(lbr(cpu, 0, TO), 0);
}

TEST(xrstor_refuses_reserved_bits_and_can_initialize, ARCH)
{
	u64 image[PMU_LBR_XSAVE_WORDS];

	save_busy_lbrs(cpu, image);
	image[0] |= BIT(4);
	EXPECT(!pmu_lbr_xrstor(cpu->pmu, image));
	EXPECT(pmu_lbr_xrstor(cpu->pmu, NULL));
	EXPECT_EQ(pmu_lbr_xsave(cpu->pmu, image), 0);
}
