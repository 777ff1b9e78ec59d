// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the driver when a CPU that is counting goes idle and wakes. A deep stop
 * state loses the PMU's registers, and power9_idle_stop() restores neither the
 * counters nor the upper half of MMCR1. Only an instance on a CPU is still in
 * the PMU by then.
 */
#include <trace/events/power.h>

#include "engine/direct.h"
#include "idle.h"

static DEFINE_MUTEX(watch_lock);
static const struct perfmon_idle_ops *watcher;
static unsigned int users;

static void probe_cpu_idle(void *data, unsigned int state, unsigned int cpu)
{
	const struct perfmon_idle_ops *ops = data;
	struct perfmon_instance *inst;
	unsigned long flags;

	/* Some idle routines return with interrupts on. */
	local_irq_save(flags);
	inst = __this_cpu_read(perfmon_direct_running);
	if (inst) {
		perfmon_gate_enter(inst, cpu);
		/* An overflow may have masked it before we had the gate. */
		if (perfmon_engine_runs(inst))
			(state == (unsigned int)PWR_EVENT_EXIT ? ops->exit : ops->enter)(inst);
		perfmon_serve_and_leave(inst);
	}
	local_irq_restore(flags);
}

int perfmon_idle_watch(const struct perfmon_idle_ops *ops)
{
	int ret;

	mutex_lock(&watch_lock);
	ret = users ? 0 : register_trace_cpu_idle(probe_cpu_idle, (void *)ops);
	if (!ret) {
		watcher = ops;
		users++;
	}
	mutex_unlock(&watch_lock);
	return ret;
}

/* The probe uses no data that goes away. The module's exit waits for calls under way. */
void perfmon_idle_unwatch(void)
{
	mutex_lock(&watch_lock);
	if (!--users)
		unregister_trace_cpu_idle(probe_cpu_idle, (void *)watcher);
	mutex_unlock(&watch_lock);
}
