/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A claim says that a scope watches a thread or a CPU, for one load. A task has no
 * room for a module's pointer, so a hash table leads from it to its claims.
 *
 *	scope	claims
 *	thread	one, on the thread
 *	tree	one on each member
 *	CPU	one, on the CPU
 *	cgroup	one on each CPU
 *
 * The hooks find claims under RCU, which interrupts being off is enough for.
 */
#ifndef PERFMON_SCOPE_CLAIM_H
#define PERFMON_SCOPE_CLAIM_H

#include <linux/hashtable.h>

#include "scope.h"

/* On one thread or CPU. Each adds to its context switches, and is copied at a fork. */
#define PERFMON_MAX_CLAIMS	32

struct perfmon_claim {
	struct hlist_node node;
	struct task_struct *task;	/* NULL on a CPU */
	struct perfmon_instance *inst;	/* NULL for a member, which has each CPU's part */
	struct perfmon_scope *scope;
	struct cgroup *cgroup;		/* that a thread must be in, or NULL */
	u64 *tally;			/* for inst->tally */
	u32 holds;			/* that go from CPU to CPU with the thread */
	bool valid;			/* it still stands */
	atomic_t migrations;		/* that are still to be counted */
	unsigned long work_queued;
	refcount_t users;		/* the load, and queued work */
	union {
		struct callback_head work;
		struct rcu_head rcu;	/* once there are no users */
	};
};

/* Guards the lists of claims, and each tree's members. It is taken with interrupts off. */
extern spinlock_t perfmon_claims_lock;

/* Large, so that an unmonitored thread mostly finds its bucket empty */
extern DECLARE_HASHTABLE(perfmon_claims, 12);

static __always_inline struct hlist_head *perfmon_claims_bucket(const struct task_struct *task)
{
	return &perfmon_claims[hash_32((unsigned long)task, HASH_BITS(perfmon_claims))];
}

#define perfmon_for_each_claim_in(claim, list) \
	hlist_for_each_entry_rcu(claim, list, node, irqs_disabled() || rcu_read_lock_any_held())

/* The first claim on @task from *@link on, or NULL. A bucket has other tasks' too. */
static __always_inline struct perfmon_claim *perfmon_claim_from(struct hlist_node __rcu **link,
								const struct task_struct *task)
{
	struct hlist_node *node;

	while ((node = rcu_dereference_check(*link, irqs_disabled() || rcu_read_lock_any_held()))) {
		struct perfmon_claim *claim = hlist_entry(node, struct perfmon_claim, node);

		if (claim->task == task)
			return claim;
		link = &hlist_next_rcu(node);
	}
	return NULL;
}

#define perfmon_for_each_claim(claim, task)							\
	for (claim = perfmon_claim_from(&hlist_first_rcu(perfmon_claims_bucket(task)), task);	\
	     claim; claim = perfmon_claim_from(&hlist_next_rcu(&claim->node), task))

static inline bool perfmon_claim_is_valid(const struct perfmon_claim *claim)
{
	return READ_ONCE(claim->valid);
}

/* The valid claim of @scope on @task, or NULL */
static inline struct perfmon_claim *perfmon_claim_find(const struct perfmon_scope *scope,
						       const struct task_struct *task)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim(claim, task)
		if (claim->scope == scope && perfmon_claim_is_valid(claim))
			return claim;
	return NULL;
}

/* The instance that counts for @claim on this CPU, or NULL */
static __always_inline struct perfmon_instance *perfmon_claim_instance(struct perfmon_claim *claim)
{
	return claim->inst ?: claim->scope->parts->by_cpu[smp_processor_id()];
}

/* @claim is zeroed, and is the start of its allocation. */
void perfmon_claim_init(struct perfmon_claim *claim, struct perfmon_scope *scope,
			struct perfmon_instance *inst, struct task_struct *task);
void perfmon_claim_put(struct perfmon_claim *claim);

/* Under the lock. @list is the bucket or the CPU's list that @claim is to join. */
int perfmon_claim_check_rivals(const struct perfmon_claim *claim, struct hlist_head *list,
			       struct perfmon_error *err);
int perfmon_claim_blame(const struct perfmon_claim *holder, struct perfmon_error *err);

int perfmon_claim_add_to_cpu(struct perfmon_claim *claim, int cpu, struct perfmon_error *err);

/* Take it off its list, and drop it. Its instances have been detached. */
void perfmon_claim_remove(struct perfmon_claim *claim);

/* For struct perfmon_scope_ops */
bool perfmon_claim_queue_work(struct perfmon_instance *inst);

#endif
