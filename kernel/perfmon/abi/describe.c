// SPDX-License-Identifier: GPL-2.0
/*
 * What users may ask about a model: FEATURES and REG_INFO.
 */
#include <linux/nospec.h>
#include <linux/string.h>

#include "arch/models.h"
#include "describe.h"

int perfmon_features(struct perfmon_context *ctx, struct perfmon_request *req)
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
		.flags = model->features,
		.counter_width = model->counter_width,
		.pmcs = model->all_pmcs,
		.pmds = model->all_pmds,
		.counters = model->counter_pmds,
		.max_vector = PERFMON_MAX_VECTOR,
		.max_sets = PERFMON_MAX_SETS,
		.max_buffer = PERFMON_MAX_BUFFER,
	};
	strscpy(features->model, model->name, sizeof(features->model));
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

int perfmon_reg_info(struct perfmon_context *ctx, struct perfmon_request *req)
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
