// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that drive a loaded context: start, stop, restart and consume.
 */
#include "control.h"
#include "defer.h"
#include "hold.h"
#include "overflow.h"
#include "ring.h"
#include "set.h"

static __always_inline int may_start(struct perfmon_context *ctx, void *err)
{
	if (ctx->holds & PERFMON_HOLD_UNLOADED)
		return perfmon_fail(err, PERFMON_E_NOT_LOADED);
	if ((ctx->holds & PERFMON_HOLD_MASKED) && ctx->rules->refuses_start_while_masked)
		return perfmon_fail(err, PERFMON_E_MASKED);
	return 0;
}

static __always_inline int start(struct perfmon_context *ctx, void *err)
{
	int ret = may_start(ctx, err);

	if (ret)
		return ret;
	if (ctx->rules->start_renews_timeout && (ctx->holds & PERFMON_HOLD_STOPPED))
		perfmon_set_renew_timeout(ctx);
	perfmon_set_started(ctx, true);
	return 0;
}

int perfmon_start(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_run_hot(ctx, start, err, err);
}

int perfmon_start_set(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_start *args = req->args;
	struct perfmon_error *err = &req->err;
	struct perfmon_set *set;
	int ret;

	ret = perfmon_check_reserved(args->reserved, err) ?: perfmon_run(ctx, may_start, err);
	if (ret)
		return ret;
	set = perfmon_set_find(ctx, args->set);
	if (!set)
		return perfmon_no_set(err, args->set);

	if (set != READ_ONCE(ctx->set))
		perfmon_set_select(ctx, set);
	return perfmon_run(ctx, start, err);
}

static __always_inline int stop(struct perfmon_context *ctx, void *err)
{
	if (ctx->holds & PERFMON_HOLD_UNLOADED)
		return perfmon_fail(err, PERFMON_E_NOT_LOADED);
	perfmon_set_started(ctx, false);
	return 0;
}

int perfmon_stop(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_run_hot(ctx, stop, err, err);
}

static __always_inline bool may_restart(const struct perfmon_context *ctx, bool masked, bool linear)
{
	if (ctx->rules->restart_needs_notification)
		return masked && ctx->notified;
	return masked || (linear && perfmon_is_loaded(ctx));
}

static __always_inline int restart(struct perfmon_context *ctx, void *err)
{
	bool linear = perfmon_buffer_is_linear(&ctx->buffer);
	bool masked = ctx->holds & PERFMON_HOLD_MASKED;

	if (ctx->buffer.format == PERFMON_FORMAT_RING)
		return perfmon_fail(err, PERFMON_E_IS_RING);
	if (!may_restart(ctx, masked, linear))
		return perfmon_fail(err, PERFMON_E_NOT_MASKED);

	if (linear)
		perfmon_linear_empty(&ctx->buffer);
	if (masked)
		perfmon_unmask(ctx);
	return 0;
}

int perfmon_restart(struct perfmon_context *ctx, struct perfmon_error *err)
{
	int ret = perfmon_run_hot(ctx, restart, err, err);

	if (!ret)
		perfmon_unblock(ctx);
	return ret;
}

static int consume(struct perfmon_context *ctx, void *arg)
{
	struct perfmon_request *req = arg;
	const struct perfmon_consume *args = req->args;
	int ret;

	if (ctx->buffer.format != PERFMON_FORMAT_RING)
		return perfmon_fail(&req->err, PERFMON_E_NOT_RING);
	ret = perfmon_check_reserved(args->reserved, &req->err) ?:
	      perfmon_ring_consume(&ctx->buffer, args->tail, &req->err);
	if (ret || !perfmon_is_loaded(ctx))
		return ret;

	perfmon_ring_publish(ctx);
	if ((ctx->holds & PERFMON_HOLD_MASKED) && !perfmon_ring_is_full(&ctx->buffer))
		perfmon_unmask(ctx);
	return 0;
}

int perfmon_consume(struct perfmon_context *ctx, struct perfmon_request *req)
{
	int ret = perfmon_run_hot(ctx, consume, req, &req->err);

	if (!ret)
		perfmon_unblock(ctx);
	return ret;
}

static int stop_blocking(struct perfmon_context *ctx, void *unused)
{
	WRITE_ONCE(ctx->blocking, false);
	return 0;
}

/*
 * A process is exiting with the descriptor open. If it loaded the context, do
 * not wait for the last close: the thread itself may hold a copy.
 */
void perfmon_stop_blocking(struct perfmon_context *ctx)
{
	mutex_lock(&ctx->mutex);
	if (ctx->claimed && ctx->loader == task_tgid(current))
		perfmon_run(ctx, stop_blocking, NULL);
	mutex_unlock(&ctx->mutex);
	perfmon_unblock(ctx);
}
