// SPDX-License-Identifier: GPL-2.0
/*
 * Contexts on threads: claiming one, and following it through context
 * switches, exec and exit. A task has no room for a module's pointer, so a
 * hash table leads from it to its context.
 */
#include <linux/binfmts.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "access.h"
#include "defer.h"
#include "hold.h"
#include "hooks.h"
#include "kcompat/dumpable.h"
#include "load.h"
#include "target.h"

/*
 * One load of a context onto a thread. It is apart from the context, which may
 * move on to another thread while RCU readers or queued work still use this.
 */
struct perfmon_claim {
	struct hlist_node node;
	struct task_struct *task;
	struct perfmon_context *ctx;
	unsigned long work_queued;
	refcount_t users;	/* the load, and queued work */
	union {
		struct callback_head work;
		struct rcu_head rcu;	/* once there are no users */
	};
};

DEFINE_PER_CPU(struct perfmon_residents, perfmon_residents);
DEFINE_MUTEX(perfmon_targets_lock);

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

/*
 * An engine may leave its counters on for a moment after move_out(). If one wrapped
 * then, its interrupt may never come. Leaving the gate serves what this finds.
 */
static void find_forgotten_overflow(struct perfmon_context *ctx)
{
	if (!(ctx->engine_holds & PERFMON_HOLD_AWAY) && perfmon_engine_runs(ctx))
		ctx->live.sync(ctx);
}

/* The claim's thread is current, or is about to be. */
static noinline void move_in(struct perfmon_claim *claim)
{
	struct perfmon_residents *residents = this_cpu_ptr(&perfmon_residents);
	struct perfmon_context *ctx = claim->ctx;
	u32 holds;

	/* If the claim is a stale one, the context may be resident elsewhere. */
	while (!perfmon_gate_try(ctx, -1)) {
		if (READ_ONCE(ctx->claim) != claim)
			return;
		cpu_relax();
	}

	if (likely(ctx->attached && ctx->claim == claim)) {
		residents->thread = ctx;
		WRITE_ONCE(ctx->cpu, smp_processor_id());
		holds = ctx->holds & ~(PERFMON_HOLD_AWAY | PERFMON_HOLD_DISPLACED);
		if (unlikely(perfmon_displaces(residents->system, ctx)))
			holds |= PERFMON_HOLD_DISPLACED;
		perfmon_set_holds(ctx, holds);
		if (ctx->observed)
			find_forgotten_overflow(ctx);
	}
	perfmon_gate_leave(ctx);
}

static noinline void move_out(struct perfmon_context *ctx)
{
	unsigned int num;

	perfmon_gate_enter(ctx, smp_processor_id());
	perfmon_observe(ctx);
	if (!ctx->holds)
		perfmon_for_each_reg(num, ctx->set->config->switched)
			perfmon_pmd_add(ctx, &ctx->set->pmds[num], num, 1);
	perfmon_hold(ctx, PERFMON_HOLD_AWAY);
	WRITE_ONCE(ctx->cpu, -1);
	__this_cpu_write(perfmon_residents.thread, NULL);
	perfmon_gate_leave(ctx);
}

