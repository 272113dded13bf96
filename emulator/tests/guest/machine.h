/* SPDX-License-Identifier: GPL-2.0 */
/* Direct access to the guest's hardware. What cannot be opened ends the program. */
#ifndef TESTS_MACHINE_H
#define TESTS_MACHINE_H

#include "../../model/pmu.h"

#define LVT_NMI		0x400
#define LVT_MASKED	0x10000

void pin_to(int cpu);
/* Of CPU 0. They return false for #GP. */
bool writes(u32 msr, u64 value);
bool reads(u32 msr, u64 *value);
volatile u32 *lvtpc(void);
/* Runs two instructions a round, between these labels. */
void spin(u64 rounds);
extern const char spin_start[], spin_end[];

#endif
