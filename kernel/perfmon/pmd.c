// SPDX-License-Identifier: GPL-2.0
/*
 * Writing and reading data registers.
 */
#include <linux/nospec.h>
#include <linux/random.h>

#include "hold.h"
#include "overflow.h"
#include "register.h"
#include "ring.h"
#include "set.h"

#define ACTION_FLAGS	(PERFMON_PMD_NOTIFY | PERFMON_PMD_RANDOM)
#define PMD_FLAGS	(ACTION_FLAGS | PERFMON_PMD_KEEP_VALUES | PERFMON_PMD_KEEP_ACTIONS)

static int check_mask(u64 bad, enum perfmon_reason reason, enum perfmon_field field,
		      struct perfmon_error *err)
{
	return bad ? perfmon_refuse(err, reason, field, __ffs64(bad)) : 0;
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

static int check_pmd(struct perfmon_context *ctx, const struct perfmon_pmd *pmd,
		     struct perfmon_error *err)
{
	const struct perfmon_set *set = perfmon_set_find(ctx, pmd->set);
	bool actions = !(pmd->flags & PERFMON_PMD_KEEP_ACTIONS);
	bool values = !(pmd->flags & PERFMON_PMD_KEEP_VALUES);
	const struct perfmon_model *model = ctx->model;
	int ret;

	if (!perfmon_has_reg(model->all_pmds, pmd->num))
		return perfmon_refuse(err, PERFMON_E_NO_PMD, PERFMON_F_NUM, pmd->num);
	if (!set)
		return perfmon_no_set(err, pmd->set);
	ret = perfmon_check_reserved(pmd->reserved, err) ?:
	      perfmon_check_flags(pmd->flags, PMD_FLAGS, err);
	if (ret)
		return ret;

