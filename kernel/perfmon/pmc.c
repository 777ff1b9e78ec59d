// SPDX-License-Identifier: GPL-2.0
/*
 * Writing control registers. A vector edits drafts of the configs that it
 * names. Only when all are checked and bound do they replace the real ones.
 */
#include <linux/nospec.h>
#include <linux/slab.h>

#include "access.h"
#include "hold.h"
#include "register.h"
#include "set.h"

/* Where a command's register numbers lie among the model's PMCs */
struct bank {
	unsigned int base;
	u64 present;
	enum perfmon_reason absent;
};

/* The sets that have a draft, each once */
struct drafts {
	struct perfmon_set *first;
	bool kernel;		/* some element watches it */
	bool show_kernel;
};

#define for_each_draft(set, drafts) for (set = (drafts)->first; set; set = set->next_draft)

static int check_value(struct perfmon_context *ctx, const struct perfmon_pmc_desc *desc, u64 value,
		       struct perfmon_error *err)
{
	u64 bad = value & desc->refused;

	if (!ctx->rules->ignores_reserved_bits)
		bad |= value & ~(desc->writable | desc->initial | desc->system_wide);
	return bad ? perfmon_refuse(err, PERFMON_E_PMC_BITS, PERFMON_F_VALUE, bad) : 0;
}

static int draft_pmc(struct perfmon_context *ctx, const struct bank *bank,
		     const struct perfmon_pmc *pmc, struct drafts *drafts,
		     struct perfmon_error *err)
{
	struct perfmon_set *set = perfmon_set_find(ctx, pmc->set);
	const struct perfmon_model *model = ctx->model;
	const struct perfmon_pmc_desc *desc;
	unsigned int num;
	u64 value;
	int ret;

	if (!perfmon_has_reg(bank->present, pmc->num))
		return perfmon_refuse(err, bank->absent, PERFMON_F_NUM, pmc->num);
	if (!set)
		return perfmon_no_set(err, pmc->set);
	num = array_index_nospec(bank->base + pmc->num, model->nr_pmcs);
	desc = &model->pmcs[num];
	ret = perfmon_check_flags(pmc->flags, 0, err) ?: check_value(ctx, desc, pmc->value, err);
	if (ret)
		return ret;

	if (!set->draft) {
		set->draft = perfmon_config_copy(model, set->config);
		if (!set->draft)
			return perfmon_fail(err, PERFMON_E_NO_MEMORY);
		set->next_draft = drafts->first;
		drafts->first = set;
	}

	value = (pmc->value & desc->writable) | (desc->initial & ~desc->writable);
	value = perfmon_pmc_forced(desc, value, perfmon_is_system_wide(ctx));
	set->draft->pmcs[num] = value;
	set->draft->written |= BIT_ULL(num);
	set->draft->rewritten |= desc->pmds;
	set->draft->dropped &= ~desc->pmds;
	set->draft->kernel_pmcs &= ~BIT_ULL(num);
	if (model->counts_kernel(num, value)) {
		ret = drafts->kernel ? 0 : perfmon_may_watch_kernel(err);
		if (ret)
			return ret;
		drafts->kernel = true;
		set->draft->kernel_pmcs |= BIT_ULL(num);
	}
	return model->check_pmc ? model->check_pmc(ctx, set->draft, num, err) : 0;
}

/* On failure, @err names the counter and @config is left unbound. */
int perfmon_config_bind(struct perfmon_context *ctx, const struct perfmon_set *set,
			struct perfmon_config *config, bool active, struct perfmon_error *err)
{
	unsigned int num;
	int ret;

	ret = ctx->engine->bind(ctx, config, active, err);
	if (ret) {
		err->set = set->id;
		return ret;
	}

