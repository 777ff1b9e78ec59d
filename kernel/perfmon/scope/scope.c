// SPDX-License-Identifier: GPL-2.0
/*
 * What claiming and releasing have in common for every kind of target.
 */
#include <linux/sched/signal.h>

#include "instance/defer.h"
#include "target.h"

DEFINE_PER_CPU(struct perfmon_residents, perfmon_residents);
DEFINE_MUTEX(perfmon_targets_lock);

static int begin_claim(struct perfmon_scope *scope, struct perfmon_error *err)
{
	lockdep_assert_held(scope->inst->mutex);

	put_pid(scope->loader);
	scope->loader = get_pid(task_tgid(current));
	return perfmon_hooks_get(err);
}

/* The hooks stay for as long as the scope has a target. */
static int end_claim(struct perfmon_scope *scope, int ret)
{
	if (!perfmon_scope_has_target(scope))
		perfmon_hooks_put();
	return ret;
}

int perfmon_scope_claim_thread(struct perfmon_scope *scope, struct task_struct *task,
			       struct perfmon_error *err)
{
	return begin_claim(scope, err) ?: end_claim(scope, perfmon_thread_claim(scope, task, err));
}

int perfmon_scope_claim_cpu(struct perfmon_scope *scope, int cpu, struct perfmon_error *err)
{
	return begin_claim(scope, err) ?: end_claim(scope, perfmon_cpu_claim(scope, cpu, err));
}

/* Unload the instance and give up the target, if there is one. */
void perfmon_scope_release(struct perfmon_scope *scope)
{
	lockdep_assert_held(scope->inst->mutex);

	if (!perfmon_scope_has_target(scope))
		return;
	perfmon_instance_unload(scope->inst);
	scope->unclaim(scope);
	scope->unclaim = NULL;
	perfmon_hooks_put();
}

/* For a target that has gone away, and for a CPU, which has no thread to do its work */
static void run_worker(struct work_struct *work)
{
	struct perfmon_instance *inst = container_of(work, struct perfmon_instance, work);

	mutex_lock(inst->mutex);
	perfmon_scope_release_if_detached(inst->scope);
	mutex_unlock(inst->mutex);
	perfmon_catch_up(inst);
}

void perfmon_scope_init(struct perfmon_scope *scope, struct perfmon_instance *inst,
			struct kref *kref, void (*free)(struct kref *kref))
{
	scope->inst = inst;
	scope->kref = kref;
	scope->free = free;
	inst->scope = scope;
	INIT_WORK(&inst->work, run_worker);
}

void perfmon_scope_destroy(struct perfmon_scope *scope)
{
	put_pid(scope->loader);
}

int perfmon_scopes_init(void)
{
	return perfmon_cpus_init();
}

void perfmon_scopes_exit(void)
{
	perfmon_cpus_exit();
	perfmon_hooks_exit();
}
