/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERF_EVENTS_STRESS_LOOP_CODE_H
#define PERF_EVENTS_STRESS_LOOP_CODE_H

/* An iteration accesses the word at eight times its number, within a page. */
#define DATA_MASK	0xff8

#ifndef __ASSEMBLER__
extern const char at_begin[], at_load[], at_store[], at_call[], at_back[], at_jnz[], at_exit[];
extern const char at_callee[], at_ret[], at_end[];
#endif

#endif
