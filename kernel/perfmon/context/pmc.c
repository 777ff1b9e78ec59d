// SPDX-License-Identifier: GPL-2.0
/*
 * Writing control registers. A vector edits drafts of the configs that it
 * names. Only when all are checked and bound do they replace the real ones.
 */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "access.h"
#include "instance/switch.h"
#include "sets.h"

/* The sets that have a draft, each once */
struct drafts {
	struct perfmon_live_set *first;
	bool kernel;		/* some element watches it */
	bool show_kernel;
};

#define for_each_draft(live, drafts) for (live = (drafts)->first; live; live = live->next_draft)

static int check_value(struct perfmon_context *ctx, const struct perfmon_pmc_desc *desc, u64 value,
		       struct perfmon_error *err)
{
	u64 bad = value & desc->refused;

	if (!ctx->rules->ignores_reserved_bits)
		bad |= value & ~(desc->writable | desc->initial | desc->system_wide);
	return bad ? perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE, bad) : 0;
}

static struct perfmon_config *draft_of(struct perfmon_context *ctx, struct perfmon_live_set *live,
				       struct drafts *drafts)
{
	struct perfmon_set *set = live->set;

	if (set->draft)
		return set->draft;
	set->draft = kmemdup(set->config, perfmon_config_size(ctx->model), GFP_KERNEL_ACCOUNT);
	if (set->draft) {
		live->next_draft = drafts->first;
		drafts->first = live;
	}
	return set->draft;
}

static int draft_pmc(struct perfmon_context *ctx, enum perfmon_bank_id bank,
		     const struct perfmon_pmc *pmc, struct drafts *drafts,
		     struct perfmon_error *err)
{
	struct perfmon_live_set *live = perfmon_live_find(&ctx->instance, pmc->set);
	const struct perfmon_model *model = ctx->model;
	const struct perfmon_pmc_desc *desc;
	struct perfmon_config *draft;
	unsigned int num;
	u64 value;
	int ret;

	if (!perfmon_has_reg(model->banks[bank].present, pmc->num))
		return perfmon_refuse(err, bank == PERFMON_BANK_PMC ? PERFMON_E_NO_PMC :
								      PERFMON_E_NO_DEBUG_REG,
				      PERFMON_F_NUM, pmc->num);
	if (!live)
		return perfmon_no_set(err, pmc->set);
	num = array_index_nospec(model->banks[bank].base + pmc->num, model->nr_pmcs);
	desc = &model->pmcs[num];
	ret = perfmon_check_flags(pmc->flags, 0, err) ?: check_value(ctx, desc, pmc->value, err);
	if (ret)
		return ret;
	draft = draft_of(ctx, live, drafts);
	if (!draft)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);

	value = (pmc->value & desc->writable) | (desc->initial & ~desc->writable);
	value = perfmon_pmc_forced(desc, value, ctx->flags & PERFMON_CTX_SYSTEM_WIDE);
	draft->pmcs[num] = value;
	draft->written |= BIT_ULL(num);
	draft->rewritten |= desc->pmds;
	draft->dropped &= ~desc->pmds;
	draft->kernel_pmcs &= ~BIT_ULL(num);
	if (model->counts_others && model->counts_others(num, value)) {
		ret = perfmon_may_watch_cpu(err);
		if (ret)
			return ret;
	}
	if (model->counts_kernel(num, value)) {
		ret = drafts->kernel ? 0 : perfmon_may_watch_kernel(err);
		if (ret)
			return ret;
		drafts->kernel = true;
		draft->kernel_pmcs |= BIT_ULL(num);
	}
	return model->check_pmc ? model->check_pmc(ctx->rules, draft, num, err) : 0;
}

/* The PMDs that the written PMCs make readable */
static u64 pmds_of(const struct perfmon_model *model, const struct perfmon_config *config)
{
	unsigned int num;
	u64 pmds = 0;

	perfmon_for_each_reg(num, config->written)
		pmds |= model->pmcs[num].pmds;
	return pmds & (config->counters | ~model->counter_pmds);
}

static int commit_drafts(struct perfmon_instance *inst, void *arg)
{
	struct drafts *drafts = arg;
	struct perfmon_live_set *live;

	for_each_draft(live, drafts) {
		struct perfmon_set *set = live->set;

		set->used |= pmds_of(inst->model, set->draft);
		swap(set->config, set->draft);
		if (inst->bound)
			swap(live->binding, live->draft);
	}
	if (drafts->kernel)
		inst->show_kernel = drafts->show_kernel;
	return 0;
}

/* The engine names a counter; find the last element that set it up. */
static void blame_element(const struct perfmon_model *model, enum perfmon_bank_id bank,
			  struct perfmon_request *req)
{
	const struct perfmon_pmc *pmcs = req->args;
	struct perfmon_error *err = &req->err;
	unsigned int i = req->count;

	while (i--) {
		unsigned int num = model->banks[bank].base + pmcs[i].num;
		u64 pmds = model->pmcs[array_index_nospec(num, model->nr_pmcs)].pmds;

		if (pmcs[i].set == err->set &&
		    (err->reg == PERFMON_NO_REG || perfmon_has_reg(pmds, err->reg))) {
			perfmon_blame(err, i, pmcs[i].num, pmcs[i].set);
			return;
		}
	}
}

static int write_bank(struct perfmon_context *ctx, struct perfmon_request *req,
		      enum perfmon_bank_id bank)
{
	struct perfmon_instance *inst = &ctx->instance;
	const struct perfmon_pmc *pmc = req->args;
	struct perfmon_live_set *live;
	struct drafts drafts = {};
	unsigned int i;
	int ret = perfmon_context_may_write(ctx, &req->err);

	lockdep_assert_held(&ctx->mutex);

	for (i = 0; i < req->count && !ret; i++, pmc++) {
		ret = draft_pmc(ctx, bank, pmc, &drafts, &req->err);
		if (ret)
			perfmon_blame(&req->err, i, pmc->num, pmc->set);
	}

	for (live = drafts.first; live && !ret; live = live->next_draft) {
		struct perfmon_config *draft = live->set->draft;

		draft->counters = perfmon_model_counters(ctx->model, draft) & ~draft->dropped;
		if (inst->bound)
			ret = perfmon_live_bind(inst, live, draft, &live->draft, false, &req->err);
		if (ret)
			blame_element(ctx->model, bank, req);
	}

	if (!ret && !(req->flags & PERFMON_CALL_DRY_RUN)) {
		live = READ_ONCE(inst->live);
		drafts.show_kernel = drafts.kernel && perfmon_may_see_kernel();
		if (inst->bound)
			perfmon_change_binding(inst, live->set->draft ? &live->draft : &live->binding,
					       commit_drafts, &drafts);
		else
			commit_drafts(inst, &drafts);
	}

	/* By now these are either the refused configs or the replaced ones. */
	for_each_draft(live, &drafts) {
		if (inst->bound)
			perfmon_live_unbind(inst, &live->draft);
		kfree(live->set->draft);
		live->set->draft = NULL;
	}
	return ret;
}

int perfmon_write_pmcs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return write_bank(ctx, req, PERFMON_BANK_PMC);
}

int perfmon_write_ibrs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return write_bank(ctx, req, PERFMON_BANK_IBR);
}

int perfmon_write_dbrs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return write_bank(ctx, req, PERFMON_BANK_DBR);
}
