/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_LOAD_H
#define PERFMON_LOAD_H

#include "context.h"

/* How many contexts are loaded onto threads [0] and onto CPUs [1] */
extern atomic_t perfmon_loaded[2];

/* Under the mutex */
int perfmon_load(struct perfmon_context *ctx, struct perfmon_request *req);
int perfmon_unload(struct perfmon_context *ctx, struct perfmon_request *req);
void perfmon_release_if_detached(struct perfmon_context *ctx);

/* Under the gate */
void perfmon_detach(struct perfmon_context *ctx, enum perfmon_end end);

void perfmon_load_exit(void);

#endif
