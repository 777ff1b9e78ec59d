/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_CONTEXT_SETS_H
#define PERFMON_CONTEXT_SETS_H

#include "commands.h"

/* Under the mutex */
int perfmon_sets_init(struct perfmon_context *ctx, const struct perfmon_model *model,
		      struct perfmon_error *err);
void perfmon_sets_remove(struct perfmon_context *ctx, struct perfmon_set *set);
void perfmon_sets_destroy(struct perfmon_context *ctx);

static inline size_t perfmon_config_size(const struct perfmon_model *model)
{
	return sizeof(struct perfmon_config) + model->nr_pmcs * sizeof(u64);
}

#endif
