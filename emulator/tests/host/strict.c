// SPDX-License-Identifier: GPL-2.0
/* Strict mode reports each doubtful action once, under the right heading, and nothing else. */
#include <stdio.h>
#include <string.h>

#include "host.h"

#define PLAIN		2
#define CYCLES_PS	(PREC_DIST | INV | CMASK(16))

static void be_strict(struct cpu *cpu)
{
	restart(cpu, (struct pmu_options) { .strict = true });
}

/* Also starts afresh. */
static bool found_only(struct cpu *cpu, const char *heading, const char *words)
{
	const char *text = cpu->findings;
	bool found = !strncmp(text, heading, strlen(heading)) && strstr(text, words) &&
		     strchr(text, '\n') == strrchr(text, '\n');

	if (!found)
		printf("# findings: %s\n", text);
	be_strict(cpu);
	return found;
}

#define EXPECT_MAINLINE(words)	EXPECT(found_only(cpu, "mainline: ", words))
#define EXPECT_NEW(words)	EXPECT(found_only(cpu, "new: ", words))
#define EXPECT_NOTHING()	EXPECT_EQ(strlen(cpu->findings), 0)

static void sample_strictly(struct cpu *cpu, unsigned int bit, u64 select, u64 period)
{
	be_strict(cpu);
	sample(cpu, bit, select, period);
	load_often(cpu, 2 * period + 2);
}

TEST(nothing_is_reported_unless_asked_for, ALL)
{
	sample(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, FULL_PMC(PLAIN), 0);
	EXPECT_NOTHING();
}

TEST(a_handler_that_follows_the_manual_is_clean, DS_PEBS)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	wrmsr(cpu, PEBS_ENABLE, 0);
	wrmsr(cpu, EVENTSEL(PLAIN), 0);
	set_buffer(cpu, 1000, 2000);
	sample(cpu, PLAIN, LOADS, 20);
	load_often(cpu, 42);
	EXPECT_EQ(records(cpu), 2);
	EXPECT_NOTHING();
}

TEST(writing_a_counter, ALL)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, FULL_PMC(PLAIN), 0);
	wrmsr(cpu, FULL_PMC(PLAIN), 0);
	EXPECT_NEW("written while it counted");

	sample(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	wrmsr(cpu, FULL_PMC(PLAIN), 0);
	EXPECT_MAINLINE("written with its enable bit set");
}

TEST(changing_a_counting_event, ALL)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, EVENTSEL(PLAIN), rdmsr(cpu, EVENTSEL(PLAIN)));
	EXPECT_NOTHING();
	wrmsr(cpu, EVENTSEL(PLAIN), STORES | USR | EN);
	EXPECT_NEW("event select was changed");
}

TEST(switching_pebs_on_a_counting_event, ALL)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, cpu->generation == CWF ? ARCH_PEBS(PLAIN) : PEBS_ENABLE, 0);
	EXPECT_NEW("switched on or off");
}

TEST(changing_buffer_or_format_while_counting, ALL)
{
	static const u32 msrs[] = {
		[SKL] = DS_AREA, [ICX] = PEBS_DATA_CFG, [SPR] = PEBS_DATA_CFG, [CWF] = PEBS_BASE,
	};

	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, msrs[cpu->generation], 8);
	EXPECT_NEW("buffer or record format was changed");
}

static void rewind_and_go_on(struct cpu *cpu)
{
	if (cpu->generation == CWF)
		wrmsr(cpu, PEBS_INDEX, 0);
	else
		*ds(cpu, DS_INDEX) = BUFFER;
	wrmsr(cpu, GLOBAL_CTRL, BIT(PLAIN));
	load_often(cpu, 11);
}

TEST(moving_the_index_while_counting, ALL)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	rewind_and_go_on(cpu);
	EXPECT_NEW("index was moved while");
}

TEST(moving_the_index_with_only_global_ctrl_cleared, DS_PEBS)
{
	sample_strictly(cpu, PLAIN, LOADS, 10);
	wrmsr(cpu, GLOBAL_CTRL, 0);
	rewind_and_go_on(cpu);
	EXPECT_MAINLINE("index was moved with GLOBAL_CTRL cleared");
}

