/* SPDX-License-Identifier: GPL-2.0 */
/* What translated code calls. */
DEF_HELPER_2(pmu_expired, void, env, i32)
DEF_HELPER_FLAGS_3(pmu_access, TCG_CALL_NO_WG, void, env, tl, i32)
DEF_HELPER_FLAGS_3(pmu_load, TCG_CALL_NO_WG, void, env, tl, i32)
DEF_HELPER_FLAGS_3(pmu_store, TCG_CALL_NO_WG, void, env, tl, i32)
DEF_HELPER_FLAGS_3(pmu_update, TCG_CALL_NO_WG, void, env, tl, i32)
DEF_HELPER_FLAGS_3(pmu_branch, TCG_CALL_NO_RWG, void, env, tl, i32)
DEF_HELPER_FLAGS_2(pmu_profile, TCG_CALL_NO_RWG, void, tl, i32)
DEF_HELPER_3(xsaves, void, env, tl, i64)
DEF_HELPER_3(xrstors, void, env, tl, i64)

/* The fields of the last argument. */
#define PMU_ARG_TYPE		0, 8
#define PMU_ARG_MMU_INDEX	8, 8
#define PMU_ARG_ORDINAL		16, 8
#define PMU_ARG_WILL_STORE	24, 1
#define PMU_ARG_LENGTH		8, 8
