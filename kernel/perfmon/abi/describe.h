/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ABI_DESCRIBE_H
#define PERFMON_ABI_DESCRIBE_H

#include "context/context.h"

/* Commands, under the mutex */
int perfmon_features(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_reg_info(struct perfmon_context *ctx, struct perfmon_request *req);

#endif
