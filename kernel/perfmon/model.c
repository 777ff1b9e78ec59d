// SPDX-License-Identifier: GPL-2.0
/*
 * The models that this machine offers, and what users may ask about them.
 */
#include <linux/nospec.h>
#include <linux/string.h>

#include "engine/direct.h"

/* Fixed once the module has started */
LIST_HEAD(perfmon_models);

void perfmon_model_register(struct perfmon_model *model)
{
	unsigned int num;

	if (model->engine == &perfmon_direct_engine && !perfmon_direct_enabled)
		return;

	for (num = 0; num < (model->debug_base ?: model->nr_pmcs); num++)
		if (model->pmcs[num].name)
			model->all_pmcs |= BIT_ULL(num);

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

int perfmon_model_features(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_model *model = ctx->model ?: perfmon_default_model();
	struct perfmon_features *features = req->args;
	int ret;

	ret = perfmon_check_reserved(features->reserved, &req->err) ?:
	      perfmon_model_find(features->model, &model, &req->err);
	if (ret)
		return ret;

	*features = (struct perfmon_features) {
		.abi_version = PERFMON_ABI_VERSION,
		.engine = model->engine->id,
		.counter_width = model->counter_width,
		.pmcs = model->all_pmcs,
		.pmds = model->all_pmds,
		.counters = model->counter_pmds,
		.max_vector = PERFMON_MAX_VECTOR,
		.max_sets = PERFMON_MAX_SETS,
		.max_buffer = PERFMON_MAX_BUFFER,
	};
	strscpy(features->model, model->name, sizeof(features->model));
	if (model->driver && model->driver->self_read)
		features->flags |= PERFMON_FEATURE_SELF_READ;
	if (model->debug_base)
		features->flags |= PERFMON_FEATURE_DEBUG_REGS;
	return 0;
}

static int describe_reg(const struct perfmon_model *model, struct perfmon_reg_info *info,
			struct perfmon_error *err)
{
	unsigned int num = info->num, kind = info->kind;
	const char *name;

	*info = (struct perfmon_reg_info) { .num = num, .kind = kind, .width = 64 };
	if (kind == PERFMON_REG_PMC) {
		const struct perfmon_pmc_desc *pmc;

		if (!perfmon_has_reg(model->all_pmcs, num))
			return perfmon_refuse(err, PERFMON_E_NO_PMC, PERFMON_F_NUM, num);
		pmc = &model->pmcs[array_index_nospec(num, model->nr_pmcs)];
		name = pmc->name;
		info->initial = pmc->initial;
		info->writable = pmc->writable;
		info->pmds = pmc->pmds;
	} else if (kind == PERFMON_REG_PMD) {
		if (!perfmon_has_reg(model->all_pmds, num))
			return perfmon_refuse(err, PERFMON_E_NO_PMD, PERFMON_F_NUM, num);
		name = model->pmds[array_index_nospec(num, model->nr_pmds)].name;
		info->writable = perfmon_has_reg(model->read_only_pmds, num) ? 0 : U64_MAX;
		if (perfmon_has_reg(model->counter_pmds, num))
			info->width = model->counter_width;
	} else {
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_KIND, kind);
	}
	strscpy(info->name, name, sizeof(info->name));
	return 0;
}

int perfmon_model_reg_info(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_reg_info *info = req->args;
	unsigned int i;
	int ret;

	for (i = 0; i < req->count; i++, info++) {
		ret = perfmon_check_reserved(info->reserved, &req->err) ?:
		      describe_reg(ctx->model, info, &req->err);
		if (ret) {
			perfmon_blame(&req->err, i, info->num, 0);
			return ret;
		}
	}
	return 0;
}
