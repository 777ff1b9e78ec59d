// SPDX-License-Identifier: GPL-2.0
/*
 * Making and deleting event sets, which happens only while the context is
 * unloaded. instance/switch.c gives them their turns.
 */
#include <linux/slab.h>

#include "instance/live.h"
#include "sets.h"

#define SET_FLAGS	(PERFMON_SET_SWITCH_OVERFLOW | PERFMON_SET_SWITCH_TIME)
#define NAMED		XA_MARK_0	/* by the vector in hand */
#define NEW		XA_MARK_1	/* made for it */

typedef int (*prepare_fn)(struct perfmon_context *ctx, const struct perfmon_set_desc *desc,
			  struct perfmon_error *err);
typedef void (*apply_fn)(struct perfmon_context *ctx, const struct perfmon_set_desc *desc);

static void reset_config(struct perfmon_context *ctx, const struct perfmon_model *model,
			 struct perfmon_config *config)
{
	unsigned int num;

	memset(config, 0, perfmon_config_size(model));
	perfmon_for_each_reg(num, model->preset_pmcs)
		config->pmcs[num] = perfmon_pmc_forced(&model->pmcs[num], model->pmcs[num].initial,
						       ctx->flags & PERFMON_CTX_SYSTEM_WIDE);
	config->counters = perfmon_model_counters(model, config);
}

static void free_set(struct perfmon_set *set)
{
	kfree(set->config);
	kfree(set);
}

static int add_set(struct perfmon_context *ctx, const struct perfmon_model *model, u16 id,
		   struct perfmon_error *err)
{
	struct perfmon_set *set;

	set = kzalloc(struct_size(set, pmds, model->nr_pmds), GFP_KERNEL_ACCOUNT);
	if (!set)
		goto no_memory;
	set->id = id;
	set->config = kmalloc(perfmon_config_size(model), GFP_KERNEL_ACCOUNT);
	if (!set->config || xa_insert(&ctx->sets, id, set, GFP_KERNEL_ACCOUNT))
		goto free;
	if (perfmon_live_add(&ctx->instance, model, set))
		goto erase;
	reset_config(ctx, model, set->config);
	ctx->nr_sets++;
	return 0;

erase:
	xa_erase(&ctx->sets, id);
free:
	free_set(set);
no_memory:
	return perfmon_fail(err, PERFMON_E_NO_MEMORY);
}

/* Any set but 0 */
void perfmon_sets_remove(struct perfmon_context *ctx, struct perfmon_set *set)
{
	perfmon_live_remove(&ctx->instance, set->id);
	xa_erase(&ctx->sets, set->id);
	ctx->nr_sets--;
	free_set(set);
}

int perfmon_sets_init(struct perfmon_context *ctx, const struct perfmon_model *model,
		      struct perfmon_error *err)
{
	return add_set(ctx, model, 0, err);
}

void perfmon_sets_destroy(struct perfmon_context *ctx)
{
	struct perfmon_set *set;
	unsigned long id;

	perfmon_live_remove_all(&ctx->instance);
	xa_for_each(&ctx->sets, id, set)
		free_set(set);
	xa_destroy(&ctx->sets);
	ctx->nr_sets = 0;
}

static int check_desc(const struct perfmon_set_desc *desc, struct perfmon_error *err)
{
	return perfmon_check_reserved(desc->reserved0, err) ?:
	       perfmon_check_reserved(desc->reserved, err) ?:
	       perfmon_check_flags(desc->flags, SET_FLAGS, err) ?:
	       perfmon_check_exclusive(desc->flags, SET_FLAGS, err);
}

static int name_once(struct perfmon_context *ctx, u16 id, struct perfmon_error *err)
{
	if (xa_get_mark(&ctx->sets, id, NAMED))
		return perfmon_refuse(err, PERFMON_E_SET_TWICE, PERFMON_F_SET, id);
	xa_set_mark(&ctx->sets, id, NAMED);
	return 0;
}

static int prepare_create(struct perfmon_context *ctx, const struct perfmon_set_desc *desc,
			  struct perfmon_error *err)
{
	int ret;

	if ((desc->flags & PERFMON_SET_SWITCH_TIME) && !desc->timeout_ns)
		return perfmon_refuse(err, PERFMON_E_NO_TIMEOUT, PERFMON_F_TIMEOUT, 0);
	if (xa_load(&ctx->sets, desc->set))
		return 0;

	if (ctx->nr_sets == PERFMON_MAX_SETS)
		return perfmon_refuse(err, PERFMON_E_TOO_MANY_SETS, PERFMON_F_SET,
				      PERFMON_MAX_SETS);
	ret = add_set(ctx, ctx->model, desc->set, err);
	if (!ret)
		xa_set_mark(&ctx->sets, desc->set, NEW);
	return ret;
}

/* A set that exists keeps its PMDs and starts afresh in all else. */
static void apply_create(struct perfmon_context *ctx, const struct perfmon_set_desc *desc)
{
	struct perfmon_set *set = xa_load(&ctx->sets, desc->set);

	reset_config(ctx, ctx->model, set->config);
	set->flags = desc->flags;
	set->timeout_ns = desc->flags & PERFMON_SET_SWITCH_TIME ? desc->timeout_ns : 0;
	perfmon_live_reset(&ctx->instance, set->id);
}

static int prepare_delete(struct perfmon_context *ctx, const struct perfmon_set_desc *desc,
			  struct perfmon_error *err)
{
	if (!desc->set)
		return perfmon_refuse(err, PERFMON_E_SET_ZERO, PERFMON_F_SET, 0);
	return xa_load(&ctx->sets, desc->set) ? 0 : perfmon_no_set(err, desc->set);
}

static void apply_delete(struct perfmon_context *ctx, const struct perfmon_set_desc *desc)
{
	perfmon_sets_remove(ctx, xa_load(&ctx->sets, desc->set));
}

/* @prepare does all that can fail, so that the vector applies whole or not at all. */
static int edit_sets(struct perfmon_context *ctx, struct perfmon_request *req,
		     prepare_fn prepare, apply_fn apply)
{
	const struct perfmon_set_desc *descs = req->args;
	unsigned int i, done;
	int ret = 0;

	lockdep_assert_held(&ctx->mutex);

	if (perfmon_scope_has_target(&ctx->scope))
		return perfmon_fail(&req->err, PERFMON_E_LOADED);

	for (done = 0; done < req->count; done++) {
		ret = check_desc(&descs[done], &req->err) ?:
		      prepare(ctx, &descs[done], &req->err) ?:
		      name_once(ctx, descs[done].set, &req->err);
		if (ret) {
			perfmon_blame(&req->err, done, PERFMON_NO_REG, descs[done].set);
			break;
		}
	}

	for (i = 0; i < done; i++) {
		bool is_new = xa_get_mark(&ctx->sets, descs[i].set, NEW);

		xa_clear_mark(&ctx->sets, descs[i].set, NAMED);
		xa_clear_mark(&ctx->sets, descs[i].set, NEW);
		if (!ret)
			apply(ctx, &descs[i]);
		else if (is_new)
			apply_delete(ctx, &descs[i]);
	}
	return ret;
}

int perfmon_create_sets(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return edit_sets(ctx, req, prepare_create, apply_create);
}

int perfmon_delete_sets(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return edit_sets(ctx, req, prepare_delete, apply_delete);
}
