/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_STATUS_H
#define PERFMON_STATUS_H

#include "context.h"

struct seq_file;

int perfmon_status(struct perfmon_context *ctx, struct perfmon_request *req);
void perfmon_status_show(struct perfmon_context *ctx, struct seq_file *seq);

#endif
