// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU as scope: claiming it, and letting go when it goes offline.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "instance/call.h"
#include "target.h"

static enum cpuhp_state hotplug_state;

static const struct perfmon_scope_ops cpu_ops = {
	.vacate = perfmon_resident_vacate,
};

/* Runs on the CPU. */
static void attach(void *info)
{
	struct perfmon_claim *claim = info;
	struct perfmon_instance *inst = claim->inst;

	perfmon_gate_enter(inst, -1);
	inst->scope_ops = &cpu_ops;
	inst->claim = claim;
	WRITE_ONCE(inst->attached, true);
	perfmon_resident_add(inst, claim, current);
	perfmon_serve_and_leave(inst);
	perfmon_settle_turns(this_cpu_ptr(&perfmon_cpus));
}

static void unclaim(struct perfmon_scope *scope)
{
	perfmon_claim_remove(scope->claim);
}

static int claim_online(struct perfmon_claim *claim, int cpu, struct perfmon_error *err)
{
	struct perfmon_scope *scope = claim->scope;
	int ret;

	if (!cpu_online(cpu))
		return perfmon_fail(err, PERFMON_E_NO_CPU);
	ret = perfmon_claim_add_to_cpu(claim, cpu, err);
	if (ret)
		return ret;

	scope->inst->target_cpu = cpu;
	scope->claim = claim;
	scope->unclaim = unclaim;
	smp_call_function_single(cpu, attach, claim, true);
	return 0;
}

/* @cpu is a possible one. */
int perfmon_cpu_claim(struct perfmon_scope *scope, int cpu, struct perfmon_error *err)
{
	struct perfmon_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!claim)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	perfmon_claim_init(claim, scope, scope->inst, NULL);
	claim->valid = true;

	cpus_read_lock();
	ret = claim_online(claim, cpu, err);
	cpus_read_unlock();
	if (ret)
		kfree(claim);
	return ret;
}

static bool keeps_the_pmu(const struct perfmon_instance *inst)
{
	return inst->model->engine->exclusive && !perfmon_shares(inst);
}

static struct perfmon_claim *keeper_of(int cpu)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim_in(claim, &per_cpu(perfmon_cpus, cpu).watchers)
		if (perfmon_claim_is_valid(claim) && keeps_the_pmu(claim->inst))
			return claim;
	return NULL;
}

/* Refuse a thread that would be displaced for good on every CPU that it may use. */
int perfmon_cpus_leave_room(struct perfmon_instance *inst, struct task_struct *task,
			    struct perfmon_error *err)
{
	struct perfmon_claim *keeper = NULL;
	int cpu;

	if (!keeps_the_pmu(inst))
		return 0;
	for_each_cpu_and(cpu, &task->cpus_mask, cpu_online_mask) {
		keeper = keeper_of(cpu);
		if (!keeper)
			return 0;
	}
	return keeper ? perfmon_claim_blame(keeper, err) : 0;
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
	while ((inst = __this_cpu_read(perfmon_cpus.system_wide))) {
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
