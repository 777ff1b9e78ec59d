// SPDX-License-Identifier: GPL-2.0
/*
 * System-wide contexts: claiming a CPU, sharing it with threads' contexts, and
 * letting go when it goes offline.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/nospec.h>

#include "access.h"
#include "hold.h"
#include "load.h"
#include "target.h"

/* Under perfmon_targets_lock */
static DEFINE_PER_CPU(struct perfmon_context *, holders);

static enum cpuhp_state hotplug_state;

static struct perfmon_context *holder_of(int cpu)
{
	struct perfmon_context *holder = per_cpu(holders, cpu);

	lockdep_assert_held(&perfmon_targets_lock);
	return holder && READ_ONCE(holder->attached) ? holder : NULL;
}

static void displace_thread(struct perfmon_context *system, bool displaced)
{
	struct perfmon_context *thread = __this_cpu_read(perfmon_residents.thread);

	if (!thread || !perfmon_displaces(system, thread))
		return;
	perfmon_gate_enter(thread, smp_processor_id());
	if (displaced)
		perfmon_hold(thread, PERFMON_HOLD_DISPLACED);
	else
		perfmon_unhold(thread, PERFMON_HOLD_DISPLACED);
	perfmon_gate_leave(thread);
}

static void move_in(void *info)
{
	struct perfmon_context *ctx = info;

	perfmon_gate_enter(ctx, -1);
	WRITE_ONCE(ctx->attached, true);
	WRITE_ONCE(ctx->cpu, smp_processor_id());
	__this_cpu_write(perfmon_residents.system, ctx);
	displace_thread(ctx, true);
	perfmon_unhold(ctx, PERFMON_HOLD_AWAY);
	perfmon_gate_leave(ctx);
}

/* Under the gate, with counting stopped */
void perfmon_cpu_vacate(struct perfmon_context *ctx)
{
	__this_cpu_write(perfmon_residents.system, NULL);
	displace_thread(ctx, false);
}

static int claim_online(struct perfmon_context *ctx, int cpu, struct perfmon_error *err)
{
	struct perfmon_context *holder = holder_of(cpu);

	if (!cpu_online(cpu))
		return perfmon_fail(err, PERFMON_E_NO_CPU);
	if (holder)
		return perfmon_target_busy(holder, PERFMON_E_CPU_BUSY, err);

	per_cpu(holders, cpu) = ctx;
	ctx->target_cpu = cpu;
	ctx->claimed = true;
	smp_call_function_single(cpu, move_in, ctx, true);
	return 0;
}

int perfmon_cpu_claim(struct perfmon_context *ctx, int cpu, struct perfmon_error *err)
{
	int ret = perfmon_may_watch_cpu(err);

	if (ret)
		return ret;
	if (cpu == PERFMON_TARGET_SELF)
		cpu = raw_smp_processor_id();
	if (cpu < 0 || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return perfmon_fail(err, PERFMON_E_NO_CPU);

	cpus_read_lock();
	mutex_lock(&perfmon_targets_lock);
	ret = claim_online(ctx, array_index_nospec(cpu, nr_cpu_ids), err);
	mutex_unlock(&perfmon_targets_lock);
	cpus_read_unlock();
	return ret;
}

void perfmon_cpu_unclaim(struct perfmon_context *ctx)
{
	mutex_lock(&perfmon_targets_lock);
	if (per_cpu(holders, ctx->target_cpu) == ctx)
		per_cpu(holders, ctx->target_cpu) = NULL;
	mutex_unlock(&perfmon_targets_lock);
}

/* Refuse a thread that would be displaced on every CPU that it may use. */
int perfmon_cpus_leave_room(struct perfmon_context *ctx, struct task_struct *task,
			    struct perfmon_error *err)
{
	struct perfmon_context *holder = NULL;
	int cpu;

	for_each_cpu_and(cpu, &task->cpus_mask, cpu_online_mask) {
		holder = holder_of(cpu);
		if (!perfmon_displaces(holder, ctx))
			return 0;
	}
	return holder ? perfmon_target_busy(holder, PERFMON_E_CPU_BUSY, err) : 0;
}

/* Runs on the CPU itself, before perf_event takes its events away. */
static int going_offline(unsigned int cpu)
{
	struct perfmon_context *ctx;

	local_irq_disable();
	ctx = __this_cpu_read(perfmon_residents.system);
	if (ctx) {
		perfmon_gate_enter(ctx, cpu);
		perfmon_observe(ctx);
		perfmon_detach(ctx, PERFMON_END_CPU_OFFLINE);
		perfmon_gate_leave(ctx);
	}
	local_irq_enable();
	return 0;
}

int perfmon_cpus_init(void)
{
	int ret = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "perfmon:online", NULL,
					    going_offline);

	hotplug_state = ret;
	return min(ret, 0);
}

void perfmon_cpus_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
