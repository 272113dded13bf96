// SPDX-License-Identifier: GPL-2.0
/* PEBS records name the right instruction, address and registers. */
#include <asm/perf_regs.h>

#include "guest.h"

/* A period of 6 samples every seventh access, and so a whole number of these. */
#define ROUNDS		(7 * 43)
#define FIXED0_EVENT	0x0100

static struct sample samples[MAX_SAMPLES];
static u64 source[64] __attribute__((aligned(64))), target[64] __attribute__((aligned(64)));

/* Returns the address of @code, which finds source at RSI, target at RDI and 4 in RCX. */
#define ACCESS(name, code)								\
	static u64 name(u64 rounds)							\
	{										\
		u64 ip;									\
											\
		asm volatile("vpxor %%xmm1, %%xmm1, %%xmm1; lea 2f(%%rip), %0;"		\
			     "1: mov %2, %%rsi; mov %3, %%rdi; mov $4, %%ecx;"		\
			     "vpcmpeqd %%ymm2, %%ymm2, %%ymm2;"				\
			     "2:" code "; dec %1; jnz 1b"				\
			     : "=&r"(ip), "+&r"(rounds) : "r"(source), "r"(target)	\
			     : "rax", "rcx", "rdx", "rsi", "rdi", "xmm0", "xmm1", "xmm2", \
			       "memory", "cc");						\
		return ip;								\
	}

ACCESS(lock_add, "lock addq $1, (%%rdi)")
ACCESS(lock_xadd, "lock xadd %%rax, (%%rdi)")
ACCESS(lock_bts, "lock btsq $1, (%%rdi)")
ACCESS(xchg, "xchg %%rax, (%%rdi)")
ACCESS(cmpxchg, "lock cmpxchg %%rcx, (%%rdi)")
ACCESS(cmpxchg16b, "lock cmpxchg16b (%%rdi)")
ACCESS(movs, "movsq")
ACCESS(lods, "lodsq")
ACCESS(scas, "scasq")
ACCESS(rep_movs, "rep movsq")
ACCESS(sse_load, "movdqu (%%rsi), %%xmm0")
ACCESS(sse_store, "movdqa %%xmm0, (%%rdi)")
ACCESS(avx_load, "vpaddd (%%rsi), %%ymm0, %%ymm0")
ACCESS(avx_store, "vmovdqu %%ymm0, (%%rdi)")
ACCESS(avx_stream, "vmovntdq %%ymm0, (%%rdi)")
ACCESS(broadcast, "vpbroadcastq (%%rsi), %%ymm0")

/* Each run of @code makes @passes accesses, to successive words from @address. */
static void expect_accesses(struct cpu *cpu, u64 config, u64 (*code)(u64), const u64 *address,
			    u64 passes)
{
	int event = open_event(cpu, (struct perf_event_attr) {
		.config = config, .sample_period = 6, .precise_ip = 2,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR,
	});
	u64 ip = code(ROUNDS), hits = 0, words = 0;
	size_t count = collect(cpu, event, samples);

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (sample->ip != ip)
			continue;
		EXPECT_WITHIN(sample->address, (u64)address, (u64)(address + passes - 1));
		words |= BIT((const u64 *)sample->address - address);
		hits++;
	}
	EXPECT_EQ(hits, address ? ROUNDS * passes / 7 : 0);
	EXPECT_EQ(words, address ? BIT(passes) - 1 : 0);
	close_events(cpu);
}

static void expect(struct cpu *cpu, u64 (*code)(u64), const u64 *load, const u64 *store, u64 passes)
{
	expect_accesses(cpu, LOADS, code, load, passes);
	expect_accesses(cpu, STORES, code, store, passes);
}

TEST(atomic_instructions_load_and_store, ALL)
{
	expect(cpu, lock_add, target, target, 1);
	expect(cpu, lock_xadd, target, target, 1);
	expect(cpu, lock_bts, target, target, 1);
	expect(cpu, xchg, target, target, 1);
	expect(cpu, cmpxchg, target, target, 1);
	expect(cpu, cmpxchg16b, target, target, 1);
}

TEST(string_instructions_show_each_element, ALL)
{
	expect(cpu, movs, source, target, 1);
	expect(cpu, lods, source, NULL, 1);
	expect(cpu, scas, target, NULL, 1);
	expect(cpu, rep_movs, source, target, 4);
}

TEST(a_vector_is_one_access, ALL)
{
	expect(cpu, sse_load, source, NULL, 1);
	expect(cpu, sse_store, NULL, target, 1);
	expect(cpu, avx_load, source, NULL, 1);
	expect(cpu, avx_store, NULL, target, 1);
	expect(cpu, avx_stream, NULL, target, 1);
	expect(cpu, broadcast, source, NULL, 1);
}

/*
 * Samples a loop of five instructions in which RAX counts up and RCX down. The
 * registers then tell how many instructions have run, and the IP must agree.
 */
TEST(registers_are_those_after_the_eventing_instruction, ALL)
{
	static const u64 offsets[] = { 0, 3, 4, 5, 8 };
	u64 period = 1001, rounds = 200000, up = 0, down = rounds, start, seen = 0, last = 0;
	u64 spacing = cpu->generation & (SPR | CWF) ? period : period + 1;
	size_t count;
	int event;

	event = open_event(cpu, (struct perf_event_attr) {
		.config = cpu->generation == SKL ? PREC_DIST : FIXED0_EVENT,
		.sample_period = period, .precise_ip = 2,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_REGS_INTR,
		.sample_regs_intr = BIT(PERF_REG_X86_AX) | BIT(PERF_REG_X86_CX),
	});
	asm volatile("lea 1f(%%rip), %0; 1: inc %1; nop; nop; dec %2; jnz 1b"
		     : "=&r"(start), "+a"(up), "+c"(down) : : "cc");
	count = collect(cpu, event, samples);

	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		for (u64 i = 0; i < COUNT_OF(offsets); i++) {
			u64 now;

			if (sample->ip != start + offsets[i])
				continue;
			EXPECT_EQ(sample->regs[0] + sample->regs[1], rounds + (i < 3));
			now = sample->regs[0] * COUNT_OF(offsets) + i;
			if (seen++)
				EXPECT_EQ(now - last, spacing);
			last = now;
		}
	}
	EXPECT_WITHIN(seen, 5 * rounds / spacing, 5 * rounds / spacing + 1);
}
