// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a context, from open() through CREATE to the last reference.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "arch/models.h"
#include "instance/hold.h"
#include "instance/keys.h"
#include "sets.h"

#define SCOPE_FLAGS	(PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_TREE | PERFMON_CTX_CGROUP)
#define SPREAD_FLAGS	(PERFMON_CTX_TREE | PERFMON_CTX_CGROUP)
#define RECORD_FLAGS	(PERFMON_CTX_MAPPINGS | PERFMON_CTX_TASKS | PERFMON_CTX_CALLERS)

static void free_model(const struct perfmon_model *model)
{
	if (model && model->task_pmds)
		kfree_rcu((struct perfmon_model *)model, rcu);
}

static void free_context(struct kref *kref)
{
	struct perfmon_context *ctx = container_of(kref, struct perfmon_context, owner.kref);

	perfmon_scope_free(&ctx->scope);
	perfmon_files_destroy(ctx->files);
	free_model(ctx->model);
	kfree_rcu(ctx, rcu);
}

struct perfmon_context *perfmon_context_alloc(void)
{
	struct perfmon_context *ctx = kzalloc(sizeof(*ctx), GFP_KERNEL_ACCOUNT);

	if (!ctx)
		return NULL;
	kref_init(&ctx->owner.kref);
	ctx->owner.free = free_context;
	mutex_init(&ctx->mutex);
	xa_init_flags(&ctx->sets, XA_FLAGS_ACCOUNT);
	perfmon_output_init(&ctx->output);
	perfmon_instance_init(&ctx->instance, &ctx->mutex, &ctx->output, &ctx->owner);
	perfmon_scope_init(&ctx->scope, &ctx->instance);
	return ctx;
}

/* For the flags that the first release lacked */
static int check_scope_and_records(const struct perfmon_create *args, struct perfmon_error *err)
{
	u32 flags = args->flags, scope = flags & SCOPE_FLAGS;
	bool ring = args->format == PERFMON_FORMAT_RING;

	if (scope & (scope - 1))
		return perfmon_refuse(err, PERFMON_E_FLAG_CONFLICT, PERFMON_F_FLAGS, scope);
	if ((flags & RECORD_FLAGS) && !ring)
		return perfmon_refuse(err, PERFMON_E_NOT_RING, PERFMON_F_FLAGS, flags & RECORD_FLAGS);
	if (!(flags & SPREAD_FLAGS))
		return 0;

	/* Nothing may wait for RESTART, as one restart could not serve every CPU. */
	if (args->dialect != PERFMON_DIALECT_NATIVE)
		return perfmon_refuse(err, PERFMON_E_SCOPE, PERFMON_F_DIALECT, args->dialect);
	if (!ring && (args->format != PERFMON_FORMAT_NONE || (flags & PERFMON_CTX_BLOCK)))
		return perfmon_refuse(err, PERFMON_E_SCOPE, PERFMON_F_FORMAT, args->format);
	return perfmon_check_exclusive(flags, scope | PERFMON_CTX_USER_CONTROL, err) ?:
	       perfmon_check_exclusive(flags, PERFMON_CTX_CGROUP | PERFMON_CTX_BLOCK, err);
}

static int check_callers(const struct perfmon_create *args, struct perfmon_error *err)
{
	struct perfmon_create rest = *args;

	if (args->flags & PERFMON_CTX_CALLERS) {
		if (!perfmon_unwinder)
			return perfmon_refuse(err, PERFMON_E_NO_CALLERS, PERFMON_F_FLAGS,
					      PERFMON_CTX_CALLERS);
		if (args->stack_size > PERFMON_MAX_STACK_SIZE || !IS_ALIGNED(args->stack_size, 8))
			return perfmon_refuse(err, PERFMON_E_STACK_SIZE, PERFMON_F_STACK_SIZE,
					      PERFMON_MAX_STACK_SIZE);
		rest.stack_size = 0;
	}
	return perfmon_check_reserved(rest.reserved, err);
}

