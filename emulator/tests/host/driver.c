// SPDX-License-Identifier: GPL-2.0
/* Programs the PMU in the order that Intel asks for, and reads records back. */
#include "host.h"

u64 *ds(struct cpu *cpu, unsigned int offset)
{
	return &cpu->ram[offset / sizeof(u64)];
}

u64 counter(struct cpu *cpu, unsigned int bit)
{
	return rdmsr(cpu, COUNTER(bit));
}

static void set_bits(struct cpu *cpu, u32 msr, u64 bits)
{
	wrmsr(cpu, msr, rdmsr(cpu, msr) | bits);
}

/* A fixed counter takes the flags of @select. With no ring given, it counts in both. */
void start(struct cpu *cpu, unsigned int bit, u64 select, u64 value)
{
	if (!(select & (USR | OS)))
		select |= USR | OS;
	wrmsr(cpu, COUNTER(bit), value);
	if (bit < FIXED(0)) {
		wrmsr(cpu, EVENTSEL(bit), select | EN);
	} else {
		u64 flags = (select & OS ? BIT(0) : 0) | (select & USR ? BIT(1) : 0) |
			    (select & INT ? BIT(3) : 0) | (select & ADAPTIVE ? BIT(32) : 0);

		set_bits(cpu, FIXED_CTR_CTRL, flags << 4 * (bit - FIXED(0)));
	}
	set_bits(cpu, GLOBAL_CTRL, BIT(bit));
}

/* In bytes. Architectural PEBS has the size 1 << BUFFER_ORDER pages, whatever @size says. */
void set_buffer(struct cpu *cpu, u64 threshold, u64 size)
{
	if (cpu->generation == CWF) {
		wrmsr(cpu, PEBS_BASE, (RAM_PHYSICAL + BUFFER_OFFSET) | BUFFER_ORDER);
		wrmsr(cpu, PEBS_INDEX, ARCH_INDEX_ENABLE | threshold / 16 << 36);
		return;
	}
	*ds(cpu, DS_BASE) = BUFFER;
	*ds(cpu, DS_INDEX) = BUFFER;
	*ds(cpu, DS_THRESHOLD) = BUFFER + threshold;
	*ds(cpu, DS_MAXIMUM) = BUFFER + size;
	wrmsr(cpu, DS_AREA, RAM_LINEAR);
}

/* Sets up a large buffer, unless there is one. */
void sample(struct cpu *cpu, unsigned int bit, u64 select, u64 period)
{
	if (!rdmsr(cpu, cpu->generation == CWF ? PEBS_BASE : DS_AREA))
		set_buffer(cpu, RAM_SIZE - BUFFER_OFFSET, RAM_SIZE - BUFFER_OFFSET);
	if (cpu->generation == CWF) {
		set_bits(cpu, ARCH_PEBS(bit), ARCH_ENABLE | (u32)-period);
	} else {
		*ds(cpu, DS_RESET(bit)) = MINUS(period);
		set_bits(cpu, PEBS_ENABLE, BIT(bit));
	}
	start(cpu, bit, select, MINUS(period));
}

/* On counter 1, with a period of 1: every second slow load gets a record. */
void sample_latency(struct cpu *cpu, u64 threshold)
{
	wrmsr(cpu, LATENCY_THRESHOLD, threshold);
	if (cpu->generation == SKL)
		set_bits(cpu, PEBS_ENABLE, BIT(32 + 1));
	select_groups(cpu, 1, GROUP_MEMORY);
	sample(cpu, 1, (cpu->generation == CWF ? 0x05d0 : LOAD_LATENCY) |
	       (cpu->generation == SKL ? 0 : ADAPTIVE), 1);
}

/* Takes PEBS_DATA_CFG's bits. Architectural PEBS gets all LBRs or none. */
void select_groups(struct cpu *cpu, unsigned int bit, u64 groups)
{
	if (cpu->generation == CWF)
		set_bits(cpu, ARCH_PEBS(bit),
			 (groups & GROUP_MEMORY ? ARCH_MEMORY : 0) |
			 (groups & GROUP_GPRS ? ARCH_GPRS : 0) |
			 (groups & GROUP_XMMS ? ARCH_XMMS : 0) |
			 (groups & GROUP_LBRS(1) ? ARCH_LBRS : 0));
	else if (cpu->generation != SKL)
		wrmsr(cpu, PEBS_DATA_CFG, groups);
}

u64 basic_size(const struct cpu *cpu)
{
	return cpu->generation == SKL ? 200 : cpu->generation == CWF ? 64 : 32;
}

u64 threshold_bit(const struct cpu *cpu)
{
	return cpu->generation == CWF ? ARCH_PEBS_THRESHOLD : DS_BUFFER;
}

static struct record parse(const struct cpu *cpu, u64 offset)
{
	const u64 *w = &cpu->ram[(BUFFER_OFFSET + offset) / sizeof(u64)];
	u64 size;

	switch (cpu->generation) {
	case SKL:
		return (struct record) { w, 200, w[0x90 / 8], w[0xb0 / 8], w[0xc0 / 8],
					 w[0x98 / 8], w[0xa0 / 8], w[0xa8 / 8] };
	case CWF:
		size = (u16)w[0];
		if (w[0] & ARCH_CONTINUED)
			size += (u16)w[size / sizeof(u64)];
		if (w[0] & ARCH_MEMORY)
			return (struct record) { w, size, w[3], w[2], w[4], w[8], w[13], w[14] };
		return (struct record) { w, size, w[3], w[2], w[4] };
	default:
		if (w[0] & GROUP_MEMORY)
			return (struct record) { w, w[0] >> 48, w[2], w[1], w[3],
						 w[4], w[5], w[6] };
		return (struct record) { w, w[0] >> 48, w[2], w[1], w[3] };
	}
}

u64 records(struct cpu *cpu)
{
	u64 end = cpu->generation == CWF ? rdmsr(cpu, PEBS_INDEX) & BITS(26, 4) :
					   *ds(cpu, DS_INDEX) - BUFFER;
	u64 count = 0, offset = 0;

	for (; offset < end; count++) {
		EXPECT(parse(cpu, offset).size);
		offset += parse(cpu, offset).size;
	}
	EXPECT_EQ(offset, end);
	return count;
}

struct record record(struct cpu *cpu, u64 number)
{
	u64 offset = 0;

	EXPECT(number < records(cpu));
	while (number--)
		offset += parse(cpu, offset).size;
	return parse(cpu, offset);
}

/* Every type of branch, in both rings. */
void start_lbrs(struct cpu *cpu)
{
	if (cpu->generation & (SPR | CWF))
		wrmsr(cpu, ARCH_LBR_CTL, BITS(22, 16) | BITS(2, 0));
	else
		set_bits(cpu, DEBUGCTL, LBR_ON);
}
