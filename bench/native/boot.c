// SPDX-License-Identifier: GPL-2.0
/* Patches the code as a boot with mitigations=off would, and sets up Ice Lake's PMU. */
#include <linux/jump_label.h>
#include <linux/sched/clock.h>
#include <asm/alternative.h>
#include <asm/cpuid/api.h>
#include <asm/timer.h>

#include "../arch/x86/events/perf_event.h"
#include "native.h"
#include "private.h"

#define CYC2NS_SHIFT	31

static void take_leaf_7_feature(unsigned int feature, u32 bits)
{
	if (bits & BIT(feature % 32))
		set_cpu_cap(&boot_cpu_data, feature);
}

void __ref native_boot(void)
{
	u32 eax, ebx, ecx, edx;

	cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	set_cpu_cap(&boot_cpu_data, X86_FEATURE_ALWAYS);
	set_cpu_cap(&boot_cpu_data, X86_FEATURE_REP_GOOD);
	set_cpu_cap(&boot_cpu_data, X86_FEATURE_LFENCE_RDTSC);
	set_cpu_cap(&boot_cpu_data, X86_FEATURE_POPCNT);

	/* These two decide how memory is copied. */
	take_leaf_7_feature(X86_FEATURE_ERMS, ebx);
	take_leaf_7_feature(X86_FEATURE_FSRM, edx);

	apply_retpolines(__retpoline_sites, __retpoline_sites_end);
	apply_returns(__return_sites, __return_sites_end);
	apply_alternatives(__alt_instructions, __alt_instructions_end);

	jump_label_init();
	static_key_enable(&__use_tsc);
	static_key_enable(&__sched_clock_stable);
	cyc2ns.cyc2ns_mul = BIT(CYC2NS_SHIFT);
	cyc2ns.cyc2ns_shift = CYC2NS_SHIFT;

	x86_pmu.pebs_active = 1;
	x86_pmu.pebs_events_mask = BIT(0);
	x86_pmu.cntval_bits = 48;
	x86_pmu.intel_cap.pebs_format = 4;
	x86_pmu.intel_cap.lbr_format = LBR_FORMAT_INFO;
	x86_pmu.lbr_nr = MAX_LBR_ENTRIES;
	intel_pmu_lbr_init();
}
