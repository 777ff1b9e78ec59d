/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_HOLD_H
#define PERFMON_HOLD_H

#include "gate.h"
#include "timer.h"

/* All but the last are for the holder of the gate. */
u64 perfmon_account(struct perfmon_context *ctx);
void perfmon_set_holds(struct perfmon_context *ctx, u32 holds);
void perfmon_change(struct perfmon_context *ctx, struct perfmon_config *to,
		    perfmon_gated_fn commit, void *arg);

static inline void perfmon_hold(struct perfmon_context *ctx, u32 hold)
{
	perfmon_set_holds(ctx, ctx->holds | hold);
}

static inline void perfmon_unhold(struct perfmon_context *ctx, u32 hold)
{
	perfmon_set_holds(ctx, ctx->holds & ~hold);
}

static inline void perfmon_set_started(struct perfmon_context *ctx, bool started)
{
	ctx->start_on_exec = false;
	if (ctx->user_control)
		ctx->engine->set_started(ctx, started);
	if (started)
		perfmon_unhold(ctx, PERFMON_HOLD_STOPPED);
	else
		perfmon_hold(ctx, PERFMON_HOLD_STOPPED);
}

static inline bool perfmon_minds_time(const struct perfmon_context *ctx)
{
	return ctx->timed || ctx->set->config->clocked;
}

/* Between these two, the active set's values are current and may be changed. */
static inline void perfmon_pause(struct perfmon_context *ctx)
{
	if (perfmon_engine_runs(ctx))
		ctx->live.pause(ctx);
	if (perfmon_minds_time(ctx))
		perfmon_account(ctx);
}

static inline void perfmon_resume(struct perfmon_context *ctx)
{
	if (perfmon_minds_time(ctx))
		perfmon_timer_update(ctx);
	if (perfmon_engine_runs(ctx))
		ctx->live.resume(ctx);
}

#endif
