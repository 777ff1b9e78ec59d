// SPDX-License-Identifier: GPL-2.0
/*
 * The models that this machine offers.
 */
#include <linux/moduleparam.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "arch.h"
#include "engine/direct.h"
#include "engine/perf.h"
#include "models.h"

LIST_HEAD(perfmon_models);

static bool perf_enabled = true;
module_param_named(perf, perf_enabled, bool, 0444);
MODULE_PARM_DESC(perf, "Offer the perf engine, which counts through perf_event");

void perfmon_model_register(struct perfmon_model *model)
{
	unsigned int num, bank;

	if (!(model->engine->id == PERFMON_ENGINE_DIRECT ? perfmon_direct_enabled : perf_enabled))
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
		if (pmd->flags & PERFMON_PMD_IS_DATA)
			model->data_pmds |= BIT_ULL(num);
	}
	model->plain = model;
	list_add_tail(&model->node, &perfmon_models);
}

/*
 * A copy of @plain with the task PMDs added, for the caller to free. They are not
 * in every context, as they would make each set larger, and old programs see PMDs.
 */
const struct perfmon_model *perfmon_model_with_task_pmds(const struct perfmon_model *plain)
{
	static const char *const names[] = {
		"CLOCK", "SWITCHES", "MIGRATIONS", "FAULTS", "MINOR_FAULTS", "MAJOR_FAULTS",
	};
	unsigned int nr_pmds = max_t(unsigned int, plain->nr_pmds, fls64(PERFMON_TASK_PMDS)), num;
	struct {
		struct perfmon_model model;
		struct perfmon_pmd_desc pmds[];
	} *copy = kzalloc(struct_size(copy, pmds, nr_pmds), GFP_KERNEL_ACCOUNT);

	if (!copy)
		return NULL;
	memcpy(copy->pmds, plain->pmds, plain->nr_pmds * sizeof(*plain->pmds));
	perfmon_for_each_reg(num, PERFMON_TASK_PMDS) {
		copy->pmds[num].name = names[num - PERFMON_PMD_CLOCK];
		copy->pmds[num].flags = PERFMON_PMD_IS_COUNTER;
	}
	copy->model = *plain;
	copy->model.pmds = copy->pmds;
	copy->model.nr_pmds = nr_pmds;
	copy->model.task_pmds = PERFMON_TASK_PMDS;
	copy->model.all_pmds |= PERFMON_TASK_PMDS;
	copy->model.counter_pmds |= PERFMON_TASK_PMDS;
	return &copy->model;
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

	if (ret)
		return ret;
	ret = perfmon_arch_init();
	if (ret)
		goto exit_perf;
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		perfmon_generic_register();
	if (!list_empty(&perfmon_models))
		return 0;

	pr_err("perfmon: nothing can count: there is neither a direct engine nor a perf engine\n");
	perfmon_arch_exit();
	ret = -ENODEV;
exit_perf:
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		perfmon_perf_exit();
	return ret;
}

void perfmon_models_exit(void)
{
	perfmon_arch_exit();
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		perfmon_perf_exit();
}
