/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ABI_STATUS_H
#define PERFMON_ABI_STATUS_H

#include "context/context.h"

struct seq_file;

/* Commands, under the mutex */
int perfmon_set_info(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_stall_info(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_status(struct perfmon_context *ctx, struct perfmon_request *req);

void perfmon_status_show(struct perfmon_context *ctx, struct seq_file *seq);

#endif
