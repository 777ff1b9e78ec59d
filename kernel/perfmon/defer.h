/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_DEFER_H
#define PERFMON_DEFER_H

#include "context.h"

enum perfmon_deferred {
	PERFMON_DEFER_WAKE,	/* tell the readers */
	PERFMON_DEFER_SERVE,	/* look again, from an ordinary interrupt */
	PERFMON_DEFER_WORK,	/* do what needs the mutex */
};

void perfmon_defer_init(struct perfmon_context *ctx);
void perfmon_defer_flush(struct perfmon_context *ctx);
void perfmon_defer_thread_work(struct perfmon_context *ctx);
void perfmon_unblock(struct perfmon_context *ctx);

/* Under the gate, and not once unloaded: perfmon_defer_flush() relies on it. */
void perfmon_defer(struct perfmon_context *ctx, enum perfmon_deferred what);
void perfmon_defer_to_target(struct perfmon_context *ctx);

#endif
