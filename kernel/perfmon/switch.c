// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns: how one set hands over to the next.
 */
#include "defer.h"
#include "hold.h"
#include "overflow.h"
#include "set.h"
#include "trace.h"

/* A shorter turn would be mostly the switch itself. */
#define MIN_TIMEOUT_NS	(100 * NSEC_PER_USEC)

void perfmon_set_renew_timeout(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;

	if (!(set->flags & PERFMON_SET_SWITCH_TIME))
		return;
	if (set->timeout_ns < MIN_TIMEOUT_NS)
		ctx->stats.throttles++;
	set->deadline_ns = set->active_ns + clamp_t(u64, set->timeout_ns, MIN_TIMEOUT_NS, S64_MAX);
}

/* Make @set the active one. Counting is held. */
void perfmon_set_enter(struct perfmon_context *ctx, struct perfmon_set *set)
{
	unsigned int num;

	perfmon_assert_gate(ctx);

	perfmon_pay_resets(ctx);
	ctx->set->wrapped = ctx->wrapped;
	ctx->wrapped = set->wrapped;
	set->wrapped = 0;
	WRITE_ONCE(ctx->set, set);
	WRITE_ONCE(ctx->switch_due, false);
	ctx->timed = true;

	set->runs++;
	perfmon_set_renew_timeout(ctx);
	perfmon_for_each_reg(num, set->used)
		set->pmds[num].switch_left = set->pmds[num].switch_count;
}

static int switch_to_set(struct perfmon_context *ctx, void *set)
{
	/* The thread may have exited while the engine slept. */
	if (perfmon_is_loaded(ctx)) {
		trace_perfmon_set_switch(ctx, set);
		perfmon_set_enter(ctx, set);
	}
	return 0;
}

/*
 * The active set's turn is over. If the switch has to wait, for a restart or
 * for somewhere to sleep, the set stays active and its time is booked as usual.
 */
void perfmon_set_switch(struct perfmon_context *ctx)
{
	struct perfmon_set *next = ctx->set->next;
	u32 holds = ctx->holds;

	WRITE_ONCE(ctx->switch_due, true);
	if (holds & PERFMON_HOLD_MASKED)
		return;
	if (ctx->engine->exchange && next != ctx->set) {
		perfmon_defer_to_target(ctx);
		return;
	}

	perfmon_hold(ctx, PERFMON_HOLD_CHANGING);
	switch_to_set(ctx, next);
	perfmon_set_holds(ctx, holds);
}

void perfmon_set_select(struct perfmon_context *ctx, struct perfmon_set *set)
{
	perfmon_change(ctx, set->config, switch_to_set, set);
}

void perfmon_set_switch_if_due(struct perfmon_context *ctx)
{
	lockdep_assert_held(&ctx->mutex);

	if (READ_ONCE(ctx->switch_due) && !(READ_ONCE(ctx->holds) & PERFMON_HOLD_MASKED) &&
	    ctx->engine->exchange)
		perfmon_set_select(ctx, ctx->set->next);
}