TEST(changing_reset_value_or_threshold_with_pebs_enabled, DS_PEBS)
{
	static const unsigned int fields[] = { DS_RESET(PLAIN), DS_THRESHOLD };

	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		sample_strictly(cpu, PLAIN, LOADS, 10);
		--*ds(cpu, fields[i]);
		load_often(cpu, 11);
		EXPECT_NEW("in the DS area was changed");
	}
}

TEST(an_unmapped_buffer, ALL)
{
	be_strict(cpu);
	wrmsr(cpu, cpu->generation == CWF ? PEBS_BASE : DS_AREA, 0x1000);
	sample(cpu, PLAIN, LOADS, 10);
	load_often(cpu, 11);
	EXPECT_EQ(cost(cpu, PMU_COST_PEBS_RECORDS), 0);
	EXPECT_NEW("not mapped");
}

TEST(a_short_pdist_period, SPR | CWF)
{
	sample_strictly(cpu, 0, LOADS, 256);
	EXPECT_NOTHING();
	sample_strictly(cpu, 0, LOADS, 255);
	EXPECT_MAINLINE("below 256");
}

TEST(a_short_period_for_precise_cycles, SKL)
{
	sample_strictly(cpu, 0, CYCLES_PS, 1000);
	EXPECT_NOTHING();
	sample_strictly(cpu, 0, CYCLES_PS, 999);
	EXPECT_MAINLINE("SKL161");
}

TEST(unlisted_events, SKL)
{
	sample_strictly(cpu, 1, CYCLES_PS, 1000);
	EXPECT_MAINLINE("precise cycles use an encoding");
	sample_strictly(cpu, 0, INST_RETIRED | INV | CMASK(16), 1000);
	EXPECT_MAINLINE("precise cycles use an encoding");
	sample_strictly(cpu, 0, CORE_CYCLES, 1000);
	EXPECT_MAINLINE("not listed as precise");
}

static void sample_stores_beside_loads(struct cpu *cpu, u64 threshold_records)
{
	be_strict(cpu);
	set_buffer(cpu, threshold_records * basic_size(cpu), 1000);
	sample(cpu, 0, STORE_SAMPLE, 256);
	sample(cpu, PLAIN, LOADS, 256);
	for (int i = 0; i < 256; i++)
		touch(cpu, PMU_STORE, DATA);
}

TEST(store_sampling_with_a_low_threshold, SPR)
{
	sample_stores_beside_loads(cpu, 2);
	EXPECT_NOTHING();
	sample_stores_beside_loads(cpu, 1);
	EXPECT_MAINLINE("threshold of one record");
}

TEST(load_latency_beside_another_event, DS_PEBS)
{
	be_strict(cpu);
	sample_latency(cpu, 3);
	load_often(cpu, 10);
	EXPECT_NOTHING();
	sample(cpu, PLAIN, STORES, 10);
	EXPECT_MAINLINE("load latency runs beside");
}

TEST(misconfigured_load_latency, DS_PEBS)
{
	be_strict(cpu);
	sample_latency(cpu, cpu->generation == SKL ? 2 : 0);
	EXPECT_NEW("too low a threshold");
	wrmsr(cpu, LATENCY_THRESHOLD, 3);
	sample(cpu, 1, LOAD_LATENCY | CMASK(1), 10);
	EXPECT_NEW("CMASK or INV set");
}

TEST(load_latency_without_its_enable_bit, SKL)
{
	be_strict(cpu);
	wrmsr(cpu, LATENCY_THRESHOLD, 3);
	sample(cpu, 1, LOAD_LATENCY, 10);
	load_often(cpu, 10);
	EXPECT_NEW("no enable bit");
}

TEST(an_undefined_call_stack_filter, SKL | ICX)
{
	static const u64 undefined[] = { 0x3c7, 0x3c0, 0x200 };

	be_strict(cpu);
	start_lbrs(cpu);
	for (u64 select = 0x3c4; select < 0x3c7; select++)
		wrmsr(cpu, LBR_SELECT, select);
	EXPECT_NOTHING();
	for (size_t i = 0; i < COUNT_OF(undefined); i++) {
		start_lbrs(cpu);
		wrmsr(cpu, LBR_SELECT, undefined[i]);
		EXPECT_NEW("call-stack mode");
	}
}
