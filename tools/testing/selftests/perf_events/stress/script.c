// SPDX-License-Identifier: GPL-2.0
/* Scripts: made from a seed, printed, and read back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stress.h"

static const char * const fill_names[NR_FILLS] = { "none", "one", "half", "brim", "over" };

/* In the order of the EV_* bits. */
static const char * const flag_names[] = {
	"stores", "branches", "inherit", "cpu", "cgroup", "second_cpu", "pinned", "disabled",
	"freq", "wakeup", "ppp", "sigtrap", "user_regs", "intr_regs", "mem", "phys", "read",
	"page_size", "lbr_any", "lbr_call", "lbr_cond", "small_ring", "backward", "redirect",
	"cgroup_id", "raw_clock",
};

static_assert(1 << (ARRAY_SIZE(flag_names) - 1) == EV_RAW_CLOCK, "a flag has no name");

static __u64 state;

/* Not from libc, so that a seed means the same everywhere. */
static unsigned int below(unsigned int limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (((state ^ state >> 29) * 0x9e3779b97f4a7c15ULL) >> 32) % limit;
}

#define ONE_OF(...) ({					\
	const unsigned int choices[] = { __VA_ARGS__ };	\
	choices[below(ARRAY_SIZE(choices))];		\
})

static unsigned int one_in(unsigned int n, unsigned int flag)
{
	return below(n) ? 0 : flag;
}

/* Drop each flag that the kernel would refuse beside another, or that would mean nothing. */
static unsigned int reconcile(unsigned int flags)
{
	static const unsigned int rules[][2] = {
		{ EV_STORES,			EV_BRANCHES },
		{ EV_CPU,			EV_CGROUP | EV_INHERIT },
		{ EV_CGROUP,			EV_INHERIT },
		{ EV_LBR_ANY,			EV_LBR_CALL | EV_LBR_COND },
		{ EV_LBR_CALL,			EV_LBR_COND },
		{ EV_USER_REGS,			EV_INTR_REGS },
		{ EV_ONE_CPU | EV_FREQ,		EV_SIGTRAP },
		{ EV_INHERIT,			EV_READ },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (flags & rules[i][0])
			flags &= ~rules[i][1];
	}
	return flags;
}

static unsigned int random_flags(bool freq, bool wide)
{
	unsigned int flags = ONE_OF(0, 0, EV_STORES, EV_BRANCHES);
	/* What is rare here stops batching, for the other events too. */
	unsigned int rare = freq ? 24 : 8;

	flags |= freq ? EV_FREQ : 0;
	flags |= ONE_OF(0, 0, EV_INHERIT);
	flags |= one_in(wide ? 2 : 8, EV_CPU);
	flags |= one_in(8, EV_CGROUP);
	flags |= one_in(5, EV_SECOND_CPU);
	flags |= one_in(6, EV_PINNED);
	flags |= one_in(8, EV_DISABLED);
	flags |= one_in(rare + 2, EV_WAKEUP);
	flags |= one_in(6, EV_PPP);
	flags |= one_in(6, EV_SIGTRAP);
	flags |= ONE_OF(0, EV_USER_REGS, EV_INTR_REGS, EV_INTR_REGS);
	flags |= one_in(2, EV_MEM);
	flags |= one_in(4, EV_PHYS);
	flags |= one_in(rare + 2, EV_READ);
	flags |= one_in(4, EV_PAGE_SIZE);
	flags |= one_in(6, ONE_OF(EV_LBR_ANY, EV_LBR_CALL, EV_LBR_COND));
	flags |= one_in(8, EV_SMALL_RING);
	flags |= one_in(6, EV_BACKWARD);
	flags |= one_in(3, EV_REDIRECT);
	flags |= one_in(3, EV_CGROUP_ID);
	flags |= one_in(4, EV_RAW_CLOCK);
	return reconcile(flags);
}

static unsigned int random_period(unsigned int flags)
{
	if (flags & EV_FREQ)
		return ONE_OF(300, 4000, 4000, 10000, 25000, 25000, 50000);
	return ONE_OF(401, 701, 701, 1009, 1500, 4000, 30011, 300007);
}

bool op_suits(const struct op_type *type, unsigned int flags)
{
	return (flags & type->with) == type->with && !(flags & type->without);
}

