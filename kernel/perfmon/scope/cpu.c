// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU as scope: claiming it, sharing it with the instances of threads, and
 * letting go when it goes offline.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

#include "instance/hold.h"
#include "target.h"

/* Under perfmon_targets_lock */
static DEFINE_PER_CPU(struct perfmon_instance *, holders);

static enum cpuhp_state hotplug_state;

static struct perfmon_instance *holder_of(int cpu)
{
	struct perfmon_instance *holder = per_cpu(holders, cpu);

	lockdep_assert_held(&perfmon_targets_lock);
	return holder && READ_ONCE(holder->attached) ? holder : NULL;
}

static void displace_thread(struct perfmon_instance *system, bool displaced)
{
	struct perfmon_instance *thread = __this_cpu_read(perfmon_residents.thread);

	if (!thread || !perfmon_displaces(system, thread))
		return;
	perfmon_gate_enter(thread, smp_processor_id());
	if (displaced)
		perfmon_hold(thread, PERFMON_HOLD_DISPLACED);
	else
		perfmon_unhold(thread, PERFMON_HOLD_DISPLACED);
	perfmon_serve_and_leave(thread);
}

static void vacate(struct perfmon_instance *inst)
{
	__this_cpu_write(perfmon_residents.system, NULL);
	displace_thread(inst, false);
}

static const struct perfmon_scope_ops cpu_ops = {
	.vacate = vacate,
};

/* Runs on the CPU. */
static void attach(void *info)
{
	struct perfmon_instance *inst = info;

	perfmon_gate_enter(inst, -1);
	inst->scope_ops = &cpu_ops;
	WRITE_ONCE(inst->attached, true);
	WRITE_ONCE(inst->cpu, smp_processor_id());
	__this_cpu_write(perfmon_residents.system, inst);
	displace_thread(inst, true);
	perfmon_unhold(inst, PERFMON_HOLD_AWAY);
	perfmon_serve_and_leave(inst);
}

/* If the CPU went offline and came back, another may hold it by now. */
static void unclaim(struct perfmon_scope *scope)
{
	struct perfmon_instance *inst = scope->inst;

	mutex_lock(&perfmon_targets_lock);
	if (per_cpu(holders, inst->target_cpu) == inst)
		per_cpu(holders, inst->target_cpu) = NULL;
	mutex_unlock(&perfmon_targets_lock);
}

static int claim_online(struct perfmon_scope *scope, int cpu, struct perfmon_error *err)
{
	struct perfmon_instance *holder = holder_of(cpu);

	if (!cpu_online(cpu))
		return perfmon_fail(err, PERFMON_E_NO_CPU);
	if (holder)
		return perfmon_target_busy(holder, PERFMON_E_CPU_BUSY, err);

	per_cpu(holders, cpu) = scope->inst;
	scope->inst->target_cpu = cpu;
	scope->unclaim = unclaim;
	smp_call_function_single(cpu, attach, scope->inst, true);
	return 0;
}

/* @cpu is a possible one. */
int perfmon_cpu_claim(struct perfmon_scope *scope, int cpu, struct perfmon_error *err)
{
	int ret;

	cpus_read_lock();
	mutex_lock(&perfmon_targets_lock);
	ret = claim_online(scope, cpu, err);
	mutex_unlock(&perfmon_targets_lock);
	cpus_read_unlock();
	return ret;
}

/* Refuse a thread that would be displaced on every CPU that it may use. */
int perfmon_cpus_leave_room(struct perfmon_instance *inst, struct task_struct *task,
			    struct perfmon_error *err)
{
	struct perfmon_instance *holder = NULL;
	int cpu;

	for_each_cpu_and(cpu, &task->cpus_mask, cpu_online_mask) {
		holder = holder_of(cpu);
		if (!perfmon_displaces(holder, inst))
			return 0;
	}
	return holder ? perfmon_target_busy(holder, PERFMON_E_CPU_BUSY, err) : 0;
}

static int follow_offline(struct perfmon_instance *inst, void *unused)
{
	perfmon_instance_detach(inst, PERFMON_END_CPU_OFFLINE);
	return 0;
}

/* Runs on the CPU itself, before perf_event takes its events away. */
static int going_offline(unsigned int cpu)
{
	struct perfmon_instance *inst;

	local_irq_disable();
	inst = __this_cpu_read(perfmon_residents.system);
	if (inst) {
		perfmon_gate_enter(inst, cpu);
		perfmon_call_entered(inst, follow_offline, NULL);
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
