// SPDX-License-Identifier: GPL-2.0
/* The PMU's MSRs and its entry in the APIC, with the driver out of the way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "guest.h"

/* Linux counts IRQ_WORK_VECTOR as IWI, and does not mind if there is no work. */
#define HARMLESS_VECTOR	0xf6

TEST(bad_msr_accesses_raise_gp, ALL)
{
	u64 value;

	wrmsr(EVENTSEL(1), CORE_CYCLES);
	EXPECT(!writes(EVENTSEL(1), BIT(63)));
	EXPECT_EQ(rdmsr(EVENTSEL(1)), CORE_CYCLES);
	EXPECT(!writes(FULL_PMC(1), BIT(48)));
	EXPECT(!writes(GLOBAL_STATUS, 0));
	EXPECT(!writes(DS_AREA, BIT(62)));
	EXPECT_EQ(reads(PMC(4), &value), cpu->generation != SKL);
	EXPECT_EQ(reads(LBR_TOS, &value), !!(cpu->generation & (SKL | ICX)));
	EXPECT_EQ(reads(PEBS_ENABLE, &value), cpu->generation != CWF);
}

static u64 harmless_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[256] = "";

	EXPECT(file);
	while (!strstr(line, "IWI:"))
		EXPECT(fgets(line, sizeof(line), file));
	fclose(file);
	return strtoull(strchr(line, ':') + 1, NULL, 10);
}

static u64 interrupts_of_an_overflow(void)
{
	u64 before = harmless_interrupts();

	wrmsr(FULL_PMC(1), MINUS(1000));
	wrmsr(EVENTSEL(1), CORE_CYCLES | USR | INT | EN);
	spin(1000);
	wrmsr(EVENTSEL(1), 0);
	EXPECT(rdmsr(GLOBAL_STATUS) & BIT(1));
	wrmsr(STATUS_RESET, BIT(1) | LBR_FRZ);
	return harmless_interrupts() - before;
}

/* The driver's handler would unmask the entry, so the PMI goes to another vector. */
TEST(a_pmi_masks_lvtpc_until_software_unmasks_it, ALL)
{
	wrmsr(GLOBAL_CTRL, rdmsr(GLOBAL_CTRL) | BIT(1));
	for (int i = 0; i < 2; i++) {
		*lvtpc() = HARMLESS_VECTOR;
		EXPECT_EQ(interrupts_of_an_overflow(), 1);
		EXPECT_EQ(*lvtpc(), HARMLESS_VECTOR | LVT_MASKED);
		EXPECT_EQ(interrupts_of_an_overflow(), 0);
	}
	*lvtpc() = LVT_NMI;
}