static unsigned int type_named(const char *name)
{
	unsigned int type = 0;

	while (type < NR_OP_TYPES && strcmp(op_types[type].name, name))
		type++;
	return type;
}

/*
 * Most events watch the CPU and the cgroup in which a script starts. Left to
 * chance, a long one would spend half of its time elsewhere.
 */
static unsigned int random_type(const unsigned int *drawn)
{
	unsigned int move = type_named(below(2) ? "migrate" : "cgroup");

	return drawn[move] % 2 && !below(3) ? move : below(NR_OP_TYPES);
}

/* The machine has no say here: an operation that it lacks is dropped later. */
void script_generate(struct script *script, __u64 seed, unsigned int length)
{
	unsigned int flags[NR_SLOTS] = {}, drawn[NR_OP_TYPES] = {}, freq_thirds, nr_slots;
	bool used[NR_SLOTS] = {}, wide;

	state = seed;
	/* Some scripts have only one kind of event, as a mix tends to end all batching. */
	freq_thirds = ONE_OF(0, 0, 1, 2, 3, 3);
	wide = below(2);
	nr_slots = ONE_OF(1, 2, 2, NR_SLOTS);

	for (script->nr = 0; script->nr < length;) {
		struct op op = {};
		const struct op_type *type;

		op.slot = below(nr_slots);
		op.fill = ONE_OF(FILL_NONE, FILL_ONE, FILL_ONE, FILL_HALF, FILL_HALF, FILL_HALF,
				 FILL_BRIM, FILL_OVER);
		op.type = used[op.slot] ? random_type(drawn) : 0;
		type = &op_types[op.type];

		if (type->slot == OPENS) {
			if (used[op.slot])
				continue;
			flags[op.slot] = random_flags(below(3) < freq_thirds, wide);
			op.flags = flags[op.slot];
			used[op.slot] = true;
		} else if (!op_suits(type, flags[op.slot]) || (!type->often && below(2))) {
			continue;
		} else if (type->slot == CLOSES) {
			used[op.slot] = false;
		} else if (type->slot == CLOSES_ALL) {
			memset(used, 0, sizeof(used));
		}
		op.arg = type->arg == ARG_PERIOD ? random_period(flags[op.slot]) :
						   below(type->arg ?: 1);
		drawn[op.type]++;
		script->ops[script->nr++] = op;
	}
}

void script_print(const char *title, const struct script *script)
{
	printf("# %s:", title);
	for (const struct op *op = script->ops; op < script->ops + script->nr; op++) {
		printf(" %s:%s:%u:%u", op_types[op->type].name, fill_names[op->fill],
		       op->slot, op->arg);
		for (size_t i = 0; i < ARRAY_SIZE(flag_names); i++) {
			if (op->flags & 1 << i)
				printf("+%s", flag_names[i]);
		}
	}
	printf("\n");
}

static size_t find_name(const char * const *names, size_t nr, const char *name)
{
	size_t i = 0;

	while (i < nr && strcmp(names[i], name))
		i++;
	return i;
}

/* Append an operation, given as script_print() prints it. Returns false if it is none. */
bool script_add(struct script *script, const char *text)
{
	struct op op = {};
	char name[16], fill[8];
	int length;

	if (sscanf(text, "%15[a-z_]:%7[a-z]:%1u:%8u%n",
		   name, fill, &op.slot, &op.arg, &length) != 4)
		return false;

	op.type = type_named(name);
	op.fill = find_name(fill_names, NR_FILLS, fill);
	if (op.type == NR_OP_TYPES || op.fill == NR_FILLS || op.slot >= NR_SLOTS)
		return false;
	if (op_types[op.type].arg == ARG_PERIOD ? !op.arg : op.arg >= (op_types[op.type].arg ?: 1))
		return false;

	for (text += length; *text; text += length) {
		size_t bit;

		if (sscanf(text, "+%15[a-z_]%n", name, &length) != 1)
			return false;
		bit = find_name(flag_names, ARRAY_SIZE(flag_names), name);
		if (bit == ARRAY_SIZE(flag_names))
			return false;
		op.flags |= 1 << bit;
	}
	if (op.flags != reconcile(op.flags))
		return false;

	script->ops[script->nr++] = op;
	return true;
}
