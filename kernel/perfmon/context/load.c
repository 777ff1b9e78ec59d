// SPDX-License-Identifier: GPL-2.0
/*
 * Loading and unloading. A load checks the caller's rights, has the scope claim
 * the target, binds the sets to the engine, and activates the instance.
 */
#include <linux/cred.h>
#include <linux/nospec.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "access.h"
#include "commands.h"
#include "instance/live.h"
#include "kcompat/exec.h"
#include "leftovers.h"

#define START_FLAGS	(PERFMON_LOAD_START | PERFMON_LOAD_START_ON_EXEC)
#define TREE_FLAGS	(PERFMON_LOAD_CHILDREN | PERFMON_LOAD_PRESENT_ONLY | PERFMON_LOAD_TALLY)

/* The descriptor may have changed hands since the PMCs were written. */
static int check_levels(struct perfmon_activation *how, struct perfmon_error *err)
{
	struct perfmon_live_set *live;
	int ret;

	perfmon_for_each_live_set(live, how->first) {
		if (!live->set->config->kernel_pmcs)
			continue;
		ret = perfmon_may_watch_kernel(err);
		how->show_kernel = !ret && perfmon_may_see_kernel();
		return ret;
	}
	return 0;
}

/* Whoever wrote the PMCs may have had more rights than the caller. */
static int check_reach(const struct perfmon_model *model, struct perfmon_live_set *first,
		       struct perfmon_error *err)
{
	struct perfmon_live_set *live;
	unsigned int num;

	if (!model->counts_others)
		return 0;
	perfmon_for_each_live_set(live, first)
		perfmon_for_each_reg(num, live->set->config->written)
			if (model->counts_others(num, live->set->config->pmcs[num]))
				return perfmon_may_watch_cpu(err);
	return 0;
}

/* The caller may watch @task. Without privilege, that goes only for threads like it. */
static int claim_process(struct perfmon_context *ctx, struct task_struct *task, u32 flags,
			 const struct cred *checked, struct perfmon_error *err)
{
	bool any = same_thread_group(task, current) ||
		   perfmon_may_watch_any_thread(ctx->flags & PERFMON_CTX_BLOCK);

	return perfmon_scope_claim_tree(&ctx->scope, task, flags, any ? NULL : checked, err);
}

/*
 * If the task's exec count is the same before the access check and at the claim,
 * the check was made on the program that it still runs. And as we hold its exec
 * lock for the claim, the exec hook will see that before the next program starts.
 */
static int check_and_claim(struct perfmon_context *ctx, struct task_struct *task, u32 flags,
			   struct perfmon_error *err)
{
	struct rw_semaphore *lock = perfmon_task_exec_lock(task);
	const struct cred *cred;
	bool checked = false;
	u64 execs = 0;
	int ret;

	for (;;) {
		if (down_read_killable(lock))
			return perfmon_fail(err, PERFMON_E_INTERRUPTED);
		if (checked && execs == perfmon_task_exec_count(task))
			break;
		execs = perfmon_task_exec_count(task);
		up_read(lock);

		ret = perfmon_may_watch_thread(task, ctx->flags & PERFMON_CTX_BLOCK, err);
		if (ret)
			return ret;
		checked = true;
	}
	if (ctx->flags & PERFMON_CTX_TREE) {
		cred = get_task_cred(task);
		ret = claim_process(ctx, task, flags, cred, err);
		put_cred(cred);
	} else {
		ret = perfmon_scope_claim_thread(&ctx->scope, task, err);
	}
	up_read(lock);
	return ret;
}

/* A process lives on after its first thread, but only a live one can be checked. */
static struct task_struct *find_thread(pid_t tid, bool any_of_process)
{
	struct task_struct *task, *thread;

	rcu_read_lock();
	task = pid_task(find_vpid(tid), PIDTYPE_PID);
	if (task && any_of_process && (task->flags & PF_EXITING)) {
		for_each_thread(task, thread) {
			if (!(thread->flags & (PF_EXITING | PF_IO_WORKER))) {
				task = thread;
				break;
			}
		}
	}
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

static int claim_thread_or_tree(struct perfmon_context *ctx, pid_t tid, u32 flags,
				struct perfmon_error *err)
{
	bool blocks = (ctx->flags & PERFMON_CTX_BLOCK) && !ctx->rules->allows_block_on_self;
	bool tree = ctx->flags & PERFMON_CTX_TREE;
	struct task_struct *task;
	int ret;

	if (!tid || tid == PERFMON_TARGET_SELF || tid == task_pid_vnr(current)) {
		if (blocks)
			return perfmon_fail(err, PERFMON_E_BLOCK_SELF);
		return tree ? claim_process(ctx, current, flags, NULL, err) :
			      perfmon_scope_claim_thread(&ctx->scope, current, err);
	}

	task = find_thread(tid, tree);
	if (!task)
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER))
		ret = perfmon_fail(err, PERFMON_E_KERNEL_THREAD);
	else if (tree && blocks && same_thread_group(task, current))
		ret = perfmon_fail(err, PERFMON_E_BLOCK_SELF);
	else
		ret = check_and_claim(ctx, task, flags, err);
	put_task_struct(task);
	return ret;
}

