// SPDX-License-Identifier: GPL-2.0
/*
 * A thread as scope: claiming it, and following it through context switches,
 * exec and exit. A task has no room for a module's pointer, so a hash table
 * leads from it to its instance.
 */
#include <linux/binfmts.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "instance/defer.h"
#include "instance/hold.h"
#include "kcompat/exec.h"
#include "kcompat/task_work.h"
#include "target.h"

/*
 * One load of an instance onto a thread. It is apart from the instance, which may
 * move on to another thread while RCU readers or queued work still use this.
 */
struct perfmon_claim {
	struct hlist_node node;
	struct task_struct *task;
	struct perfmon_instance *inst;
	unsigned long work_queued;
	refcount_t users;	/* the load, and queued work */
	union {
		struct callback_head work;
		struct rcu_head rcu;	/* once there are no users */
	};
};

/* Large, so that an unmonitored thread mostly finds its bucket empty */
static DEFINE_HASHTABLE(claims, 12);

/* The newest claim comes first, and only that one can still be attached. */
static __always_inline struct perfmon_claim *find_claim(struct task_struct *task)
{
	struct perfmon_claim *claim;

	hlist_for_each_entry_rcu(claim, &claims[hash_ptr(task, HASH_BITS(claims))], node,
				 !preemptible() || lockdep_is_held(&perfmon_targets_lock))
		if (claim->task == task)
			return claim;
	return NULL;
}

static bool is_current_claim(const struct perfmon_claim *claim)
{
	return READ_ONCE(claim->inst->scope->claim) == claim;
}

/* The claim's thread is current, or is about to be. */
static noinline void move_in(struct perfmon_claim *claim)
{
	struct perfmon_residents *residents = this_cpu_ptr(&perfmon_residents);
	struct perfmon_instance *inst = claim->inst;
	u32 holds;

	/* If the claim is a stale one, the instance may be resident elsewhere. */
	while (!perfmon_gate_try(inst, -1)) {
		if (!is_current_claim(claim))
			return;
		cpu_relax();
	}

	if (likely(inst->attached && is_current_claim(claim))) {
		residents->thread = inst;
		WRITE_ONCE(inst->cpu, smp_processor_id());
		holds = inst->holds & ~(PERFMON_HOLD_AWAY | PERFMON_HOLD_DISPLACED);
		if (unlikely(perfmon_displaces(residents->system, inst)))
			holds |= PERFMON_HOLD_DISPLACED;
		perfmon_change_holds(inst, holds);
		if (inst->observed && inst->engine->arrive)
			inst->engine->arrive(inst);
	}
	perfmon_serve_and_leave(inst);
}

static noinline void move_out(struct perfmon_instance *inst)
{
	unsigned int num;

	perfmon_gate_enter(inst, smp_processor_id());
	perfmon_observe(inst);
	if (!inst->holds)
		perfmon_for_each_reg(num, inst->live->binding.switched)
			perfmon_pmd_add(inst, &inst->live->pmds[num], num, 1);
	perfmon_hold(inst, PERFMON_HOLD_AWAY);
	WRITE_ONCE(inst->cpu, -1);
	__this_cpu_write(perfmon_residents.thread, NULL);
	perfmon_serve_and_leave(inst);
}

void perfmon_thread_switch(struct task_struct *next)
{
	struct perfmon_instance *inst = __this_cpu_read(perfmon_residents.thread);
	struct perfmon_claim *claim;

	if (inst)
		move_out(inst);
	claim = find_claim(next);
	if (claim)
		move_in(claim);
}

/* The hook has missed a thread that was running already when it was claimed. */
static void catch_running(void *task)
{
	struct perfmon_claim *claim;

	if (task != current || __this_cpu_read(perfmon_residents.thread))
		return;
	claim = find_claim(current);
	if (claim)
		move_in(claim);
}

/* Call @fn under the gate of the current thread's instance, if it has one. */
static void with_own_instance(perfmon_gated_fn fn, void *arg)
{
	struct perfmon_instance *inst;
	unsigned long flags;

	local_irq_save(flags);
	catch_running(current);
	inst = __this_cpu_read(perfmon_residents.thread);
	if (inst) {
		perfmon_gate_enter(inst, smp_processor_id());
		perfmon_call_entered(inst, fn, arg);
	}
	local_irq_restore(flags);
}

static void note_ids(struct perfmon_instance *inst)
{
	inst->sample.site.pid = task_tgid_nr_ns(inst->task, inst->pid_ns);
	inst->sample.site.tid = task_pid_nr_ns(inst->task, inst->pid_ns);
}

static int follow_exec(struct perfmon_instance *inst, void *arg)
{
	const struct linux_binprm *bprm = arg;

	/* A privileged program leaves the scope, whoever loaded it. So it does under perf_event. */
	if (bprm->secureexec || !perfmon_current_is_dumpable()) {
		perfmon_instance_detach(inst, PERFMON_END_EXEC);
		return 0;
	}

	note_ids(inst);	/* a thread that execs takes its leader's id */
	if (inst->start_on_exec)
		perfmon_start_or_stop(inst, true);
	return 0;
}

