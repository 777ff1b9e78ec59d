/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_CONTROL_H
#define PERFMON_CONTROL_H

#include "context.h"

/* Under the mutex */
int perfmon_start_set(struct perfmon_context *ctx, struct perfmon_request *req);

/* These take the mutex themselves, if they have to. */
int perfmon_start(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_stop(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_restart(struct perfmon_context *ctx, struct perfmon_error *err);
int perfmon_consume(struct perfmon_context *ctx, struct perfmon_request *req);
void perfmon_stop_blocking(struct perfmon_context *ctx);

#endif
