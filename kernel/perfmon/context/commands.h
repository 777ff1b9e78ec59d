/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The commands that act on a context. Documentation/ioctl.md describes each.
 */
#ifndef PERFMON_CONTEXT_COMMANDS_H
#define PERFMON_CONTEXT_COMMANDS_H

#include "context.h"

/* Under the mutex */
int perfmon_context_create(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_pmcs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_ibrs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_dbrs(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_write_pmds(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_create_sets(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_delete_sets(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_load(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_unload(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_tallies(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_start_with_set(struct perfmon_context *ctx, struct perfmon_request *req);

/* These take the mutex themselves, if they have to. @err may be NULL. */
int perfmon_read_pmds(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_consume(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_file(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_snapshot(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_start(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_stop(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_restart(struct perfmon_context *ctx, struct perfmon_error *err);
void perfmon_stop_blocking(struct perfmon_context *ctx);

static inline int perfmon_no_set(struct perfmon_error *err, u16 id)
{
	return perfmon_refuse(err, PERFMON_E_NO_SET, PERFMON_F_SET, id);
}

#endif
