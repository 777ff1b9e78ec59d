// SPDX-License-Identifier: GPL-2.0
/*
 * The models that this machine offers.
 */
#include <linux/string.h>

#include "arch.h"
#include "engine/direct.h"
#include "engine/perf.h"
#include "models.h"

LIST_HEAD(perfmon_models);

void perfmon_model_register(struct perfmon_model *model)
{
	unsigned int num, bank;

	if (model->engine->id == PERFMON_ENGINE_DIRECT && !perfmon_direct_enabled)
		return;

	for (num = 0; num < model->nr_pmcs; num++)
		if (model->pmcs[num].name)
			model->all_pmcs |= BIT_ULL(num);
	for (bank = 0; bank < PERFMON_NR_BANKS; bank++)
		model->all_pmcs &= ~(model->banks[bank].present << model->banks[bank].base);
	model->banks[PERFMON_BANK_PMC].present = model->all_pmcs;

	for (num = 0; num < model->nr_pmcs; num++)
		if (model->pmcs[num].initial || model->pmcs[num].system_wide)
			model->preset_pmcs |= BIT_ULL(num);

	for (num = 0; num < model->nr_pmds; num++) {
		const struct perfmon_pmd_desc *pmd = &model->pmds[num];

		if (pmd->name)
			model->all_pmds |= BIT_ULL(num);
		if (pmd->flags & PERFMON_PMD_IS_COUNTER)
			model->counter_pmds |= BIT_ULL(num);
		if (pmd->flags & PERFMON_PMD_IS_READ_ONLY)
			model->read_only_pmds |= BIT_ULL(num);
		if (pmd->flags & PERFMON_PMD_IS_ADDRESS)
			model->address_pmds |= BIT_ULL(num);
		if (pmd->flags & PERFMON_PMD_IS_FROM_TRAP)
			model->trap_pmds |= BIT_ULL(num);
	}
	list_add_tail(&model->node, &perfmon_models);
}

/* An empty name leaves *@model as it is. */
int perfmon_model_find(const char name[PERFMON_NAME_SIZE], const struct perfmon_model **model,
		       struct perfmon_error *err)
{
	const struct perfmon_model *each;

	if (!name[0])
		return 0;
	list_for_each_entry(each, &perfmon_models, node) {
		if (!strncasecmp(name, each->name, PERFMON_NAME_SIZE)) {
			*model = each;
			return 0;
		}
	}
	return perfmon_refuse(err, PERFMON_E_NO_MODEL, PERFMON_F_MODEL, 0);
}

/* The host's own models come first, so that one of them is the default. */
int __init perfmon_models_init(void)
{
	int ret = IS_ENABLED(CONFIG_PERF_EVENTS) ? perfmon_perf_init() : 0;

	ret = ret ?: perfmon_arch_init();
	if (ret)
		return ret;
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		perfmon_generic_register();
	if (!list_empty(&perfmon_models))
		return 0;

	pr_err("perfmon: nothing can count: no direct engine, and no perf_event\n");
	perfmon_arch_exit();
	return -ENODEV;
}

void perfmon_models_exit(void)
{
	perfmon_arch_exit();
}