	if (values && perfmon_has_reg(model->read_only_pmds, pmd->num))
		return perfmon_refuse(err, PERFMON_E_READ_ONLY, PERFMON_F_NUM, pmd->num);
	if (ctx->reserved && perfmon_has_reg(set->config->mute, pmd->num) &&
	    perfmon_wants_overflow(actions && (pmd->flags & PERFMON_PMD_NOTIFY),
				   values ? pmd->value : 0, values ? pmd->short_reset : 0))
		return perfmon_refuse(err, PERFMON_E_NO_INTERRUPT, PERFMON_F_VALUE, pmd->value);
	return actions ? check_actions(model, pmd, err) : 0;
}

static void assign_reg(u64 *mask, unsigned int num, bool on)
{
	*mask = (*mask & ~BIT_ULL(num)) | (u64)on << num;
}

static void store_values(struct perfmon_context *ctx, struct perfmon_set *set, unsigned int num,
			 const struct perfmon_pmd *pmd)
{
	struct perfmon_pmd_state *state = &set->pmds[num];

	state->value = pmd->value;
	state->last_reset = pmd->value;
	state->long_reset = pmd->long_reset;
	state->short_reset = pmd->short_reset;
	state->random_mask = pmd->random_mask;
	state->random = pmd->random_seed;

	set->wrapped &= ~BIT_ULL(num);
	if (set != ctx->set)
		return;
	ctx->wrapped &= ~BIT_ULL(num);
	if (!ctx->rules->write_keeps_long_reset)
		ctx->owed_resets &= ~BIT_ULL(num);
}

static void store_actions(struct perfmon_context *ctx, struct perfmon_set *set, unsigned int num,
			  const struct perfmon_pmd *pmd)
{
	struct perfmon_pmd_state *state = &set->pmds[num];

	assign_reg(&set->notify, num, pmd->flags & PERFMON_PMD_NOTIFY);
	assign_reg(&set->randomised, num, pmd->flags & PERFMON_PMD_RANDOM);
	assign_reg(&set->plain_samplers, num,
		   ctx->buffer.format == PERFMON_FORMAT_RING &&
		   !(ctx->flags & (PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE)) &&
		   !(pmd->flags & PERFMON_PMD_RANDOM) && !pmd->reset_pmds && !pmd->switch_count);
	state->smpl_pmds = pmd->smpl_pmds;
	state->reset_pmds = pmd->reset_pmds;
	state->event_id = pmd->event_id;
	state->switch_count = pmd->switch_count;
	state->switch_left = pmd->switch_count;
	set->used |= pmd->smpl_pmds | pmd->reset_pmds;
}

static int store_pmds(struct perfmon_context *ctx, void *arg)
{
	struct perfmon_request *req = arg;
	const struct perfmon_pmd *pmd = req->args;
	unsigned int i;

	perfmon_pause(ctx);
	for (i = 0; i < req->count; i++, pmd++) {
		unsigned int num = array_index_nospec(pmd->num, ctx->model->nr_pmds);
		struct perfmon_set *set = perfmon_set_find(ctx, pmd->set);

		set->used |= BIT_ULL(num) | ctx->model->pmds[num].group;
		if (!(pmd->flags & PERFMON_PMD_KEEP_VALUES))
			store_values(ctx, set, num, pmd);
		if (!(pmd->flags & PERFMON_PMD_KEEP_ACTIONS))
			store_actions(ctx, set, num, pmd);
		if (ctx->buffer.format == PERFMON_FORMAT_RING)
			perfmon_ring_reserve(ctx, set);
	}
	perfmon_resume(ctx);
	return 0;
}

int perfmon_write_pmds(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_pmd *pmd = req->args;
	unsigned int i;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	for (i = 0; i < req->count; i++, pmd++) {
		ret = check_pmd(ctx, pmd, &req->err);
		if (ret) {
			perfmon_blame(&req->err, i, pmd->num, pmd->set);
			return ret;
		}
		/* Any seed below the generator's modulus will do, but for 0. */
		if (pmd->random_mask && !pmd->random_seed)
			pmd->random_seed = get_random_u32() >> 2 | 1;
	}
	return req->flags & PERFMON_CALL_DRY_RUN ? 0 : perfmon_run(ctx, store_pmds, req);
}

static noinline int refuse_reading(struct perfmon_context *ctx, struct perfmon_request *req,
				   const struct perfmon_reading *reading)
{
	const struct perfmon_set *set = perfmon_set_find(ctx, reading->set);
	struct perfmon_error *err = &req->err;
	int ret;

	if (!perfmon_has_reg(ctx->model->all_pmds, reading->num))
		ret = perfmon_refuse(err, PERFMON_E_NO_PMD, PERFMON_F_NUM, reading->num);
	else if (!set)
		ret = perfmon_no_set(err, reading->set);
	else if (perfmon_has_reg(set->config->dropped, reading->num))
		ret = perfmon_refuse(err, PERFMON_E_NO_EVENT, PERFMON_F_NUM, reading->num);
	else
		ret = perfmon_refuse(err, PERFMON_E_NOT_IN_USE, PERFMON_F_NUM, reading->num);
	perfmon_blame(err, reading - (struct perfmon_reading *)req->args, reading->num,
		      reading->set);
	return ret;
}

/* The PMDs of @set that are plain counts, with nothing to be said about them */
static u64 plain_pmds(const struct perfmon_set *set)
{
	const struct perfmon_config *config = set->config;

	return set->ran ? set->used & config->counters & ~(config->stand_ins | set->stalled) : 0;
}

static u32 remarks(const struct perfmon_model *model, const struct perfmon_set *set, u64 pmd)
{
	u32 flags = set->ran ? 0 : PERFMON_READ_NEVER_RAN;

	if (pmd & set->config->stand_ins)
		flags |= PERFMON_READ_CLOCK;
	if (pmd & set->stalled)
		flags |= PERFMON_READ_STALLED;
	if (pmd & model->counter_pmds & ~set->config->counters)
		flags |= PERFMON_READ_NO_EVENT;
	return flags;
}

static noinline bool read_any(struct perfmon_context *ctx, struct perfmon_reading *reading)
{
	const struct perfmon_set *set = perfmon_set_find(ctx, reading->set);
	unsigned int num = reading->num;

	if (!set || !perfmon_has_reg(set->used & ~set->config->dropped, num))
		return false;
	num = array_index_nospec(num, ctx->model->nr_pmds);
	reading->flags = remarks(ctx->model, set, BIT_ULL(num));
	reading->value = perfmon_pmd_shown(ctx, set, num);
	reading->last_reset = set->pmds[num].last_reset;
	reading->switch_left = set->pmds[num].switch_left;
	return true;
}

static __always_inline void refresh(struct perfmon_context *ctx)
{
	if (perfmon_engine_runs(ctx))
		ctx->live.sync(ctx);
	if (ctx->set->config->clocked || ctx->holds == PERFMON_HOLD_DISPLACED)
		perfmon_account(ctx);
	if (unlikely(ctx->wrapped))
		perfmon_serve(ctx);
}

static __always_inline int read_pmds(struct perfmon_context *ctx, void *arg)
{
	struct perfmon_request *req = arg;
	struct perfmon_reading *reading = req->args, *end = reading + req->count;
	unsigned int nr_pmds = ctx->model->nr_pmds;
	const struct perfmon_set *set;
	u64 plain;

	refresh(ctx);
	set = ctx->set;
	plain = plain_pmds(set);
	for (; reading < end; reading++) {
		const struct perfmon_pmd_state *pmd;
		unsigned long num = reading->num;

		if (unlikely(reading->set != set->id || !perfmon_has_reg(plain, num))) {
			if (!read_any(ctx, reading))
				return refuse_reading(ctx, req, reading);
			continue;
		}
		pmd = &set->pmds[array_index_nospec(num, nr_pmds)];
		reading->flags = 0;
		reading->value = pmd->value;
		reading->last_reset = pmd->last_reset;
		reading->switch_left = pmd->switch_left;
	}
	return 0;
}

int perfmon_read_pmds(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return perfmon_run_hot(ctx, read_pmds, req, &req->err);
}

static __always_inline int take_snapshot(struct perfmon_context *ctx, void *err)
{
	struct perfmon_self *self = READ_ONCE(ctx->self);
	const struct perfmon_set *set;
	unsigned int num;
	u64 plain;

	if (!self)
		return perfmon_fail(err, PERFMON_E_NOT_MAPPED);
	refresh(ctx);
	set = ctx->set;
	plain = plain_pmds(set);

	WRITE_ONCE(self->snapshot.seq, ++ctx->snapshot_seq);
	/* These two pair with the reader's, as in a seqcount. */
	smp_wmb();
	self->snapshot.set = set->id;
	self->snapshot.pmds = plain;
	perfmon_for_each_reg(num, plain)
		self->snapshot.values[num] = set->pmds[num].value;
	/* See above. */
	smp_wmb();
	WRITE_ONCE(self->snapshot.seq, ++ctx->snapshot_seq);
	return 0;
}

int perfmon_snapshot(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_run_hot(ctx, take_snapshot, err, err);
}