static int claim_cpu(struct perfmon_context *ctx, int cpu, struct perfmon_error *err)
{
	int ret = perfmon_may_watch_cpu(err);

	if (ret)
		return ret;
	if (cpu == PERFMON_TARGET_SELF)
		cpu = raw_smp_processor_id();
	if (cpu < 0 || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return perfmon_fail(err, PERFMON_E_NO_CPU);
	return perfmon_scope_claim_cpu(&ctx->scope, array_index_nospec(cpu, nr_cpu_ids), err);
}

static int claim_target(struct perfmon_context *ctx, const struct perfmon_load *args,
			struct perfmon_error *err)
{
	int target = args->target, ret;

	if (ctx->flags & PERFMON_CTX_SYSTEM_WIDE)
		ret = claim_cpu(ctx, target, err);
	else if (ctx->flags & PERFMON_CTX_CGROUP)
		ret = perfmon_may_watch_cpu(err) ?: perfmon_scope_claim_cgroup(&ctx->scope, target, err);
	else
		ret = claim_thread_or_tree(ctx, target, args->flags, err);

	if (ret && err->field == PERFMON_F_NONE) {
		err->field = PERFMON_F_TARGET;
		err->value = target;
	}
	return ret;
}

static int bind_sets(struct perfmon_context *ctx, struct perfmon_live_set *first,
		     struct perfmon_error *err)
{
	struct perfmon_instance *inst = &ctx->instance;
	struct perfmon_live_set *live;
	int ret = 0;

	if (ctx->rules->drops_leftovers)
		perfmon_leftovers_find(ctx);
	perfmon_for_each_live_set(live, first) {
		do {
			ret = perfmon_live_bind(inst, live, live->set->config, &live->binding,
						live == first, err);
		} while (ret && perfmon_leftovers_drop_one(live, err));
		if (ret)
			break;
	}
	ctx->events_refused = ret;
	return ret;
}

/* With no ring, a counter that notifies would wait for RESTART. */
static int check_spread_sets(struct perfmon_context *ctx, struct perfmon_live_set *first,
			     struct perfmon_error *err)
{
	struct perfmon_live_set *live;
	int ret;

	perfmon_for_each_live_set(live, first) {
		if (ctx->output.buffer.memory || !live->set->notify)
			continue;
		ret = perfmon_fail(err, PERFMON_E_NOT_RING);
		perfmon_blame(err, PERFMON_NO_INDEX, __ffs64(live->set->notify), live->id);
		return ret;
	}
	return 0;
}

static int make_ready(struct perfmon_context *ctx, const struct perfmon_activation *how,
		      struct perfmon_error *err)
{
	if (ctx->scope.parts)
		return check_spread_sets(ctx, how->first, err) ?:
		       perfmon_parts_load(&ctx->scope, how, err);
	return perfmon_instance_reserve(&ctx->instance, err) ?: bind_sets(ctx, how->first, err);
}

static int check_flags(const struct perfmon_context *ctx, u32 flags, struct perfmon_error *err)
{
	int ret = perfmon_check_flags(flags, START_FLAGS | TREE_FLAGS, err) ?:
		  perfmon_check_exclusive(flags, START_FLAGS, err) ?:
		  perfmon_check_exclusive(flags, PERFMON_LOAD_CHILDREN | PERFMON_LOAD_PRESENT_ONLY, err);

	if (ret)
		return ret;
	if ((ctx->flags & (PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_CGROUP)) &&
	    (flags & PERFMON_LOAD_START_ON_EXEC))
		return perfmon_refuse(err, PERFMON_E_FLAG_CONFLICT, PERFMON_F_FLAGS,
				      PERFMON_LOAD_START_ON_EXEC);
	if (!(ctx->flags & PERFMON_CTX_TREE) && (flags & TREE_FLAGS))
		return perfmon_refuse(err, PERFMON_E_SCOPE, PERFMON_F_FLAGS, flags & TREE_FLAGS);
	return 0;
}

int perfmon_load(struct perfmon_context *ctx, struct perfmon_request *req)
{
	bool system_wide = ctx->flags & PERFMON_CTX_SYSTEM_WIDE;
	struct perfmon_messages *messages = &ctx->output.messages;
	struct perfmon_instance *inst = &ctx->instance;
	const struct perfmon_load *args = req->args;
	struct perfmon_activation how = { .flags = args->flags };
	struct perfmon_error *err = &req->err;
	unsigned long earlier_messages;
	int ret;

	lockdep_assert_held(&ctx->mutex);

	ret = perfmon_check_reserved(args->reserved, err) ?: check_flags(ctx, args->flags, err);
	if (ret)
		return ret;
	if (perfmon_scope_has_target(&ctx->scope))
		return perfmon_fail(err, PERFMON_E_LOADED);
	how.first = perfmon_live_find(inst, args->set);
	if (!how.first)
		return perfmon_no_set(err, args->set);

	if (ctx->rules->drops_leftovers)
		perfmon_leftovers_delete_sets(ctx, how.first->set);

	earlier_messages = messages->head;
	perfmon_live_link(inst, ctx->nr_sets);
	ret = check_levels(&how, err) ?: check_reach(ctx->model, how.first, err) ?:
	      claim_target(ctx, args, err) ?: make_ready(ctx, &how, err);
	if (!ret && perfmon_instance_activate(inst, &how))
		ret = perfmon_refuse(err, system_wide ? PERFMON_E_NO_CPU : PERFMON_E_NO_THREAD,
				     PERFMON_F_TARGET, args->target);
	if (ret) {
		perfmon_scope_release(&ctx->scope);
		return ret;
	}
	if (earlier_messages)
		perfmon_messages_discard(messages, earlier_messages);
	perfmon_context_spread(ctx);
	return 0;
}

int perfmon_unload(struct perfmon_context *ctx, struct perfmon_request *req)
{
	perfmon_scope_release(&ctx->scope);
	return 0;
}
