/* SPDX-License-Identifier: GPL-2.0 */
/* What no header of the kernel declares. */
#ifndef NATIVE_PRIVATE_H
#define NATIVE_PRIVATE_H

extern s32 __retpoline_sites[], __retpoline_sites_end[], __return_sites[], __return_sites_end[];

/* These are static, until bench/native/run makes them visible. */
extern struct static_key __use_tsc, __sched_clock_stable;
extern struct cyc2ns_data cyc2ns;
void perf_event__header_size(struct perf_event *event);
void perf_event__id_header_size(struct perf_event *event);
void intel_pmu_drain_pebs_icl(struct pt_regs *iregs, struct perf_sample_data *data);

#endif
