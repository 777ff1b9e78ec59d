/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_POWERPC_IDLE_H
#define PERFMON_POWERPC_IDLE_H

struct perfmon_context;

/* Called under the gate of the context that is in this CPU's PMU */
struct perfmon_idle_ops {
	void (*enter)(struct perfmon_context *ctx);
	void (*exit)(struct perfmon_context *ctx);
};

/* Both may sleep, and do nothing the second time. */
int perfmon_idle_watch(const struct perfmon_idle_ops *ops);
void perfmon_idle_unwatch(void);

void perfmon_idle_exit(void);

#endif
