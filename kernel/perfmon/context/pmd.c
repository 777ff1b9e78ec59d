// SPDX-License-Identifier: GPL-2.0
/*
 * Writing data registers: their values, and what is to happen when they overflow.
 */
#include <linux/nospec.h>
#include <linux/random.h>

#include "commands.h"
#include "instance/hold.h"
#include "instance/switch.h"

#define ACTION_FLAGS	(PERFMON_PMD_NOTIFY | PERFMON_PMD_RANDOM | PERFMON_PMD_ADAPT)
#define PMD_FLAGS	(ACTION_FLAGS | PERFMON_PMD_KEEP_VALUES | PERFMON_PMD_KEEP_ACTIONS)

static int check_mask(u64 bad, enum perfmon_reason reason, enum perfmon_field field,
		      struct perfmon_error *err)
{
	return bad ? perfmon_refuse(err, reason, field, __ffs64(bad)) : 0;
}

static int check_frequency(const struct perfmon_pmd *pmd, struct perfmon_error *err)
{
	if (!pmd->frequency || pmd->frequency > PERFMON_MAX_FREQUENCY)
		return perfmon_refuse(err, PERFMON_E_FREQUENCY, PERFMON_F_FREQUENCY,
				      PERFMON_MAX_FREQUENCY);
	return perfmon_check_exclusive(pmd->flags, PERFMON_PMD_ADAPT | PERFMON_PMD_RANDOM, err);
}

static int check_actions(const struct perfmon_model *model, const struct perfmon_pmd *pmd,
			 struct perfmon_error *err)
{
	if (!perfmon_has_reg(model->counter_pmds, pmd->num)) {
		if (pmd->flags & ACTION_FLAGS)
			return perfmon_refuse(err, PERFMON_E_NOT_COUNTER, PERFMON_F_FLAGS,
					      pmd->flags);
		if (pmd->switch_count)
			return perfmon_refuse(err, PERFMON_E_NOT_COUNTER, PERFMON_F_SWITCH_COUNT,
					      pmd->switch_count);
	}
	return check_mask(pmd->smpl_pmds & ~model->all_pmds,
			  PERFMON_E_NO_PMD, PERFMON_F_SMPL_PMDS, err) ?:
	       check_mask(pmd->reset_pmds & ~model->all_pmds,
			  PERFMON_E_NO_PMD, PERFMON_F_RESET_PMDS, err) ?:
	       check_mask(pmd->reset_pmds & model->read_only_pmds,
			  PERFMON_E_READ_ONLY, PERFMON_F_RESET_PMDS, err);
}

static int take_draft(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_live_set *live = arg;

	swap(live->binding, live->draft);
	return 0;
}

/* A counter that has only counted so far may share its event. To overflow, it needs its own. */
static int enable_overflow(struct perfmon_instance *inst, struct perfmon_live_set *live,
			   const struct perfmon_pmd *pmd, struct perfmon_error *err)
{
	int ret;

	if (perfmon_has_reg(live->binding.common, pmd->num)) {
		live->binding.samplers |= BIT_ULL(pmd->num);
		ret = perfmon_live_bind(inst, live, live->set->config, &live->draft, false, err);
		if (ret)
			return ret;
		perfmon_change_binding(inst, &live->draft, take_draft, live);
		perfmon_live_unbind(inst, &live->draft);
	}
	if (perfmon_has_reg(live->binding.mute, pmd->num))
		return perfmon_refuse(err, PERFMON_E_NO_INTERRUPT, PERFMON_F_VALUE, pmd->value);
	return 0;
}

static int check_pmd(struct perfmon_context *ctx, const struct perfmon_pmd *pmd,
		     struct perfmon_error *err)
{
	struct perfmon_live_set *live = perfmon_live_find(&ctx->instance, pmd->set);
	bool actions = !(pmd->flags & PERFMON_PMD_KEEP_ACTIONS);
	bool values = !(pmd->flags & PERFMON_PMD_KEEP_VALUES);
	const struct perfmon_model *model = ctx->model;
	int ret;

	if (!perfmon_has_reg(model->all_pmds, pmd->num))
		return perfmon_refuse(err, PERFMON_E_NO_PMD, PERFMON_F_NUM, pmd->num);
	if (!live)
		return perfmon_no_set(err, pmd->set);
	ret = perfmon_check_zero(&pmd->reserved[1], 2 * sizeof(*pmd->reserved), err) ?:
	      perfmon_check_flags(pmd->flags, PMD_FLAGS, err);
	if (!ret && (pmd->flags & PERFMON_PMD_ADAPT))
		ret = check_frequency(pmd, err);
	else if (!ret && pmd->frequency)
		ret = perfmon_check_reserved(pmd->frequency, err);
	if (ret)
		return ret;

