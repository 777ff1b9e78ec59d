// SPDX-License-Identifier: GPL-2.0
/*
 * The commands that drive a loaded context: start, stop, restart and consume.
 */
#include <linux/nospec.h>
#include <linux/sched/signal.h>

#include "commands.h"
#include "instance/defer.h"
#include "instance/hold.h"
#include "instance/keys.h"
#include "instance/switch.h"

static __always_inline int may_start(struct perfmon_instance *inst, void *err)
{
	if (inst->holds & PERFMON_HOLD_UNLOADED)
		return perfmon_fail(err, PERFMON_E_NOT_LOADED);
	if ((inst->holds & PERFMON_HOLD_MASKED) && inst->rules->refuses_start_while_masked)
		return perfmon_fail(err, PERFMON_E_MASKED);
	return 0;
}

static __always_inline int start(struct perfmon_instance *inst, void *err)
{
	int ret = may_start(inst, err);

	if (ret)
		return ret;
	if (inst->rules->start_renews_timeout && (inst->holds & PERFMON_HOLD_STOPPED))
		perfmon_renew_turn(inst);
	perfmon_start_or_stop(inst, true);
	return 0;
}

int perfmon_start(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_context_call(ctx, start, err, err);
}

int perfmon_start_with_set(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_instance *inst = &ctx->instance;
	const struct perfmon_start *args = req->args;
	struct perfmon_error *err = &req->err;
	struct perfmon_live_set *live;
	int ret;

	ret = perfmon_check_reserved(args->reserved, err) ?: perfmon_call_gated(inst, may_start, err);
	if (ret)
		return ret;
	live = perfmon_live_find(inst, args->set);
	if (!live)
		return perfmon_no_set(err, args->set);

	/* Each part has an active set of its own. */
	if (ctx->scope.parts)
		return perfmon_refuse(err, PERFMON_E_SCOPE, PERFMON_F_SET, args->set);
	if (live != READ_ONCE(inst->live))
		perfmon_switch_to(inst, live);
	return perfmon_call_gated(inst, start, err);
}

static __always_inline int stop(struct perfmon_instance *inst, void *err)
{
	if (inst->holds & PERFMON_HOLD_UNLOADED)
		return perfmon_fail(err, PERFMON_E_NOT_LOADED);
	perfmon_start_or_stop(inst, false);
	return 0;
}

int perfmon_stop(struct perfmon_context *ctx, struct perfmon_error *err)
{
	return perfmon_context_call(ctx, stop, err, err);
}

/* Unless the dialect forbids it, a buffer may also be emptied before it is full. */
static __always_inline bool may_restart(const struct perfmon_instance *inst, bool masked)
{
	if (inst->rules->restart_needs_notification)
		return masked && inst->notified;
	return masked || (inst->output->buffer.format->empty && perfmon_is_loaded(inst));
}

static __always_inline int restart(struct perfmon_instance *inst, void *err)
{
	struct perfmon_buffer *buffer = &inst->output->buffer;
	bool masked = inst->holds & PERFMON_HOLD_MASKED;

	if (buffer->format->consume)
		return perfmon_fail(err, PERFMON_E_IS_RING);
	if (!may_restart(inst, masked))
		return perfmon_fail(err, PERFMON_E_NOT_MASKED);

	if (buffer->format->empty)
		buffer->format->empty(buffer);
	if (masked)
		perfmon_unmask(inst);
	return 0;
}

int perfmon_restart(struct perfmon_context *ctx, struct perfmon_error *err)
{
	int ret = perfmon_context_call(ctx, restart, err, err);

	if (!ret)
		perfmon_unblock(&ctx->instance);
	return ret;
}

static int consume(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_buffer *buffer = &inst->output->buffer;
	struct perfmon_request *req = arg;
	const struct perfmon_consume *args = req->args;
	int ret;

	if (!buffer->format->consume)
		return perfmon_fail(&req->err, PERFMON_E_NOT_RING);
	ret = perfmon_check_reserved(args->reserved, &req->err) ?:
	      buffer->format->consume(buffer, args->tail, &req->err);
	if (!ret && perfmon_is_loaded(inst))
		perfmon_mind_ring(inst);
	return ret;
}

static int consume_from_part(struct perfmon_context *ctx, struct perfmon_instance *part,
			     struct perfmon_request *req)
{
	int ret;

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(&req->err, PERFMON_E_INTERRUPTED);
	ret = perfmon_call_gated(part, consume, req);
	mutex_unlock(&ctx->mutex);
	return ret;
}

int perfmon_consume(struct perfmon_context *ctx, struct perfmon_request *req)
{
	struct perfmon_instance *inst = &ctx->instance;
	struct perfmon_consume *args = req->args;
	const struct perfmon_parts *parts;
	int ret;

	if (!perfmon_context_model(ctx))
		return perfmon_fail(&req->err, PERFMON_E_NOT_CREATED);
	parts = ctx->scope.parts;
	if (parts) {
		if (args->ring >= parts->nr)
			return perfmon_refuse(&req->err, PERFMON_E_NO_RING, PERFMON_F_RING, parts->nr);
		inst = parts->by_ring[array_index_nospec(args->ring, parts->nr)];
		args->ring = 0;
	}

	/* This may wait for a thread's address space, so it comes before the mutex. */
	if (inst->keys)
		perfmon_keys_answer(inst);
	ret = parts ? consume_from_part(ctx, inst, req) :
		      perfmon_context_call(ctx, consume, req, &req->err);
	if (!ret)
		perfmon_unblock(inst);
	return ret;
}

static int stop_blocking(struct perfmon_instance *inst, void *unused)
{
	WRITE_ONCE(inst->blocking, false);
	return 0;
}

/*
 * A process is exiting with the descriptor open. If it loaded the context, do
 * not wait for the last close: the blocked thread itself may hold a copy.
 */
void perfmon_stop_blocking(struct perfmon_context *ctx)
{
	if (!READ_ONCE(ctx->instance.blocking))
		return;
	mutex_lock(&ctx->mutex);
	if (ctx->scope.loader == task_tgid(current))
		perfmon_call_gated(&ctx->instance, stop_blocking, NULL);
	perfmon_context_spread(ctx);
	mutex_unlock(&ctx->mutex);
	perfmon_unblock(&ctx->instance);
}
