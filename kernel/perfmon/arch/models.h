/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ARCH_MODELS_H
#define PERFMON_ARCH_MODELS_H

#include "base/model.h"

/* Of struct perfmon_model. Fixed once the module has started. */
extern struct list_head perfmon_models;

int perfmon_models_init(void);
void perfmon_models_exit(void);
const struct perfmon_model *perfmon_model_with_task_pmds(const struct perfmon_model *plain);
int perfmon_model_find(const char name[PERFMON_NAME_SIZE], const struct perfmon_model **model,
		       struct perfmon_error *err);

static inline const struct perfmon_model *perfmon_default_model(void)
{
	return list_first_entry(&perfmon_models, struct perfmon_model, node);
}

#endif