void perfmon_thread_switch(struct task_struct *next)
{
	struct perfmon_context *ctx = __this_cpu_read(perfmon_residents.thread);
	struct perfmon_claim *claim;

	if (ctx)
		move_out(ctx);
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

/* Call @fn under the gate of the current thread's context, if it has one. */
static void with_own_context(perfmon_gated_fn fn, void *arg)
{
	struct perfmon_context *ctx;
	unsigned long flags;

	local_irq_save(flags);
	catch_running(current);
	ctx = __this_cpu_read(perfmon_residents.thread);
	if (ctx) {
		perfmon_gate_enter(ctx, smp_processor_id());
		perfmon_observe(ctx);
		fn(ctx, arg);
		perfmon_gate_leave(ctx);
	}
	local_irq_restore(flags);
}

static void note_ids(struct perfmon_context *ctx)
{
	ctx->pid = task_tgid_nr_ns(ctx->task, ctx->pid_ns);
	ctx->tid = task_pid_nr_ns(ctx->task, ctx->pid_ns);
}

static int follow_exec(struct perfmon_context *ctx, void *arg)
{
	const struct linux_binprm *bprm = arg;

	/* Whoever loaded the context: perf_event drops its events here, too. */
	if (bprm->secureexec || !perfmon_current_is_dumpable()) {
		perfmon_detach(ctx, PERFMON_END_EXEC);
		return 0;
	}

	note_ids(ctx);	/* a thread that execs takes its leader's id */
	if (ctx->start_on_exec)
		perfmon_set_started(ctx, true);
	return 0;
}

void perfmon_thread_exec(struct linux_binprm *bprm)
{
	with_own_context(follow_exec, bprm);
}

static int follow_exit(struct perfmon_context *ctx, void *unused)
{
	perfmon_detach(ctx, PERFMON_END_EXIT);
	return 0;
}

void perfmon_thread_exit(void)
{
	/* Either we see the claim, or attach() sees PF_EXITING. */
	smp_mb();
	with_own_context(follow_exit, NULL);
}

static void put_claim(struct perfmon_claim *claim)
{
	if (!refcount_dec_and_test(&claim->users))
		return;
	perfmon_context_put(claim->ctx);
	kfree_rcu(claim, rcu);
}

static void run_work(struct callback_head *work)
{
	struct perfmon_claim *claim = container_of(work, struct perfmon_claim, work);

	clear_bit(0, &claim->work_queued);
	/* Whoever found the bit set has left something for us to see. */
	smp_mb__after_atomic();
	perfmon_defer_thread_work(claim->ctx);
	put_claim(claim);
	module_put(THIS_MODULE);
}

/*
 * task_work_add() is neither exported nor safe in an NMI. Under the gate its
 * job is simple: the thread is either current or off every CPU, so it needs no
 * kick, and without PF_EXITING its list is still open. The work cannot be
 * cancelled, so it pins the module.
 */
void perfmon_thread_queue_work(struct perfmon_context *ctx)
{
	struct perfmon_claim *claim = ctx->claim;
	struct task_struct *task = claim->task;

	perfmon_assert_gate(ctx);

	if (task->flags & PF_EXITING || test_and_set_bit(0, &claim->work_queued))
		return;
	refcount_inc(&claim->users);
	__module_get(THIS_MODULE);

	do {
		claim->work.next = READ_ONCE(task->task_works);
	} while (cmpxchg(&task->task_works, claim->work.next, &claim->work) != claim->work.next);
	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
}

static int set_claim(struct perfmon_context *ctx, void *arg)
{
	struct perfmon_claim *claim = arg;

	WRITE_ONCE(ctx->claim, claim);
	WRITE_ONCE(ctx->task, claim->task);
	WRITE_ONCE(ctx->attached, true);
	note_ids(ctx);
	return 0;
}

static int insert_claim(struct perfmon_claim *claim, struct perfmon_error *err)
{
	struct perfmon_context *ctx = claim->ctx;
	struct perfmon_claim *rival;
	int ret;

	mutex_lock(&perfmon_targets_lock);
	rival = find_claim(claim->task);
	if (rival && READ_ONCE(rival->ctx->attached))
		ret = perfmon_target_busy(rival->ctx, PERFMON_E_THREAD_BUSY, err);
	else
		ret = perfmon_cpus_leave_room(ctx, claim->task, err);
	if (!ret) {
		get_task_struct(claim->task);
		kref_get(&ctx->kref);
		ctx->claimed = true;
		perfmon_run(ctx, set_claim, claim);
		hlist_add_head_rcu(&claim->node, &claims[hash_ptr(claim->task, HASH_BITS(claims))]);
	}
	mutex_unlock(&perfmon_targets_lock);
	return ret;
}

/* If it fails with ctx->claimed set, the caller unloads. */
static int attach(struct perfmon_context *ctx, struct task_struct *task, struct perfmon_error *err)
{
	struct perfmon_claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL_ACCOUNT);
	int ret;

	if (!claim)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	claim->task = task;
	claim->ctx = ctx;
	claim->work.func = run_work;
	refcount_set(&claim->users, 1);
	ret = insert_claim(claim, err);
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

/*
 * An exec changes credentials and self_exec_id under exec_update_lock. If the
 * id is the same before the check and at the attach, the check was made on this
 * program, and the exec hook will see the claim before the next one runs.
 */
static int check_and_attach(struct perfmon_context *ctx, struct task_struct *task,
			    struct perfmon_error *err)
{
	struct rw_semaphore *lock = &task->signal->exec_update_lock;
	bool checked = false;
	u64 exec_id = 0;
	int ret;

	for (;;) {
		if (down_read_killable(lock))
			return perfmon_fail(err, PERFMON_E_INTERRUPTED);
		if (checked && exec_id == task->self_exec_id)
			break;
		exec_id = task->self_exec_id;
		up_read(lock);

		ret = perfmon_may_watch_thread(task, ctx->flags & PERFMON_CTX_BLOCK, err);
		if (ret)
			return ret;
		checked = true;
	}
	ret = attach(ctx, task, err);
	up_read(lock);
	return ret;
}

int perfmon_thread_claim(struct perfmon_context *ctx, pid_t tid, struct perfmon_error *err)
{
	struct task_struct *task;
	int ret;

	ctx->self_monitoring = !tid || tid == PERFMON_TARGET_SELF || tid == task_pid_vnr(current);
	if (ctx->self_monitoring && (ctx->flags & PERFMON_CTX_BLOCK))
		return perfmon_fail(err, PERFMON_E_BLOCK_SELF);
	if (ctx->self_monitoring)
		return attach(ctx, current, err);

	rcu_read_lock();
	task = get_pid_task(find_vpid(tid), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return perfmon_fail(err, PERFMON_E_NO_THREAD);

	if (task->flags & (PF_KTHREAD | PF_IO_WORKER))
		ret = perfmon_fail(err, PERFMON_E_KERNEL_THREAD);
	else
		ret = check_and_attach(ctx, task, err);
	put_task_struct(task);
	return ret;
}

void perfmon_thread_unclaim(struct perfmon_context *ctx)
{
	struct perfmon_claim *claim = ctx->claim;

	mutex_lock(&perfmon_targets_lock);
	hlist_del_rcu(&claim->node);
	mutex_unlock(&perfmon_targets_lock);

	WRITE_ONCE(ctx->claim, NULL);
	WRITE_ONCE(ctx->task, NULL);
	put_task_struct(claim->task);
	put_claim(claim);
}
