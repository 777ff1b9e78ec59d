// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a context, from open() through CREATE to the last reference.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "arch/models.h"
#include "instance/hold.h"
#include "sets.h"

#define CONTEXT_FLAGS	(PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_NO_MSG | \
			 PERFMON_CTX_USER_CONTROL)

static void free_context(struct kref *kref)
{
	struct perfmon_context *ctx = container_of(kref, struct perfmon_context, kref);

	kfree_rcu(ctx, rcu);
}

struct perfmon_context *perfmon_context_alloc(void)
{
	struct perfmon_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;
	kref_init(&ctx->kref);
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->sets, XA_FLAGS_ACCOUNT);
	perfmon_output_init(&ctx->output);
	perfmon_instance_init(&ctx->instance, &ctx->mutex, &ctx->output);
	perfmon_scope_init(&ctx->scope, &ctx->instance, &ctx->kref, free_context);
	return ctx;
}

static int check_create(const struct perfmon_create *args, struct perfmon_error *err)
{
	if (!perfmon_dialect_find(args->dialect))
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_DIALECT, args->dialect);
	if (!perfmon_buffer_format_find(args->format))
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
	      perfmon_output_create(&ctx->output, model, args, err);
	if (ret) {
		perfmon_sets_destroy(ctx);
		return ret;
	}

	ctx->dialect = args->dialect;
	ctx->rules = perfmon_dialect_find(args->dialect);
	perfmon_instance_create(&ctx->instance, model, ctx->rules, ctx->flags);
	/* read() and mmap() take no mutex; see perfmon_context_model(). */
	smp_store_release(&ctx->model, model);

	strscpy_pad(args->model, model->name, sizeof(args->model));
	args->map_size = PAGE_ALIGN(ctx->output.buffer.size);
	return 0;
}

int perfmon_context_call_slow(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg,
			      struct perfmon_error *err)
{
	int ret;

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(err, PERFMON_E_INTERRUPTED);
	if (ctx->model)
		ret = perfmon_call_gated(&ctx->instance, fn, arg);
	else
		ret = perfmon_fail(err, PERFMON_E_NOT_CREATED);
	mutex_unlock(&ctx->mutex);
	return ret;
}

/* An engine fills in the self page whenever it loads the counters. */
static int reload_counters(struct perfmon_instance *inst, void *unused)
{
	if (perfmon_is_loaded(inst)) {
		perfmon_pause(inst);
		perfmon_resume(inst);
	}
	return 0;
}

int perfmon_context_mmap(struct perfmon_context *ctx, struct vm_area_struct *vma)
{
	bool new_self_page = false;
	int ret;

	if (!perfmon_context_model(ctx))
		return -EINVAL;
	ret = perfmon_output_mmap(&ctx->output, vma, &new_self_page);
	if (new_self_page)
		perfmon_call_gated(&ctx->instance, reload_counters, NULL);
	return ret;
}

/* The last descriptor and the last mapping are gone. */
void perfmon_context_close(struct perfmon_context *ctx)
{
	mutex_lock(&ctx->mutex);
	perfmon_scope_release(&ctx->scope);
	mutex_unlock(&ctx->mutex);

	perfmon_instance_destroy(&ctx->instance);
	perfmon_scope_destroy(&ctx->scope);
	perfmon_sets_destroy(ctx);
	perfmon_output_destroy(&ctx->output);
	kref_put(&ctx->kref, free_context);
}
