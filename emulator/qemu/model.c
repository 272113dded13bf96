// SPDX-License-Identifier: GPL-2.0
/* The model as one unit, so that the compiler can inline across its files. */
#define buffer_append pmu_buffer_append

#include "../model/branches.c"
#include "../model/buffer.c"
#include "../model/counters.c"
#include "../model/cpuid.c"
#include "../model/hits.c"
#include "../model/lbr.c"
#include "../model/memory.c"
#include "../model/msr.c"
#include "../model/pebs.c"
#include "../model/pmu.c"
#include "../model/profiles.c"
#include "../model/records.c"
#include "../model/strict.c"
#include "../model/topdown.c"
