// SPDX-License-Identifier: GPL-2.0
/*
 * What claiming and releasing have in common for every kind of target.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "instance/defer.h"
#include "target.h"

static int begin_claim(struct perfmon_scope *scope, struct perfmon_error *err)
{
	u32 needs_fork = PERFMON_CTX_TREE | PERFMON_CTX_TASKS | PERFMON_CTX_TASK_PMDS;

	lockdep_assert_held(scope->inst->mutex);

	put_pid(scope->loader);
	scope->loader = get_pid(task_tgid(current));
	return perfmon_hooks_get(scope->inst->flags & needs_fork, err);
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

int perfmon_scope_claim_tree(struct perfmon_scope *scope, struct task_struct *task, u32 load_flags,
			     const struct cred *like, struct perfmon_error *err)
{
	/* There, no memory can be had without sleeping, and the fork hook needs some. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		pr_err_once("perfmon: trees cannot be followed on a realtime kernel\n");
		return perfmon_fail(err, PERFMON_E_KERNEL_SUPPORT);
	}
	return begin_claim(scope, err) ?:
	       end_claim(scope, perfmon_tree_claim(scope, task, load_flags, like, err));
}

int perfmon_scope_claim_cgroup(struct perfmon_scope *scope, int fd, struct perfmon_error *err)
{
	return begin_claim(scope, err) ?: end_claim(scope, perfmon_cgroup_claim(scope, fd, err));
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
void perfmon_scope_work(struct work_struct *work)
{
	struct perfmon_instance *inst = container_of(work, struct perfmon_instance, work);

	mutex_lock(inst->mutex);
	perfmon_scope_release_if_detached(inst->scope);
	mutex_unlock(inst->mutex);
	perfmon_catch_up(inst);
}

void perfmon_scope_init(struct perfmon_scope *scope, struct perfmon_instance *inst)
{
	scope->inst = inst;
	inst->scope = scope;
	INIT_WORK(&inst->work, perfmon_scope_work);
}

/* The parts come before the whole, to which they may still hand a message. */
void perfmon_scope_destroy(struct perfmon_scope *scope)
{
	if (scope->parts)
		perfmon_parts_destroy(scope);
	perfmon_instance_destroy(scope->inst);
	perfmon_tree_delete(scope);
	put_pid(scope->loader);
}

void perfmon_scope_free(struct perfmon_scope *scope)
{
	if (scope->parts)
		perfmon_parts_free(scope);
	kfree(scope->inst->keys);
}

int perfmon_scopes_init(void)
{
	perfmon_turns_init();
	return perfmon_cpus_init();
}

void perfmon_scopes_exit(void)
{
	perfmon_cpus_exit();
	perfmon_hooks_exit();
	/* A hook that is still under way could start either of the next two again. */
	tracepoint_synchronize_unregister();
	perfmon_cgroups_exit();
	perfmon_turns_exit();
}
