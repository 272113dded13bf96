// SPDX-License-Identifier: GPL-2.0
/* Interrupts and exceptions in the LBRs, and call stacks across context switches. */
#include <unistd.h>

#include "guest.h"

#define ENTRIES		32
#define TWO_TICKS	1000000
#define PERIOD		90001

static bool is_architectural(const struct cpu *cpu)
{
	return cpu->generation & (SPR | CWF);
}

/* Without the driver, whose filters would let near branches crowd out the far ones. */
static void log_far_branches(struct cpu *cpu, bool on)
{
	if (is_architectural(cpu)) {
		wrmsr(ARCH_LBR_CTL, on ? BIT(22) | BITS(2, 0) : 0);
	} else {
		wrmsr(LBR_SELECT, BITS(7, 2));
		wrmsr(DEBUGCTL, on ? LBR_ON : 0);
	}
}

/* Finds the entry into @handler from between @first and @last, and the return to that place. */
static void expect_round_trip(struct cpu *cpu, const void *first, const void *last,
			      const char *handler)
{
	u32 from = is_architectural(cpu) ? ARCH_LBR_FROM(0) : LBR_FROM(0);
	u32 to = is_architectural(cpu) ? ARCH_LBR_TO(0) : LBR_TO(0);
	u64 entry = kernel_symbol(handler), place = 0;
	bool returned = false;

	for (int i = 0; i < ENTRIES; i++) {
		u64 address = rdmsr(from + i);

		if (rdmsr(to + i) == entry && address >= (u64)first && address <= (u64)last)
			place = address;
	}
	EXPECT(place);
	for (int i = 0; i < ENTRIES; i++)
		returned |= rdmsr(to + i) == place && rdmsr(from + i) >> 63;
	EXPECT(returned);
}

TEST(an_exception_goes_from_the_faulting_instruction, ALL)
{
	void *page = map_pages(1), *ip;

	log_far_branches(cpu, true);
	asm volatile("lea 1f(%%rip), %0; 1: movb $1, (%1); nop" : "=&r"(ip) : "r"(page) : "memory");
	log_far_branches(cpu, false);
	expect_round_trip(cpu, ip, ip, "asm_exc_page_fault");
}

TEST(an_interrupt_goes_from_the_interrupted_code, ALL)
{
	log_far_branches(cpu, true);
	spin(TWO_TICKS);
	log_far_branches(cpu, false);
	expect_round_trip(cpu, spin_start, spin_end, "asm_sysvec_apic_timer_interrupt");
}

static void __attribute__((noipa)) descend(int depth)
{
	if (depth) {
		descend(depth - 1);
	} else {
		usleep(1000);
		spin(TWO_TICKS);
	}
	/* No tail call */
	asm volatile("");
}

/* With architectural LBRs, the kernel does this with XSAVES and XRSTORS. */
TEST(a_call_stack_survives_a_sleep, ALL)
{
	static struct sample samples[MAX_SAMPLES];
	int event = open_event(cpu, (struct perf_event_attr) {
		.config = CORE_CYCLES, .sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK,
	});
	int depth = 10;
	size_t count;

	descend(depth);
	count = collect(cpu, event, samples);
	EXPECT_EQ(count, 2 * TWO_TICKS / PERIOD);
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		EXPECT_WITHIN(sample->branches, depth + 2, ENTRIES);
		EXPECT_EQ(sample->branch[0].to, (u64)spin);
		for (int i = 1; i <= depth + 1; i++)
			EXPECT_EQ(sample->branch[i].to, (u64)descend);
	}
}
