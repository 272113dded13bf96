// SPDX-License-Identifier: GPL-2.0
/* Branches, through a gshare predictor, a target buffer and a return stack. */
#include "model.h"

#define WEAKLY_TAKEN	2
#define STRONGLY_TAKEN	3

static bool predict_direction(struct predictor *predictor, u64 from, bool taken)
{
	u8 *state = &predictor->taken[(from ^ predictor->history) % PREDICTOR_ENTRIES];
	bool right = (*state >= WEAKLY_TAKEN) == taken;

	*state += taken ? *state < STRONGLY_TAKEN : -(*state > 0);
	predictor->history = predictor->history << 1 | taken;
	return right;
}

static bool predict_target(struct predictor *predictor, const struct pmu_transfer *branch)
{
	u32 *target = &predictor->target[branch->from % PREDICTOR_ENTRIES];
	bool right = *target == (u32)branch->to;

	*target = branch->to;
	return right;
}

static bool predict(struct predictor *predictor, const struct pmu_transfer *branch)
{
	if (branch->type == PMU_CALL || branch->type == PMU_INDIRECT_CALL)
		predictor->returns[++predictor->return_top % RETURN_STACK_ENTRIES] =
			branch->fall_through;

	switch (branch->type) {
	case PMU_NOT_TAKEN:
	case PMU_CONDITIONAL:
		return predict_direction(predictor, branch->from, branch->type == PMU_CONDITIONAL);
	case PMU_INDIRECT_JUMP:
	case PMU_INDIRECT_CALL:
		return predict_target(predictor, branch);
	case PMU_RETURN:
		return predictor->returns[predictor->return_top-- % RETURN_STACK_ENTRIES] ==
		       branch->to;
	default:
		return true;
	}
}

__attribute__((flatten)) bool pmu_branch(struct pmu *pmu, const struct pmu_transfer *branch)
{
	/* Interrupts reach only the LBRs, so that counts do not depend on them. */
	static const u32 type_traits[PMU_DEBUG_EXCEPTION + 1] = {
		[PMU_NOT_TAKEN]		= NOT_TAKEN,
		[PMU_CONDITIONAL]	= TAKEN_CONDITIONAL,
		[PMU_JUMP]		= JUMP,
		[PMU_INDIRECT_JUMP]	= INDIRECT_JUMP,
		[PMU_CALL]		= CALL,
		[PMU_INDIRECT_CALL]	= INDIRECT_CALL,
		[PMU_RETURN]		= RETURN,
		[PMU_FAR]		= FAR_BRANCH,
	};
	u32 traits = type_traits[branch->type];

	if (!predict(&pmu->predictor, branch))
		traits |= MISPREDICTED;
	else if (traits & ~NOT_TAKEN)
		traits |= PREDICTED_TAKEN;

	if (branch->type != PMU_NOT_TAKEN && lbr_record(pmu, branch, traits & MISPREDICTED) &&
	    traits)
		traits |= LBR_INSERT;
	if (pmu->global_ctrl & GLOBAL_METRICS)
		topdown_branch(pmu, traits);
	return traits & pmu->counted_traits && counters_observe(pmu, traits, NULL);
}
