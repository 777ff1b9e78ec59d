/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_SET_H
#define PERFMON_SET_H

#include "context.h"

struct perfmon_config *perfmon_config_copy(const struct perfmon_model *model,
					   const struct perfmon_config *config);

/* Under the mutex */
int perfmon_sets_init(struct perfmon_context *ctx, const struct perfmon_model *model,
		      struct perfmon_error *err);
void perfmon_sets_destroy(struct perfmon_context *ctx);
void perfmon_sets_link(struct perfmon_context *ctx);
void perfmon_set_select(struct perfmon_context *ctx, struct perfmon_set *set);
void perfmon_set_switch_if_due(struct perfmon_context *ctx);
int perfmon_sets_create(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_sets_delete(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_sets_info(struct perfmon_context *ctx, struct perfmon_request *req);

/* Once they are linked: every set, in turn from @first */
#define perfmon_for_each_set(set, first) \
	for (set = (first); set; set = set->next == (first) ? NULL : set->next)

/* Under the gate */
void perfmon_set_enter(struct perfmon_context *ctx, struct perfmon_set *set);
void perfmon_set_end_turn(struct perfmon_context *ctx);
void perfmon_set_switch(struct perfmon_context *ctx);
void perfmon_set_renew_timeout(struct perfmon_context *ctx);

/* Whether the active set is to be switched at its deadline */
static inline bool perfmon_set_is_ending(const struct perfmon_context *ctx)
{
	return ((ctx->set->flags & PERFMON_SET_SWITCH_TIME) || ctx->turn_over) && !ctx->switch_due;
}

static inline u64 perfmon_set_time_left(const struct perfmon_set *set)
{
	return set->deadline_ns - min(set->deadline_ns, set->active_ns);
}

/* Under either */
static inline struct perfmon_set *perfmon_set_find(struct perfmon_context *ctx, u16 id)
{
	struct perfmon_set *active = READ_ONCE(ctx->set);

	return likely(active->id == id) ? active : xa_load(&ctx->sets, id);
}

static inline int perfmon_no_set(struct perfmon_error *err, u16 id)
{
	return perfmon_refuse(err, PERFMON_E_NO_SET, PERFMON_F_SET, id);
}

#endif