	if (values && perfmon_has_reg(model->read_only_pmds, pmd->num))
		return perfmon_refuse(err, PERFMON_E_READ_ONLY, PERFMON_F_NUM, pmd->num);
	if (ctx->instance.bound &&
	    perfmon_wants_overflow(actions && (pmd->flags & PERFMON_PMD_NOTIFY),
				   values ? pmd->value : 0, values ? pmd->short_reset : 0))
		ret = enable_overflow(&ctx->instance, live, pmd, err);
	return ret ?: actions ? check_actions(model, pmd, err) : 0;
}

static void store_values(struct perfmon_instance *inst, struct perfmon_live_set *live,
			 unsigned int num, const struct perfmon_pmd *pmd)
{
	struct perfmon_pmd_rules *rules = &live->set->pmds[num];
	struct perfmon_pmd_state *state = &live->pmds[num];

	rules->long_reset = pmd->long_reset;
	rules->short_reset = pmd->short_reset;
	rules->random_mask = pmd->random_mask;
	state->value = pmd->value;
	state->last_reset = pmd->value;
	state->random = pmd->random_seed;

	/* The new value replaces an overflow that is still to be handled. */
	live->wrapped &= ~BIT_ULL(num);
	if (live != inst->live)
		return;
	inst->wrapped &= ~BIT_ULL(num);
	if (!inst->rules->write_keeps_long_reset)
		inst->owed_resets &= ~BIT_ULL(num);
}

static void store_actions(struct perfmon_live_set *live, unsigned int num,
			  const struct perfmon_pmd *pmd)
{
	struct perfmon_set *set = live->set;
	struct perfmon_pmd_rules *rules = &set->pmds[num];

	perfmon_assign_reg(&set->notify, num, pmd->flags & PERFMON_PMD_NOTIFY);
	perfmon_assign_reg(&set->randomised, num, pmd->flags & PERFMON_PMD_RANDOM);
	set->used |= pmd->smpl_pmds | pmd->reset_pmds;
	rules->smpl_pmds = pmd->smpl_pmds;
	rules->reset_pmds = pmd->reset_pmds;
	rules->event_id = pmd->event_id;
	rules->switch_count = pmd->switch_count;
	rules->interval = pmd->frequency ? PERFMON_TICKS(NSEC_PER_SEC / (u32)pmd->frequency) : 0;
	perfmon_assign_reg(&set->elaborate, num, pmd->flags & (PERFMON_PMD_RANDOM | PERFMON_PMD_ADAPT));
	live->pmds[num].switch_left = pmd->switch_count;
}

static int store_pmds(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_buffer *buffer = &inst->output->buffer;
	const struct perfmon_model *model = inst->model;
	struct perfmon_request *req = arg;
	const struct perfmon_pmd *pmd = req->args;
	unsigned int i;

	perfmon_pause(inst);
	for (i = 0; i < req->count; i++, pmd++) {
		struct perfmon_live_set *live = perfmon_live_find(inst, pmd->set);
		unsigned int num = array_index_nospec(pmd->num, model->nr_pmds);
		struct perfmon_set *set = live->set;

		set->used |= BIT_ULL(num) | model->pmds[num].group;
		if (!(pmd->flags & PERFMON_PMD_KEEP_VALUES))
			store_values(inst, live, num, pmd);
		if (!(pmd->flags & PERFMON_PMD_KEEP_ACTIONS))
			store_actions(live, num, pmd);
		if (perfmon_is_spread(inst))
			set->elaborate = U64_MAX;
		if (buffer->format->expect)
			buffer->format->expect(buffer, set, set->used & model->counter_pmds);
	}
	perfmon_resume(inst);
	return 0;
}

int perfmon_write_pmds(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_pmd *pmd = req->args;
	unsigned int i;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	ret = perfmon_context_may_write(ctx, &req->err);
	if (ret)
		return ret;
	for (i = 0; i < req->count; i++, pmd++) {
		ret = check_pmd(ctx, pmd, &req->err);
		if (ret) {
			perfmon_blame(&req->err, i, pmd->num, pmd->set);
			return ret;
		}
		/* Any seed will do that is below the generator's modulus and is not 0. */
		if (pmd->random_mask && !pmd->random_seed)
			pmd->random_seed = get_random_u32() >> 2 | 1;
	}
	if (req->flags & PERFMON_CALL_DRY_RUN)
		return 0;
	return perfmon_call_gated(&ctx->instance, store_pmds, req);
}
