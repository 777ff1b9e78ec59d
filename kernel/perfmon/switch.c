// SPDX-License-Identifier: GPL-2.0
/*
 * Taking turns: how one set hands over to the next.
 */
#include <linux/sched/clock.h>

#include "defer.h"
#include "hold.h"
#include "overflow.h"
#include "set.h"
#include "trace.h"

/* A shorter turn would be mostly the switch itself. */
#define MIN_TIMEOUT_NS	(100 * NSEC_PER_USEC)
#define TURN_TO_SWITCH_RATIO 4
#define LONGEST_FLOOR_NS (PERFMON_THROTTLE_WINDOW_MS * NSEC_PER_MSEC)

void perfmon_set_renew_timeout(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;
	u64 turn = READ_ONCE(ctx->shortest_turn_ns);

	if (set->flags & PERFMON_SET_SWITCH_TIME) {
		turn = clamp_t(u64, set->timeout_ns, max_t(u64, turn, MIN_TIMEOUT_NS), S64_MAX);
		if (turn > set->timeout_ns)
			ctx->stats.throttles++;
	}
	set->deadline_ns = set->active_ns + turn;
}

/* A counter has overflowed switch_count times. perfmon_serve() does the rest. */
void perfmon_set_end_turn(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;

	if (!perfmon_minds_time(ctx))
		perfmon_account(ctx);
	ctx->turn_over = true;
	ctx->timed = true;

	/* An event of the thread's own doing shows that it gets on with its work. */
	if (ctx->holds || (ctx->trap && !ctx->trap->limited))
		set->deadline_ns = set->active_ns;
	else if (perfmon_set_time_left(set))
		ctx->stats.throttles++;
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
	ctx->turn_over = false;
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
		perfmon_unhold(ctx, PERFMON_HOLD_TURN_OVER);
	}
	return 0;
}

/*
 * The active set's turn is over. The switch may have to wait, for a restart or
 * for somewhere to sleep. A set whose time is up counts on meanwhile. One that
 * has overflowed must not, or it could mask again and again and never leave.
 */
void perfmon_set_switch(struct perfmon_context *ctx)
{
	struct perfmon_set *next = ctx->set->next;
	u32 holds = ctx->holds;

	WRITE_ONCE(ctx->switch_due, true);
	if (holds & PERFMON_HOLD_MASKED)
		return;
	if (ctx->engine->exchange && next != ctx->set) {
		if (ctx->turn_over)
			perfmon_hold(ctx, PERFMON_HOLD_TURN_OVER);
		perfmon_defer_to_target(ctx);
		return;
	}

	perfmon_hold(ctx, PERFMON_HOLD_CHANGING);
	switch_to_set(ctx, next);
	perfmon_set_holds(ctx, holds & ~PERFMON_HOLD_TURN_OVER);
}

void perfmon_set_select(struct perfmon_context *ctx, struct perfmon_set *set)
{
	perfmon_change(ctx, set->config, switch_to_set, set);
}

/*
 * A thread does this on its way to user level, and would never get there if
 * each turn were over first. So a turn lasts several times as long as a switch.
 */
void perfmon_set_switch_if_due(struct perfmon_context *ctx)
{
	u64 began = local_clock(), turn;

	lockdep_assert_held(&ctx->mutex);

	if (!READ_ONCE(ctx->switch_due) || (READ_ONCE(ctx->holds) & PERFMON_HOLD_MASKED) ||
	    !ctx->engine->exchange)
		return;
	perfmon_set_select(ctx, ctx->set->next);

	turn = ctx->task == current ? TURN_TO_SWITCH_RATIO * (local_clock() - began) : 0;
	WRITE_ONCE(ctx->shortest_turn_ns, clamp_t(s64, turn, MIN_TIMEOUT_NS, LONGEST_FLOOR_NS));
}
