// SPDX-License-Identifier: GPL-2.0
/*
 * Event sets: making, deleting and inspecting them. They are made and deleted
 * only while the context is unloaded. switch.c gives them their turns.
 */
#include <linux/slab.h>

#include "hold.h"
#include "set.h"

#define SET_FLAGS	(PERFMON_SET_SWITCH_OVERFLOW | PERFMON_SET_SWITCH_TIME)
#define NAMED		XA_MARK_0	/* by the vector in hand */
#define NEW		XA_MARK_1	/* made for it */

typedef int (*prepare_fn)(struct perfmon_context *ctx, const struct perfmon_set_desc *desc,
			  struct perfmon_error *err);
typedef void (*apply_fn)(struct perfmon_context *ctx, const struct perfmon_set_desc *desc);

static size_t config_size(const struct perfmon_model *model)
{
	return sizeof(struct perfmon_config) + model->nr_pmcs * sizeof(u64);
}

struct perfmon_config *perfmon_config_copy(const struct perfmon_model *model,
					   const struct perfmon_config *config)
{
	struct perfmon_config *copy = kmemdup(config, config_size(model), GFP_KERNEL_ACCOUNT);

	if (copy)
		copy->engine_data = NULL;
	return copy;
}

static void reset_config(struct perfmon_context *ctx, const struct perfmon_model *model,
			 struct perfmon_config *config)
{
	unsigned int num;

	memset(config, 0, config_size(model));
	perfmon_for_each_reg(num, model->preset_pmcs)
		config->pmcs[num] = perfmon_pmc_forced(&model->pmcs[num], model->pmcs[num].initial,
						       perfmon_is_system_wide(ctx));
	config->counters = model->counters(model, config);
}

static void free_set(struct perfmon_set *set)
{
	kfree(set->config);
	kfree(set);
}

static struct perfmon_set *add_set(struct perfmon_context *ctx, const struct perfmon_model *model,
				   u16 id)
{
	struct perfmon_set *set;

	set = kzalloc(struct_size(set, pmds, model->nr_pmds), GFP_KERNEL_ACCOUNT);
	if (!set)
		return NULL;
	set->id = id;
	set->config = kmalloc(config_size(model), GFP_KERNEL_ACCOUNT);
	if (!set->config || xa_insert(&ctx->sets, id, set, GFP_KERNEL_ACCOUNT)) {
		free_set(set);
		return NULL;
	}
	reset_config(ctx, model, set->config);
	ctx->nr_sets++;
	return set;
}

static void remove_set(struct perfmon_context *ctx, struct perfmon_set *set)
{
	xa_erase(&ctx->sets, set->id);
	ctx->nr_sets--;
	free_set(set);
}

int perfmon_sets_init(struct perfmon_context *ctx, const struct perfmon_model *model,
		      struct perfmon_error *err)
{
	ctx->set = add_set(ctx, model, 0);
	return ctx->set ? 0 : perfmon_fail(err, PERFMON_E_NO_MEMORY);
}

void perfmon_sets_destroy(struct perfmon_context *ctx)
{
	struct perfmon_set *set;
	unsigned long id;

	xa_for_each(&ctx->sets, id, set)
		free_set(set);
	xa_destroy(&ctx->sets);
	ctx->nr_sets = 0;
}

/* Join the sets in a circle, in the order of their ids. */
void perfmon_sets_link(struct perfmon_context *ctx)
{
	struct perfmon_set *first = NULL, **link = &first, *set;
	unsigned long id;

	if (ctx->nr_sets == 1) {
		ctx->set->next = ctx->set;
		return;
	}
	xa_for_each(&ctx->sets, id, set) {
		*link = set;
		link = &set->next;
	}
	*link = first;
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
	if ((desc->flags & PERFMON_SET_SWITCH_TIME) && !desc->timeout_ns)
		return perfmon_refuse(err, PERFMON_E_NO_TIMEOUT, PERFMON_F_TIMEOUT, 0);
	if (xa_load(&ctx->sets, desc->set))
		return 0;

	if (ctx->nr_sets == PERFMON_MAX_SETS)
		return perfmon_refuse(err, PERFMON_E_TOO_MANY_SETS, PERFMON_F_SET,
				      PERFMON_MAX_SETS);
	if (!add_set(ctx, ctx->model, desc->set))
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	xa_set_mark(&ctx->sets, desc->set, NEW);
	return 0;
}