void perfmon_thread_exec(struct linux_binprm *bprm)
{
	with_own_instance(follow_exec, bprm);
}

static int follow_exit(struct perfmon_instance *inst, void *unused)
{
	perfmon_instance_detach(inst, PERFMON_END_EXIT);
	return 0;
}

void perfmon_thread_exit(void)
{
	/* Either we see the claim, or perfmon_thread_claim() sees PF_EXITING. */
	smp_mb();
	with_own_instance(follow_exit, NULL);
}

static void put_claim(struct perfmon_claim *claim)
{
	struct perfmon_scope *scope = claim->inst->scope;

	if (!refcount_dec_and_test(&claim->users))
		return;
	kref_put(scope->kref, scope->free);
	kfree_rcu(claim, rcu);
}

static void run_work(struct callback_head *work)
{
	struct perfmon_claim *claim = container_of(work, struct perfmon_claim, work);

	clear_bit(0, &claim->work_queued);
	/* Whoever found the bit set has left something for us to see. */
	smp_mb__after_atomic();
	perfmon_before_user_level(claim->inst);
	put_claim(claim);
	module_put(THIS_MODULE);
}

/* A module cannot cancel task work, so the work pins the module. */
static bool queue_on_thread(struct perfmon_instance *inst)
{
	struct perfmon_claim *claim = inst->scope->claim;

	perfmon_assert_gate(inst);

	if (claim->task->flags & PF_EXITING)
		return false;
	if (!test_and_set_bit(0, &claim->work_queued)) {
		refcount_inc(&claim->users);
		__module_get(THIS_MODULE);
		perfmon_task_work_add(claim->task, &claim->work);
	}
	return true;
}

static void vacate(struct perfmon_instance *inst)
{
	if (inst->cpu >= 0)
		__this_cpu_write(perfmon_residents.thread, NULL);
}

static const struct perfmon_scope_ops thread_ops = {
	.queue_on_thread = queue_on_thread,
	.vacate = vacate,
};

static int attach(struct perfmon_instance *inst, void *arg)
{
	struct perfmon_claim *claim = arg;

	inst->scope_ops = &thread_ops;
	inst->self_monitoring = claim->task == current;
	WRITE_ONCE(inst->in_own_process, same_thread_group(claim->task, current));
	WRITE_ONCE(inst->scope->claim, claim);
	WRITE_ONCE(inst->task, claim->task);
	WRITE_ONCE(inst->attached, true);
	note_ids(inst);
	return 0;
}

static void unclaim(struct perfmon_scope *scope)
{
	struct perfmon_claim *claim = scope->claim;

	mutex_lock(&perfmon_targets_lock);
	hlist_del_rcu(&claim->node);
	mutex_unlock(&perfmon_targets_lock);

	WRITE_ONCE(scope->claim, NULL);
	WRITE_ONCE(scope->inst->task, NULL);
	put_task_struct(claim->task);
	put_claim(claim);
}

static int insert_claim(struct perfmon_scope *scope, struct perfmon_claim *claim,
			struct perfmon_error *err)
{
	struct perfmon_claim *rival;
	int ret;

	mutex_lock(&perfmon_targets_lock);
	rival = find_claim(claim->task);
	if (rival && READ_ONCE(rival->inst->attached))
		ret = perfmon_target_busy(rival->inst, PERFMON_E_THREAD_BUSY, err);
	else
		ret = perfmon_cpus_leave_room(scope->inst, claim->task, err);
	if (!ret) {
		get_task_struct(claim->task);
		kref_get(scope->kref);
		scope->unclaim = unclaim;
		/* The instance is resident nowhere, so this runs in our own context. */
		perfmon_call_gated(scope->inst, attach, claim);
		hlist_add_head_rcu(&claim->node, &claims[hash_ptr(claim->task, HASH_BITS(claims))]);
	}
	mutex_unlock(&perfmon_targets_lock);
	return ret;
}

int perfmon_thread_claim(struct perfmon_scope *scope, struct task_struct *task,
			 struct perfmon_error *err)
{
	struct perfmon_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!claim)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	claim->task = task;
	claim->inst = scope->inst;
	claim->work.func = run_work;
	refcount_set(&claim->users, 1);
	ret = insert_claim(scope, claim, err);
	if (ret) {
		kfree(claim);
		return ret;
	}

	/*
	 * Pairs with the barriers in perfmon_thread_exit() and in __schedule().
	 * A thread that leaves the CPU we are about to read finds the claim
	 * when it is next switched in.
	 */
	smp_mb();
	if (READ_ONCE(task->flags) & PF_EXITING)
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	smp_call_function_single(task_cpu(task), catch_running, task, true);
	return 0;
}