	perfmon_for_each_reg(num, config->mute) {
		const struct perfmon_pmd_state *pmd = &set->pmds[num];

		if (perfmon_wants_overflow(set->notify >> num & 1, pmd->last_reset,
					   pmd->short_reset)) {
			ctx->engine->unbind(ctx, config);
			ret = perfmon_fail(err, PERFMON_E_NO_INTERRUPT);
			perfmon_blame(err, PERFMON_NO_INDEX, num, set->id);
			return ret;
		}
	}
	return 0;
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

static int commit_drafts(struct perfmon_context *ctx, void *arg)
{
	struct drafts *drafts = arg;
	struct perfmon_set *set;

	for_each_draft(set, drafts) {
		set->used |= pmds_of(ctx->model, set->draft);
		swap(set->config, set->draft);
	}
	if (drafts->kernel)
		ctx->show_kernel = drafts->show_kernel;
	return 0;
}

/* The engine names a counter; find the last element that set it up. */
static void blame_element(struct perfmon_context *ctx, struct perfmon_request *req,
			  const struct bank *bank)
{
	const struct perfmon_pmc *pmcs = req->args;
	struct perfmon_error *err = &req->err;
	unsigned int i = req->count;

	while (i--) {
		unsigned int num = array_index_nospec(bank->base + pmcs[i].num, ctx->model->nr_pmcs);
		u64 pmds = ctx->model->pmcs[num].pmds;

		if (pmcs[i].set == err->set &&
		    (err->reg == PERFMON_NO_REG || perfmon_has_reg(pmds, err->reg))) {
			perfmon_blame(err, i, pmcs[i].num, pmcs[i].set);
			return;
		}
	}
}

static int write_bank(struct perfmon_context *ctx, struct perfmon_request *req,
		      const struct bank *bank)
{
	const struct perfmon_pmc *pmc = req->args;
	struct drafts drafts = {};
	struct perfmon_set *set;
	unsigned int i;
	int ret = 0;

	lockdep_assert_held(&ctx->mutex);

	for (i = 0; i < req->count && !ret; i++, pmc++) {
		ret = draft_pmc(ctx, bank, pmc, &drafts, &req->err);
		if (ret)
			perfmon_blame(&req->err, i, pmc->num, pmc->set);
	}

	for (set = drafts.first; set && !ret; set = set->next_draft) {
		set->draft->counters = ctx->model->counters(ctx->model, set->draft) &
				       ~set->draft->dropped;
		if (ctx->reserved)
			ret = perfmon_config_bind(ctx, set, set->draft, false, &req->err);
		if (ret)
			blame_element(ctx, req, bank);
	}

	if (!ret && !(req->flags & PERFMON_CALL_DRY_RUN)) {
		set = READ_ONCE(ctx->set);
		drafts.show_kernel = drafts.kernel && perfmon_may_see_kernel();
		if (ctx->reserved)
			perfmon_change(ctx, set->draft ?: set->config, commit_drafts, &drafts);
		else
			commit_drafts(ctx, &drafts);
	}

	/* By now these are either the refused configs or the replaced ones. */
	for_each_draft(set, &drafts) {
		if (ctx->reserved)
			ctx->engine->unbind(ctx, set->draft);
		kfree(set->draft);
		set->draft = NULL;
	}
	return ret;
}

int perfmon_write_pmcs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct bank bank = { 0, ctx->model->all_pmcs, PERFMON_E_NO_PMC };

	return write_bank(ctx, req, &bank);
}

static int write_debug_regs(struct perfmon_context *ctx, struct perfmon_request *req,
			    unsigned int offset)
{
	unsigned int base = ctx->model->debug_base;
	struct bank bank = {
		.base = base + offset,
		.present = base ? GENMASK_ULL(PERFMON_DEBUG_REGS - 1, 0) : 0,
		.absent = PERFMON_E_NO_DEBUG_REG,
	};

	return write_bank(ctx, req, &bank);
}

int perfmon_write_ibrs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return write_debug_regs(ctx, req, 0);
}

int perfmon_write_dbrs(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return write_debug_regs(ctx, req, PERFMON_DEBUG_REGS);
}
