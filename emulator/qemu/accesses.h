/* SPDX-License-Identifier: GPL-2.0 */
/* For translate.c, ahead of its code: every guest access that it emits passes the PMU first. */
#include "../model/pmu.h"

struct DisasContext;

/* What the translator knows of the current instruction. */
struct pmu_insn {
	target_ulong	pc;
	enum pmu_branch	branch;
	bool		repeats;
	bool		falls_through;
	bool		will_store;
	bool		locked;
	/* A wide access is emitted in parts, and counts once. */
	unsigned int	loads_left;
	unsigned int	stores_left;
	unsigned int	accesses;
};

static void gen_pmu_load(struct DisasContext *s, TCGv address);
static void gen_pmu_store(struct DisasContext *s, TCGv address);
static void gen_pmu_update(struct DisasContext *s, TCGv address);
static void gen_pmu_exit(struct DisasContext *s);

#define WATCHED(hook, op, value, address, ...) \
	(gen_pmu_##hook(s, address), tcg_gen_##op(value, address, __VA_ARGS__))

#define tcg_gen_qemu_ld_i32(...)		WATCHED(load, qemu_ld_i32, __VA_ARGS__)
#define tcg_gen_qemu_ld_i64(...)		WATCHED(load, qemu_ld_i64, __VA_ARGS__)
#define tcg_gen_qemu_ld_i128(...)		WATCHED(load, qemu_ld_i128, __VA_ARGS__)
#define tcg_gen_qemu_st_i32(...)		WATCHED(store, qemu_st_i32, __VA_ARGS__)
#define tcg_gen_qemu_st_i64(...)		WATCHED(store, qemu_st_i64, __VA_ARGS__)
#define tcg_gen_qemu_st_i128(...)		WATCHED(store, qemu_st_i128, __VA_ARGS__)
#define tcg_gen_atomic_xchg_i64(...)		WATCHED(update, atomic_xchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i64(...)		WATCHED(update, atomic_cmpxchg_i64, __VA_ARGS__)
#define tcg_gen_atomic_cmpxchg_i128(...)	WATCHED(update, atomic_cmpxchg_i128, __VA_ARGS__)
#define tcg_gen_nonatomic_cmpxchg_i64(...)	WATCHED(update, nonatomic_cmpxchg_i64, __VA_ARGS__)
#define tcg_gen_nonatomic_cmpxchg_i128(...)	WATCHED(update, nonatomic_cmpxchg_i128, __VA_ARGS__)
#define tcg_gen_atomic_fetch_add_i64(...)	WATCHED(update, atomic_fetch_add_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_and_i64(...)	WATCHED(update, atomic_fetch_and_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_or_i64(...)	WATCHED(update, atomic_fetch_or_i64, __VA_ARGS__)
#define tcg_gen_atomic_fetch_xor_i64(...)	WATCHED(update, atomic_fetch_xor_i64, __VA_ARGS__)
#define tcg_gen_atomic_add_fetch_i64(...)	WATCHED(update, atomic_add_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_and_fetch_i64(...)	WATCHED(update, atomic_and_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_or_fetch_i64(...)	WATCHED(update, atomic_or_fetch_i64, __VA_ARGS__)
#define tcg_gen_atomic_xor_fetch_i64(...)	WATCHED(update, atomic_xor_fetch_i64, __VA_ARGS__)
