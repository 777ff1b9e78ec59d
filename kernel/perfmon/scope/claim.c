// SPDX-License-Identifier: GPL-2.0
/*
 * A claim's life, and the work that its thread does for it on the way to user level.
 */
#include <linux/slab.h>

#include "instance/defer.h"
#include "instance/hold.h"
#include "kcompat/task_work.h"
#include "resident.h"

DEFINE_SPINLOCK(perfmon_claims_lock);
DEFINE_HASHTABLE(perfmon_claims, HASH_BITS(perfmon_claims));

/*
 * Decide whether the thread has to wait, and return the instance to wait for. Our
 * own sleeping and waking is none of the thread's doing, so it is not counted.
 */
static struct perfmon_instance *begin_or_end_wait(struct perfmon_claim *claim, bool may_wait)
{
	struct perfmon_instance *inst;
	bool waits = false;

	local_irq_disable();
	inst = perfmon_enter_resident(claim);
	if (inst) {
		if (inst->throttled_until)
			perfmon_serve(inst);
		if (!may_wait && inst->rules->signal_ends_blocking && !perfmon_task_must_freeze(current))
			WRITE_ONCE(inst->must_block, false);
		waits = may_wait && perfmon_holds_threads_back(inst);
		if (waits)
			perfmon_hold(inst, PERFMON_HOLD_WAITING);
		else
			perfmon_unhold(inst, PERFMON_HOLD_WAITING);
		perfmon_serve_and_leave(inst);
	}
	claim->holds = waits ? PERFMON_HOLD_WAITING : 0;
	local_irq_enable();
	return waits ? inst : NULL;
}

/*
 * A member may wake on another CPU, whose ring is full too. A thread that gives up
 * to be frozen gets this work again when it next comes to a CPU.
 */
static void wait_while_blocked(struct perfmon_claim *claim)
{
	struct perfmon_instance *inst;
	bool may_wait = true;

	while ((inst = begin_or_end_wait(claim, may_wait)))
		may_wait = perfmon_wait_for_reader(inst, &claim->valid);
}

static void run_work(struct callback_head *work)
{
	struct perfmon_claim *claim = container_of(work, struct perfmon_claim, work);
	struct perfmon_instance *inst = claim->scope->inst;

	clear_bit(0, &claim->work_queued);
	/* Whoever found the bit set has left something for us to see. */
	smp_mb__after_atomic();
	perfmon_before_user_level(inst);
	if (inst->flags & PERFMON_CTX_BLOCK)
		wait_while_blocked(claim);
	perfmon_claim_put(claim);
	perfmon_instance_unpin(inst);
}

/* The kernel's workers never go to user level. The work is not cancelled, so it pins the module. */
bool perfmon_claim_queue_work(struct perfmon_instance *inst)
{
	struct perfmon_claim *claim = inst->claim;

	perfmon_assert_gate(inst);

	if (!claim || (claim->task->flags & (PF_EXITING | PF_IO_WORKER | PF_USER_WORKER)))
		return false;
	if (!test_and_set_bit(0, &claim->work_queued)) {
		refcount_inc(&claim->users);
		perfmon_instance_pin(inst);
		perfmon_task_work_add(claim->task, &claim->work);
	}
	return true;
}

void perfmon_claim_init(struct perfmon_claim *claim, struct perfmon_scope *scope,
			struct perfmon_instance *inst, struct task_struct *task)
{
	claim->scope = scope;
	claim->inst = inst;
	claim->task = task;
	claim->work.func = run_work;
	refcount_set(&claim->users, 1);
}

void perfmon_claim_put(struct perfmon_claim *claim)
{
	if (refcount_dec_and_test(&claim->users))
		kfree_rcu(claim, rcu);
}

int perfmon_claim_blame(const struct perfmon_claim *holder, struct perfmon_error *err)
{
	lockdep_assert_held(&perfmon_claims_lock);

	return perfmon_refuse(err, holder->task ? PERFMON_E_THREAD_BUSY : PERFMON_E_CPU_BUSY,
			      PERFMON_F_TARGET, pid_vnr(holder->scope->loader));
}

/* Two contexts can have one target unless neither has asked to share. */
int perfmon_claim_check_rivals(const struct perfmon_claim *claim, struct hlist_head *list,
			       struct perfmon_error *err)
{
	bool shares = perfmon_shares(claim->scope->inst);
	struct perfmon_claim *rival;
	unsigned int nr = 0;

	perfmon_for_each_claim_in(rival, list) {
		if (rival->task != claim->task || !perfmon_claim_is_valid(rival))
			continue;
		if (++nr == PERFMON_MAX_CLAIMS || (!shares && !perfmon_shares(rival->scope->inst)))
			return perfmon_claim_blame(rival, err);
	}
	return 0;
}

int perfmon_claim_add_to_cpu(struct perfmon_claim *claim, int cpu, struct perfmon_error *err)
{
	struct hlist_head *watchers = &per_cpu(perfmon_cpus, cpu).watchers;
	int ret;

	spin_lock_irq(&perfmon_claims_lock);
	ret = perfmon_claim_check_rivals(claim, watchers, err);
	if (!ret)
		hlist_add_head_rcu(&claim->node, watchers);
	spin_unlock_irq(&perfmon_claims_lock);
	return ret;
}

void perfmon_claim_remove(struct perfmon_claim *claim)
{
	spin_lock_irq(&perfmon_claims_lock);
	WRITE_ONCE(claim->valid, false);
	hlist_del_rcu(&claim->node);
	spin_unlock_irq(&perfmon_claims_lock);
	perfmon_claim_put(claim);
}
