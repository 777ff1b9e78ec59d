/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_POWERPC_IDLE_H
#define PERFMON_POWERPC_IDLE_H

struct perfmon_instance;

/* Called under the gate of the instance that is in this CPU's PMU */
struct perfmon_idle_ops {
	void (*enter)(struct perfmon_instance *inst);
	void (*exit)(struct perfmon_instance *inst);
};

/* These come in pairs, and may sleep. */
int perfmon_idle_watch(const struct perfmon_idle_ops *ops);
void perfmon_idle_unwatch(void);

#endif
