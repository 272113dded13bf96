/* SPDX-License-Identifier: GPL-2.0 */
/* Loops in assembly, whose events and addresses are known. Each needs @loops > 0. */
#ifndef PERF_EVENTS_LIB_WORKLOAD_H
#define PERF_EVENTS_LIB_WORKLOAD_H

#define NR_SPINS		16

/* Events in each turn of a spin loop. */
#define SPIN_INSTRUCTIONS	5
#define SPIN_BRANCHES		1
#define SPIN_LOADS		1
#define SPIN_STORES		1

/* A store goes this far behind the address that its turn has loaded. */
#define STORE_OFFSET		8

#define LINE_SIZE		64

#ifndef __ASSEMBLER__

#include <linux/types.h>
#include <stdbool.h>

/* The addresses of instructions; 0 where a workload has no such instruction. */
struct workload {
	union {
		void	(*run)(__u64 loops, void *data, __u64 arg);
		__u64	start;
	};
	__u64		end;
	__u64		load;
	__u64		store;
	__u64		branch;		// The one that closes the loop
	__u64		loop;		// Its target
};

/*
 * Copies of one position-independent loop, each at its own address. A turn
 * loads data[0] into AX and stores to data[1], both 64 bits. All the while SI
 * is @data, DX is @arg and DI counts the turns that are left. The final RET
 * adds an instruction, a branch and a load.
 */
extern const struct workload workload_spin[NR_SPINS];

/*
 * A turn loads from the stack at workload_hit_load, which hits the L1 cache.
 * It then loads from and stores to a line that no cache holds, in a new page.
 * Last it evicts the line at workload_flush, which a CPU may count as a store.
 * @arg is the size of @data, a power of two. CX is the offset of the line.
 */
extern const struct workload workload_misses;
extern const char workload_hit_load[], workload_flush[];

/*
 * A turn calls workload_leaf, which returns to workload_return after a branch
 * that cannot be predicted. Both keep a frame pointer; the leaf's is valid from
 * workload_leaf_body up to its RET, the last byte. Takes only @loops.
 */
extern const struct workload workload_calls;
extern const char workload_leaf[], workload_leaf_body[], workload_return[];

static inline bool workload_has(const struct workload *workload, __u64 ip)
{
	return ip >= workload->start && ip < workload->end;
}

#endif
#endif
