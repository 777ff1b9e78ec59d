/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_CONTEXT_LEFTOVERS_H
#define PERFMON_CONTEXT_LEFTOVERS_H

#include "context.h"

/* Under the mutex, in this order, for a dialect that drops leftovers */
void perfmon_leftovers_delete_sets(struct perfmon_context *ctx, const struct perfmon_set *first);
void perfmon_leftovers_find(struct perfmon_context *ctx);
bool perfmon_leftovers_drop_one(struct perfmon_live_set *live, const struct perfmon_error *err);

#endif