/* A set that exists keeps its PMDs and starts afresh in all else. */
static void apply_create(struct perfmon_context *ctx, const struct perfmon_set_desc *desc)
{
	struct perfmon_set *set = xa_load(&ctx->sets, desc->set);

	reset_config(ctx, ctx->model, set->config);
	ctx->stats.active_ns -= set->active_ns;
	set->flags = desc->flags;
	set->timeout_ns = desc->flags & PERFMON_SET_SWITCH_TIME ? desc->timeout_ns : 0;
	set->deadline_ns = set->timeout_ns;
	set->active_ns = 0;
	set->runs = 0;
	set->stalled = 0;
	set->ran = false;
}

static int prepare_delete(struct perfmon_context *ctx, const struct perfmon_set_desc *desc,
			  struct perfmon_error *err)
{
	if (!desc->set)
		return perfmon_refuse(err, PERFMON_E_SET_ZERO, PERFMON_F_SET, 0);
	return xa_load(&ctx->sets, desc->set) ? 0 : perfmon_no_set(err, desc->set);
}

static int fall_back_to_set_zero(struct perfmon_context *ctx, void *unused)
{
	ctx->set = xa_load(&ctx->sets, 0);
	return 0;
}

static void apply_delete(struct perfmon_context *ctx, const struct perfmon_set_desc *desc)
{
	struct perfmon_set *set = xa_load(&ctx->sets, desc->set);

	if (ctx->set == set)
		perfmon_run(ctx, fall_back_to_set_zero, NULL);
	ctx->stats.active_ns -= set->active_ns;
	remove_set(ctx, set);
}

static int edit_sets(struct perfmon_context *ctx, struct perfmon_request *req,
		     prepare_fn prepare, apply_fn apply)
{
	const struct perfmon_set_desc *descs = req->args;
	unsigned int i, done;
	int ret = 0;

	lockdep_assert_held(&ctx->mutex);

	if (ctx->claimed)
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
			remove_set(ctx, xa_load(&ctx->sets, descs[i].set));
	}
	return ret;
}

int perfmon_sets_create(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return edit_sets(ctx, req, prepare_create, apply_create);
}

int perfmon_sets_delete(struct perfmon_context *ctx, struct perfmon_request *req)
{
	return edit_sets(ctx, req, prepare_delete, apply_delete);
}

static int gather_info(struct perfmon_context *ctx, void *arg)
{
	struct perfmon_request *req = arg;
	struct perfmon_set_info *info = req->args;
	unsigned int i;

	perfmon_account(ctx);
	for (i = 0; i < req->count; i++, info++) {
		const struct perfmon_set *set = perfmon_set_find(ctx, info->set);

		*info = (struct perfmon_set_info) {
			.set = set->id,
			.flags = set->flags,
			.runs = set->runs,
			.active_ns = set->active_ns,
			.timeout_left_ns = set->timeout_ns ? perfmon_set_time_left(set) : 0,
			.overflowed_pmds = set->overflowed,
			.clock_pmds = set->config->stand_ins,
			.stalled_pmds = set->stalled,
		};
	}
	return 0;
}

int perfmon_sets_info(struct perfmon_context *ctx, struct perfmon_request *req)
{
	const struct perfmon_set_info *info = req->args;
	unsigned int i;
	int ret;

	for (i = 0; i < req->count; i++, info++) {
		ret = perfmon_check_reserved(info->reserved0, &req->err) ?:
		      perfmon_check_reserved(info->reserved, &req->err);
		if (!ret && !perfmon_set_find(ctx, info->set))
			ret = perfmon_no_set(&req->err, info->set);
		if (ret) {
			perfmon_blame(&req->err, i, PERFMON_NO_REG, info->set);
			return ret;
		}
	}
	return perfmon_run(ctx, gather_info, req);
}
