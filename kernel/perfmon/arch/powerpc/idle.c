// SPDX-License-Identifier: GPL-2.0
/*
 * Tells the driver when a CPU that is counting goes idle and wakes. A deep stop
 * state loses the PMU's registers, and power9_idle_stop() restores neither the
 * counters nor the upper half of MMCR1. Only a system-wide context is still in
 * the PMU by then.
 */
#include <trace/events/power.h>

#include "engine/direct.h"
#include "idle.h"

static DEFINE_MUTEX(watch_lock);
static const struct perfmon_idle_ops *watcher;

static void probe_cpu_idle(void *data, unsigned int state, unsigned int cpu)
{
	const struct perfmon_idle_ops *ops = data;
	struct perfmon_context *ctx;
	unsigned long flags;

	/* Some idle routines return with interrupts on. */
	local_irq_save(flags);
	ctx = __this_cpu_read(perfmon_direct_running);
	if (ctx) {
		perfmon_gate_enter(ctx, cpu);
		/* An overflow may have masked it before we had the gate. */
		if (perfmon_engine_runs(ctx))
			(state == (unsigned int)PWR_EVENT_EXIT ? ops->exit : ops->enter)(ctx);
		perfmon_gate_leave(ctx);
	}
	local_irq_restore(flags);
}

int perfmon_idle_watch(const struct perfmon_idle_ops *ops)
{
	int ret;

	mutex_lock(&watch_lock);
	ret = watcher ? 0 : register_trace_cpu_idle(probe_cpu_idle, (void *)ops);
	if (!ret)
		watcher = ops;
	mutex_unlock(&watch_lock);
	return ret;
}

void perfmon_idle_unwatch(void)
{
	mutex_lock(&watch_lock);
	if (watcher)
		unregister_trace_cpu_idle(probe_cpu_idle, (void *)watcher);
	watcher = NULL;
	mutex_unlock(&watch_lock);
}

/* The probe uses no data that goes away, so only the module's text must outlast it. */
void perfmon_idle_exit(void)
{
	tracepoint_synchronize_unregister();
}
