// SPDX-License-Identifier: GPL-2.0
/*
 * A context counts while nothing holds it. Starting, stopping, masking and
 * context switches all come down to changing its holds.
 */
#include <linux/sched/clock.h>

#include "hold.h"

struct change {
	perfmon_gated_fn commit;
	void *arg;
};

static __always_inline u64 account(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;
	u64 now = local_clock();
	s64 passed = now - ctx->since;
	unsigned int num;

	ctx->since = now;
	if (unlikely(passed <= 0))
		return 0;
	if (ctx->holds) {
		if (!(ctx->holds & ~PERFMON_HOLDS_UNCOUNTED))
			ctx->stats.uncounted_ns += passed;
		if (ctx->holds == PERFMON_HOLD_DISPLACED)
			set->stalled |= set->used & set->config->counters;
		return 0;
	}

	set->active_ns += passed;
	ctx->stats.active_ns += passed;
	perfmon_for_each_reg(num, set->config->clocked)
		perfmon_pmd_add(ctx, &set->pmds[num], num, passed);
	return passed;
}

/* Book the time since the last call. Returns how much of it was active. */
u64 perfmon_account(struct perfmon_context *ctx)
{
	return account(ctx);
}

/* The engine stops first and starts last, to count as little of this as it can. */
void perfmon_set_holds(struct perfmon_context *ctx, u32 holds)
{
	u32 old = ctx->holds;
	bool ran = !(old & ctx->engine_holds), runs = !(holds & ctx->engine_holds);

	perfmon_assert_gate(ctx);

	if (ran && !runs)
		ctx->engine->stop(ctx);
	if (!(old & ~PERFMON_HOLDS_UNCOUNTED) || !(holds & ~PERFMON_HOLDS_UNCOUNTED))
		account(ctx);
	WRITE_ONCE(ctx->holds, holds);
	if (ctx->timed)
		perfmon_timer_update(ctx);
	if (runs && !ran) {
		ctx->set->ran = true;
		ctx->engine->start(ctx);
	}
}

static int begin_change(struct perfmon_context *ctx, void *unused)
{
	perfmon_hold(ctx, PERFMON_HOLD_CHANGING);
	return 0;
}

static int finish_change(struct perfmon_context *ctx, void *arg)
{
	struct change *change = arg;

	perfmon_hold(ctx, PERFMON_HOLD_CHANGING);
	change->commit(ctx, change->arg);
	ctx->timed = true;
	perfmon_unhold(ctx, PERFMON_HOLD_CHANGING);
	return 0;
}

/*
 * Call @commit under the gate with counting held, to make @to the active set's
 * config. An engine that must sleep to exchange configs does so just before; the
 * active set of such an engine changes only under the mutex.
 */
void perfmon_change(struct perfmon_context *ctx, struct perfmon_config *to,
		    perfmon_gated_fn commit, void *arg)
{
	struct change change = { commit, arg };

	lockdep_assert_held(&ctx->mutex);

	if (ctx->reserved && ctx->engine->exchange && ctx->set->config != to) {
		perfmon_run(ctx, begin_change, NULL);
		ctx->engine->exchange(ctx->set->config, to);
	}
	perfmon_run(ctx, finish_change, &change);
}
