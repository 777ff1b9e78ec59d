// SPDX-License-Identifier: GPL-2.0
/*
 * A thread as scope.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "instance/call.h"
#include "target.h"

static const struct perfmon_scope_ops thread_ops = {
	.queue_on_thread = perfmon_claim_queue_work,
	.vacate = perfmon_resident_vacate,
};

void perfmon_thread_note_ids(struct perfmon_instance *inst)
{
	inst->sample.site.pid = task_tgid_nr_ns(inst->task, inst->pid_ns);
	inst->sample.site.tid = task_pid_nr_ns(inst->task, inst->pid_ns);
}

/* Floating events are cheaper to switch, and a member's own context shares them with the tree. */
static const struct perfmon_engine *engine_for(const struct perfmon_instance *inst)
{
	const struct perfmon_engine *engine = inst->model->engine;

	return engine->floating && perfmon_shares(inst) ? engine->floating : engine;
}

static int attach(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_claim *claim = arg;
	struct task_struct *task = claim->task;

	inst->scope_ops = &thread_ops;
	inst->engine = engine_for(inst);
	inst->claim = claim;
	inst->self_monitoring = task == current;
	WRITE_ONCE(inst->in_own_process, same_thread_group(task, current));
	WRITE_ONCE(inst->task, task);
	WRITE_ONCE(inst->attached, true);
	perfmon_thread_note_ids(inst);
	return 0;
}

static void unclaim(struct perfmon_scope *scope)
{
	struct task_struct *task = scope->claim->task;

	perfmon_claim_remove(scope->claim);
	WRITE_ONCE(scope->inst->task, NULL);
	put_task_struct(task);
}

int perfmon_thread_claim(struct perfmon_scope *scope, struct task_struct *task,
			 struct perfmon_error *err)
{
	struct perfmon_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	struct hlist_head *bucket = perfmon_claims_bucket(task);
	int ret;

	if (!claim)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	perfmon_claim_init(claim, scope, scope->inst, task);
	claim->valid = true;

	spin_lock_irq(&perfmon_claims_lock);
	ret = perfmon_claim_check_rivals(claim, bucket, err) ?:
	      perfmon_cpus_leave_room(scope->inst, task, err);
	if (!ret)
		hlist_add_head_rcu(&claim->node, bucket);
	spin_unlock_irq(&perfmon_claims_lock);
	if (ret) {
		kfree(claim);
		return ret;
	}

	get_task_struct(task);
	scope->claim = claim;
	scope->unclaim = unclaim;
	/* The instance is resident nowhere, so this runs in our own context. */
	perfmon_call_gated(scope->inst, attach, claim);

	/*
	 * Pairs with the barriers in perfmon_follow_exit() and in __schedule().
	 * A thread that leaves the CPU we are about to read finds the claim
	 * when it is next switched in.
	 */
	smp_mb();
	if (READ_ONCE(task->flags) & PF_EXITING)
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	smp_call_function_single(task_cpu(task), perfmon_residents_update, NULL, true);
	return 0;
}
