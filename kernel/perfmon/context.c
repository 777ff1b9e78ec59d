// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a context, from open() through CREATE to the last reference.
 */
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "defer.h"
#include "gate.h"
#include "load.h"
#include "set.h"
#include "timer.h"

#define CONTEXT_FLAGS	(PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_NO_MSG | \
			 PERFMON_CTX_USER_CONTROL)

struct perfmon_context *perfmon_context_alloc(void)
{
	struct perfmon_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;
	ctx->holds = PERFMON_HOLDS_IDLE;
	ctx->engine_holds = PERFMON_HOLD_UNLOADED;
	kref_init(&ctx->kref);
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->sets, XA_FLAGS_ACCOUNT);
	perfmon_gate_init(ctx);
	perfmon_timer_init(ctx);
	perfmon_defer_init(ctx);
	perfmon_messages_init(&ctx->messages);
	return ctx;
}

static int check_create(const struct perfmon_create *args, struct perfmon_error *err)
{
	if (!perfmon_dialect_find(args->dialect))
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_DIALECT, args->dialect);
	if (args->format > PERFMON_FORMAT_V28)
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_FORMAT, args->format);

	return perfmon_check_reserved(args->reserved, err) ?:
	       perfmon_check_flags(args->flags, CONTEXT_FLAGS, err) ?:
	       perfmon_check_exclusive(args->flags, PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE,
				       err);
}

int perfmon_context_create(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_model *model = perfmon_default_model();
	struct perfmon_create *args = req->args;
	struct perfmon_error *err = &req->err;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	if (ctx->model)
		return perfmon_fail(err, PERFMON_E_CREATED);
	ret = check_create(args, err) ?: perfmon_model_find(args->model, &model, err);
	if (ret)
		return ret;

	ctx->flags = args->flags;
	ret = perfmon_sets_init(ctx, model, err) ?:
	      perfmon_buffer_create(&ctx->buffer, model, args, err);
	if (ret) {
		perfmon_sets_destroy(ctx);
		return ret;
	}

	ctx->dialect = args->dialect;
	ctx->rules = perfmon_dialect_find(args->dialect);
	ctx->cookie = args->cookie;
	ctx->engine = model->engine;
	ctx->pid_ns = get_pid_ns(task_active_pid_ns(current));
	/* read() and mmap() take no mutex; see perfmon_context_model(). */
	smp_store_release(&ctx->model, model);

	strscpy_pad(args->model, model->name, sizeof(args->model));
	args->map_size = PAGE_ALIGN(ctx->buffer.size);
	return 0;
}

static void free_context(struct kref *kref)
{
	struct perfmon_context *ctx = container_of(kref, struct perfmon_context, kref);

	kfree_rcu(ctx, rcu);
}

void perfmon_context_put(struct perfmon_context *ctx)
{
	kref_put(&ctx->kref, free_context);
}

/*
 * The last descriptor and the last mapping are gone. A late trap or a thread's
 * queued work may still look at the context, but finds it unloaded.
 */
void perfmon_context_close(struct perfmon_context *ctx)
{
	mutex_lock(&ctx->mutex);
	perfmon_unload(ctx, NULL);
	mutex_unlock(&ctx->mutex);
	perfmon_defer_flush(ctx);

	perfmon_sets_destroy(ctx);
	perfmon_buffer_destroy(&ctx->buffer);
	free_page((unsigned long)ctx->self);
	put_pid(ctx->loader);
	if (ctx->pid_ns)
		put_pid_ns(ctx->pid_ns);
	perfmon_context_put(ctx);
}
