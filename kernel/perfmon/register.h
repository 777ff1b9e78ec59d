/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_REGISTER_H
#define PERFMON_REGISTER_H

#include "context.h"

/* pmc.c, under the mutex */
int perfmon_write_pmcs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_ibrs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_dbrs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_config_bind(struct perfmon_context *ctx, const struct perfmon_set *set,
			struct perfmon_config *config, bool active, struct perfmon_error *err);

/* pmd.c. Reading takes the mutex itself, if it has to. */
int perfmon_write_pmds(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_read_pmds(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_snapshot(struct perfmon_context *ctx, struct perfmon_error *err);

/* Whether a counter set up like this is meant to overflow */
static inline bool perfmon_wants_overflow(bool notify, u64 value, u64 short_reset)
{
	return notify || (s64)value < 0 || (s64)short_reset < 0;
}

#endif
