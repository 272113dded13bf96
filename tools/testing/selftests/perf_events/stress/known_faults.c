// SPDX-License-Identifier: GPL-2.0
/*
 * The expected failures. Each holds only in the circumstance that brings the
 * fault about, so its invariants are still checked everywhere else. The patch
 * that fixes a fault removes its entry.
 */
#include "checks.h"

#define OF(invariant)	_BITUL(invariant)

const struct known_fault known_faults[] = {
	{}
};

static_assert(ARRAY_SIZE(known_faults) <= MAX_MARKS, "MAX_MARKS is too small");