static int check_create(const struct perfmon_create *args, struct perfmon_error *err)
{
	if (!perfmon_dialect_find(args->dialect))
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_DIALECT, args->dialect);
	if (!perfmon_buffer_format_find(args->format))
		return perfmon_refuse(err, PERFMON_E_BAD_VALUE, PERFMON_F_FORMAT, args->format);

	return check_callers(args, err) ?:
	       perfmon_check_flags(args->flags, PERFMON_CONTEXT_FLAGS, err) ?:
	       perfmon_check_exclusive(args->flags, PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE,
				       err) ?:
	       check_scope_and_records(args, err);
}

/* Returns false for lack of memory. */
static bool allocate_for_flags(struct perfmon_context *ctx, const struct perfmon_model **model)
{
	if (ctx->flags & PERFMON_CTX_TASK_PMDS)
		*model = perfmon_model_with_task_pmds(*model);
	if (ctx->flags & PERFMON_CTX_MAPPINGS)
		ctx->files = perfmon_files_create();
	return *model && (ctx->files || !(ctx->flags & PERFMON_CTX_MAPPINGS)) &&
	       !((ctx->flags & SPREAD_FLAGS) && perfmon_parts_create(&ctx->scope)) &&
	       !((ctx->flags & PERFMON_CTX_TREE) && perfmon_tree_create(&ctx->scope));
}

static int create_instances(struct perfmon_context *ctx, const struct perfmon_model *model,
			    const struct perfmon_create *args, struct perfmon_error *err)
{
	int ret = 0;

	perfmon_instance_create(&ctx->instance, model, ctx->rules, ctx->flags);
	if (ctx->scope.parts)
		ret = perfmon_parts_set_up(&ctx->scope, args, ctx->files);
	else if (ctx->files)
		ret = perfmon_keys_create(&ctx->instance, ctx->files);
	return ret ? perfmon_fail(err, PERFMON_E_NO_MEMORY) : 0;
}

/* CREATE may be tried again. */
static void undo_create(struct perfmon_context *ctx, const struct perfmon_model *model)
{
	perfmon_parts_delete(&ctx->scope);
	perfmon_tree_delete(&ctx->scope);
	perfmon_instance_uncreate(&ctx->instance);
	perfmon_buffer_destroy(&ctx->output.buffer);
	perfmon_sets_destroy(ctx);
	perfmon_files_destroy(ctx->files);
	ctx->files = NULL;
	free_model(model);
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

	if (args->flags & PERFMON_CTX_CALLERS)
		args->flags |= PERFMON_CTX_MAPPINGS;
	ctx->flags = args->flags;
	ctx->dialect = args->dialect;
	ctx->rules = perfmon_dialect_find(args->dialect);
	if (allocate_for_flags(ctx, &model))
		ret = perfmon_sets_init(ctx, model, err) ?:
		      perfmon_output_create(&ctx->output, model, args,
					    ctx->scope.parts ? ctx->scope.parts->nr : 1, err) ?:
		      create_instances(ctx, model, args, err);
	else
		ret = perfmon_fail(err, PERFMON_E_NO_MEMORY);
	if (ret) {
		undo_create(ctx, model);
		return ret;
	}

	/* read() and mmap() take no mutex; see perfmon_context_model(). */
	smp_store_release(&ctx->model, model);

	strscpy_pad(args->model, model->name, sizeof(args->model));
	args->map_size = ctx->output.buffer.map_size;
	return 0;
}

int perfmon_context_call_slow(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg,
			      struct perfmon_error *err)
{
	int ret;

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(err, PERFMON_E_INTERRUPTED);
	if (ctx->model) {
		perfmon_context_gather(ctx);
		ret = perfmon_call_gated(&ctx->instance, fn, arg);
		perfmon_context_spread(ctx);
	} else {
		ret = perfmon_fail(err, PERFMON_E_NOT_CREATED);
	}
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

	perfmon_scope_destroy(&ctx->scope);
	perfmon_sets_destroy(ctx);
	perfmon_output_destroy(&ctx->output);
	kref_put(&ctx->owner.kref, free_context);
}
