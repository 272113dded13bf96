// SPDX-License-Identifier: GPL-2.0
/* Every word of a record, in each format. */
#include "host.h"

#define FLAGS		0x246
#define GPR(n)		(0x1000U + (n))
#define XMM(n)		(0x2000U + (n))
#define TARGET(n)	(USER_TEXT + 0x100U * (n))
#define ALL_GROUPS	(GROUP_MEMORY | GROUP_GPRS | GROUP_XMMS)

enum { AX, CX, DX, BX, SP, BP, SI, DI, R8 };

/* Jumps to TARGET(1) to TARGET(40), then takes a record at the second of two loads. */
static const u64 *take_record(struct cpu *cpu, u64 select)
{
	cpu->regs.flags = FLAGS;
	for (int i = 0; i < 16; i++) {
		cpu->regs.gpr[i] = GPR(i);
		cpu->regs.xmm[i][0] = XMM(2 * i);
		cpu->regs.xmm[i][1] = XMM(2 * i + 1);
	}
	start_lbrs(cpu);
	sample(cpu, 2, LOADS | select, 1);
	for (int i = 1; i <= 40; i++)
		branch(cpu, PMU_JUMP, TARGET(i));
	touch(cpu, PMU_LOAD, DATA);
	touch(cpu, PMU_LOAD, DATA + 8);
	EXPECT_EQ(records(cpu), 1);
	return record(cpu, 0).words;
}

static void expect_basic(const u64 *words)
{
	EXPECT_EQ(words[0], TARGET(40) + LENGTH);
	EXPECT_EQ(words[1], BIT(2));
	EXPECT_EQ(words[2], 42);
}

static void expect_gprs(const u64 *words)
{
	EXPECT_EQ(words[0], FLAGS);
	EXPECT_EQ(words[1], TARGET(40) + 2 * LENGTH);
	for (int i = 0; i < 16; i++)
		EXPECT_EQ(words[2 + i], GPR(i));
}

static void expect_xmms(const u64 *words)
{
	for (int i = 0; i < 32; i++)
		EXPECT_EQ(words[i], XMM(i));
}

static void expect_lbrs(const u64 *words, int entries)
{
	for (int i = 0; i < entries; i++) {
		EXPECT_EQ(words[3 * i], TARGET(39 - i));
		EXPECT_EQ(words[3 * i + 1], TARGET(40 - i));
		EXPECT_EQ((u16)words[3 * i + 2], 1);
	}
}

TEST(format_3, SKL)
{
	static const int order[] = { AX, BX, CX, DX, SI, DI, BP, SP };
	const u64 *words = take_record(cpu, 0);

	EXPECT_EQ(words[0], FLAGS);
	EXPECT_EQ(words[1], TARGET(40) + 2 * LENGTH);
	for (int i = 0; i < 8; i++) {
		EXPECT_EQ(words[0x10 / 8 + i], GPR(order[i]));
		EXPECT_EQ(words[0x50 / 8 + i], GPR(R8 + i));
	}
	EXPECT_EQ(words[0x90 / 8], BIT(2));
	EXPECT_EQ(words[0x98 / 8], DATA + 8);
	EXPECT_EQ(words[0xb0 / 8], TARGET(40) + LENGTH);
	EXPECT_EQ(words[0xb8 / 8], 0);
	EXPECT_EQ(words[0xc0 / 8], 42);
}

TEST(adaptive_groups_pack_in_order, ICX | SPR)
{
	for (u64 choice = 0; choice < 16; choice++) {
		u64 groups = (choice & ALL_GROUPS) |
			     (choice > ALL_GROUPS ? GROUP_LBRS(2 * choice) : 0);
		const u64 *words, *next;

		restart(cpu, (struct pmu_options) {});
		select_groups(cpu, 2, groups);
		words = take_record(cpu, ADAPTIVE);
		expect_basic(words + 1);
		next = words + 32 / 8;
		if (groups & GROUP_MEMORY) {
			EXPECT_EQ(*next, DATA + 8);
			next += 32 / 8;
		}
		if (groups & GROUP_GPRS) {
			expect_gprs(next);
			next += 144 / 8;
		}
		if (groups & GROUP_XMMS) {
			expect_xmms(next);
			next += 256 / 8;
		}
		if (groups & GROUP_LBRS(1)) {
			expect_lbrs(next, 2 * choice);
			next += 2 * choice * 24 / 8;
		}
		EXPECT_EQ(words[0], groups | (next - words) * 8ULL << 48);
	}
}

TEST(sizes_mix_as_the_adaptive_bits_say, ICX | SPR)
{
	select_groups(cpu, 2, GROUP_GPRS);
	sample(cpu, 2, LOADS, 9);
	sample(cpu, FIXED(1), ADAPTIVE, 20);
	load_often(cpu, 20);
	EXPECT_EQ(record(cpu, 0).words[0], 32ULL << 48);
	EXPECT_EQ(record(cpu, 1).words[0], 176ULL << 48 | GROUP_GPRS);
	EXPECT_EQ(record(cpu, 1).counters, BIT(2) | BIT(FIXED(1)));
}

TEST(the_lbr_group_shrinks_to_the_depth, SPR)
{
	const u64 *words;

	wrmsr(cpu, ARCH_LBR_DEPTH, 8);
	select_groups(cpu, 2, GROUP_LBRS(32));
	words = take_record(cpu, ADAPTIVE);
	EXPECT_EQ(words[0], GROUP_LBRS(8) | (32 + 8 * 24ULL) << 48);
	expect_lbrs(words + 4, 8);
}

/* The offsets are those of Linux's arch_pebs_* structures. */
TEST(architectural_groups_pack_in_order, CWF)
{
	u64 basic = BIT(63), long_mode = BIT(30);
	const u64 *words;

	select_groups(cpu, 2, ALL_GROUPS | GROUP_LBRS(32));
	words = take_record(cpu, 0);
	EXPECT_EQ(words[0], basic | ARCH_MEMORY | ARCH_GPRS | ARCH_XMMS | ARCH_LBRS | long_mode |
		  (76 + 3 * 32) * 8);
	expect_basic(words + 2);
	EXPECT_EQ(words[8], DATA + 8);
	expect_gprs(words + 16);
	expect_xmms(words + 38);
	EXPECT_EQ(words[72], 32);
	expect_lbrs(words + 76, 32);
}

TEST(a_snapshot_precedes_the_reload, CWF)
{
	const u64 *words;

	wrmsr(cpu, ARCH_PEBS(2), ARCH_SNAPSHOT_GP | ARCH_SNAPSHOT_FIXED | ARCH_IN_SNAPSHOTS);
	wrmsr(cpu, ARCH_PEBS(5), ARCH_IN_SNAPSHOTS);
	wrmsr(cpu, ARCH_PEBS(FIXED(1)), ARCH_IN_SNAPSHOTS);
	start(cpu, 4, BRANCHES, 0);
	start(cpu, 5, BRANCHES, 0);
	start(cpu, FIXED(1), 0, 0);
	words = take_record(cpu, 0);
	EXPECT_EQ(words[8], BIT(2) | BIT(5) | BIT(FIXED(1)));
	EXPECT_EQ(words[9], 0);
	EXPECT_EQ(words[10], 1);
	EXPECT_EQ(words[11], 40);
	EXPECT_EQ(words[12], 42);
}
