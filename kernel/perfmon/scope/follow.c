// SPDX-License-Identifier: GPL-2.0
/*
 * What a fork, an exec, an exit and a migration mean to the scopes that watch the thread.
 */
#include <linux/binfmts.h>
#include <linux/cgroup.h>

#include "instance/hold.h"
#include "instance/task_record.h"
#include "kcompat/exec.h"
#include "target.h"

/* For each instance that is resident for the current thread, and watches @task too */
static void record_for_residents(enum perfmon_record_type type, struct task_struct *task)
{
	struct perfmon_cpu *cpu = this_cpu_ptr(&perfmon_cpus);
	struct perfmon_instance *inst;

	perfmon_for_each_resident(inst, cpu) {
		if (!(inst->flags & PERFMON_CTX_TASKS) ||
		    (!perfmon_is_system_wide(inst) && !perfmon_visitor_claim_on(inst, task)))
			continue;
		perfmon_gate_enter(inst, smp_processor_id());
		perfmon_record_task(inst, type, task);
		perfmon_serve_and_leave(inst);
	}
}

void perfmon_follow_fork(struct task_struct *child)
{
	unsigned long flags;

	local_irq_save(flags);
	if (!(child->flags & PF_KTHREAD))
		perfmon_trees_adopt(child);
	record_for_residents(PERFMON_RECORD_FORK, child);
	local_irq_restore(flags);
}

/* The current thread leaves the scope of each claim on it. */
static void end_claims(enum perfmon_end end)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim(claim, current) {
		struct perfmon_instance *inst = perfmon_enter_resident(claim);

		if (inst) {
			perfmon_record_task(inst, PERFMON_RECORD_EXIT, current);
			if (inst->whole)
				perfmon_resident_dismiss(inst);
			else
				perfmon_instance_detach(inst, end);
			perfmon_serve_and_leave(inst);
		}
		if (!claim->inst)
			perfmon_tree_leave(claim, end);
	}
	perfmon_settle_turns(this_cpu_ptr(&perfmon_cpus));
}

static void carry_claims_through_exec(void)
{
	struct perfmon_instance *inst;
	struct perfmon_claim *claim;

	perfmon_for_each_claim(claim, current) {
		if (!claim->inst) {
			perfmon_tree_follow_exec(claim);
			continue;
		}
		inst = perfmon_enter_resident(claim);
		if (!inst)
			continue;
		perfmon_thread_note_ids(inst);	/* a thread that execs takes its leader's id */
		if (inst->start_on_exec)
			perfmon_start_or_stop(inst, true);
		perfmon_serve_and_leave(inst);
	}
	perfmon_settle_turns(this_cpu_ptr(&perfmon_cpus));
}

void perfmon_follow_exec(struct linux_binprm *bprm)
{
	unsigned long flags;

	local_irq_save(flags);
	perfmon_residents_update(NULL);
	/* A privileged program leaves the scope, whoever loaded it. So it does under perf_event. */
	if (bprm->secureexec || !perfmon_current_is_dumpable())
		end_claims(PERFMON_END_EXEC);
	else
		carry_claims_through_exec();
	record_for_residents(PERFMON_RECORD_EXEC, current);
	local_irq_restore(flags);
}

void perfmon_follow_exit(void)
{
	unsigned long flags;

	/* Either we see a claim, or whoever makes it sees PF_EXITING. */
	smp_mb();
	local_irq_save(flags);
	perfmon_residents_update(NULL);
	end_claims(PERFMON_END_EXIT);
	record_for_residents(PERFMON_RECORD_EXIT, current);
	local_irq_restore(flags);
}

/* It is counted when a thread next comes to that CPU. */
void perfmon_follow_migration(struct task_struct *task, int cpu)
{
	struct perfmon_claim *claim;

	if (task_cpu(task) == cpu)
		return;
	rcu_read_lock();
	perfmon_for_each_claim(claim, task)
		atomic_inc(&claim->migrations);
	perfmon_for_each_claim_in(claim, &per_cpu(perfmon_cpus, cpu).watchers)
		if (!claim->cgroup || task_under_cgroup_hierarchy(task, claim->cgroup))
			atomic_inc(&claim->migrations);
	rcu_read_unlock();
}
