// SPDX-License-Identifier: GPL-2.0
/*
 * A tree as scope: a process with all its threads, and perhaps its descendants. A new
 * thread costs one claim, which the fork hook makes before the thread first runs.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "instance/hold.h"
#include "instance/ledger.h"
#include "instance/task_record.h"
#include "target.h"
#include "tree.h"

/* The hooks cannot sleep, and a memory cgroup that is full of cache must not cost us a thread. */
#define MEMBER_GFP	(GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN)

/* The trees whose load is still looking for threads; under perfmon_claims_lock */
static LIST_HEAD(attaching);

int perfmon_tree_create(struct perfmon_scope *scope)
{
	struct perfmon_tree *tree = kzalloc(sizeof(*tree), GFP_KERNEL_ACCOUNT);

	if (!tree)
		return -ENOMEM;
	tree->scope = scope;
	INIT_LIST_HEAD(&tree->members);
	scope->tree = tree;
	return 0;
}

void perfmon_tree_delete(struct perfmon_scope *scope)
{
	struct perfmon_tree *tree = scope->tree;

	if (!tree)
		return;
	perfmon_tallies_discard(tree);
	put_pid(tree->process);
	kfree(tree);
	scope->tree = NULL;
}

static void note_ids(struct perfmon_tree *tree, struct perfmon_member *member)
{
	struct pid_namespace *ns = tree->scope->inst->pid_ns;

	member->pid = task_tgid_nr_ns(member->claim.task, ns);
	member->tid = task_pid_nr_ns(member->claim.task, ns);
}

/* With no memory for its tally, a thread still counts towards the sums. */
static struct perfmon_member *new_member(struct perfmon_tree *tree, struct task_struct *task)
{
	struct perfmon_member *member = kzalloc(sizeof(*member) + tree->tally_size, MEMBER_GFP);

	if (member) {
		member->claim.tally = tree->tally_size ? member->tally : NULL;
	} else if (tree->tally_size) {
		member = kzalloc(sizeof(*member), MEMBER_GFP);
		if (member)
			member->claim.tally = PERFMON_NO_TALLY;
	}
	if (member)
		perfmon_claim_init(&member->claim, tree->scope, NULL, task);
	return member;
}

/* Make @task a member, of the process with that number or for 0 of a new one. */
static int adopt(struct perfmon_tree *tree, struct task_struct *task, u64 process,
		 struct perfmon_error *err)
{
	struct hlist_head *bucket = perfmon_claims_bucket(task);
	struct perfmon_member *member;
	struct perfmon_claim *claim;
	int ret;

	lockdep_assert_held(&perfmon_claims_lock);

	if (!tree->open || perfmon_claim_find(tree->scope, task))
		return 0;
	member = new_member(tree, task);
	if (!member)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	claim = &member->claim;
	ret = perfmon_claim_check_rivals(claim, bucket, err);
	if (ret) {
		kfree(member);
		return ret;
	}

	hlist_add_head_rcu(&claim->node, bucket);
	/* Either perfmon_follow_exit() sees the claim and waits for our lock, or we see the flag. */
	smp_mb();
	if (READ_ONCE(task->flags) & PF_EXITING) {
		hlist_del_rcu(&claim->node);
		perfmon_claim_put(claim);
		return 0;
	}

	member->serial = ++tree->serials;
	member->process = process ?: member->serial;
	note_ids(tree, member);
	list_add_tail(&member->entry, &tree->members);
	tree->nr_present++;
	tree->threads++;
	tree->untallied += claim->tally == PERFMON_NO_TALLY;
	WRITE_ONCE(claim->valid, true);
	return 0;
}

/* Threads share their memory, but each has credentials of its own. */
static bool is_like(const struct cred *cred, const struct cred *like)
{
	return !like || cred == like ||
	       (uid_eq(cred->uid, like->uid) && uid_eq(cred->euid, like->euid) &&
		uid_eq(cred->suid, like->suid) && gid_eq(cred->gid, like->gid) &&
		gid_eq(cred->egid, like->egid) && gid_eq(cred->sgid, like->sgid) &&
		cred->user_ns == like->user_ns && cap_issubset(cred->cap_permitted, like->cap_permitted));
}

static void adopt_child(struct perfmon_tree *tree, struct task_struct *child, u64 parents_process)
{
	bool is_thread = same_thread_group(child, current);

	if (is_thread ? tree->load_flags & PERFMON_LOAD_PRESENT_ONLY :
			!(tree->load_flags & PERFMON_LOAD_CHILDREN))
		return;
	if (adopt(tree, child, is_thread ? parents_process : 0, NULL))
		atomic_long_inc(&tree->scope->missed);
}

static bool is_member(void)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim(claim, current)
		if (!claim->inst)
			return true;
	return false;
}

/*
 * A load may not have reached the parent yet, so it also says which process it
 * is after. Either we see that, or the load sees the child among the threads.
 */
void perfmon_trees_adopt(struct task_struct *child)
{
	struct perfmon_claim *claim;
	struct perfmon_tree *tree;

	/* Pairs with the barrier in adopt_threads(). */
	smp_mb();
	if (list_empty(&attaching)) {
		/* A load leaves that list only after it has made its claims. */
		smp_rmb();
		if (!is_member())
			return;
	}

	spin_lock(&perfmon_claims_lock);
	list_for_each_entry(tree, &attaching, attaching)
		if (tree->signal == current->signal && is_like(current_cred(), tree->like))
			adopt_child(tree, child, tree->root);
	perfmon_for_each_claim(claim, current)
		if (!claim->inst && claim->valid)
			adopt_child(claim->scope->tree, child, perfmon_member_of(claim)->process);
	spin_unlock(&perfmon_claims_lock);
}

/* The last member has left, and has taken its part off the CPU. */
static void drop_presence(struct perfmon_tree *tree, enum perfmon_end end)
{
	struct perfmon_instance *whole = tree->scope->inst;

	if (--tree->nr_present || !tree->open)
		return;
	perfmon_gate_enter(whole, -1);
	perfmon_instance_detach(whole, end);
	perfmon_serve_and_leave(whole);
}

/* Returns whether the caller is to drop the claim. */
static bool retire(struct perfmon_tree *tree, struct perfmon_member *member, enum perfmon_end end)
{
	bool kept = perfmon_tally_keep(tree, member);

	lockdep_assert_held(&perfmon_claims_lock);

	WRITE_ONCE(member->claim.valid, false);
	hlist_del_rcu(&member->claim.node);
	if (!kept)
		list_del(&member->entry);
	drop_presence(tree, end);
	return !kept;
}

void perfmon_tree_leave(struct perfmon_claim *claim, enum perfmon_end end)
{
	bool drop = false;

	spin_lock(&perfmon_claims_lock);
	/* Only while the claim is valid is the tree sure to be there. */
	if (claim->valid) {
		struct perfmon_tree *tree = claim->scope->tree;

		if (end == PERFMON_END_EXEC) {
			tree->escaped++;
			perfmon_copy_name(tree->escaped_to, current);
		}
		drop = retire(tree, perfmon_member_of(claim), end);
	}
	spin_unlock(&perfmon_claims_lock);
	if (drop)
		perfmon_claim_put(claim);
}

/* The other parts find out that the whole has started when a member next comes to them. */
void perfmon_tree_follow_exec(struct perfmon_claim *claim)
{
	struct perfmon_instance *whole = claim->scope->inst, *part;

	/* A thread that execs takes its leader's id. */
	if (perfmon_member_of(claim)->tid != perfmon_member_of(claim)->pid) {
		spin_lock(&perfmon_claims_lock);
		if (claim->valid)
			note_ids(claim->scope->tree, perfmon_member_of(claim));
		spin_unlock(&perfmon_claims_lock);
	}
	if (!READ_ONCE(whole->start_on_exec))
		return;

	perfmon_gate_enter(whole, -1);
	if (whole->start_on_exec && perfmon_claim_is_valid(claim))
		perfmon_start_or_stop(whole, true);
	perfmon_serve_and_leave(whole);
	part = perfmon_enter_resident(claim);
	if (part) {
		perfmon_change_holds(part, perfmon_holds_like_whole(part, part->holds));
		perfmon_serve_and_leave(part);
	}
}

/* Move the first member to @done. Returns false if there is none. */
static bool retire_first(struct perfmon_tree *tree, struct list_head *done)
{
	struct perfmon_member *member;
	bool drop = false;

	spin_lock_irq(&perfmon_claims_lock);
	tree->open = false;
	member = list_first_entry_or_null(&tree->members, struct perfmon_member, entry);
	if (member) {
		list_move_tail(&member->entry, done);
		drop = member->claim.valid && retire(tree, member, PERFMON_END_UNLOAD);
	}
	spin_unlock_irq(&perfmon_claims_lock);
	if (drop)
		perfmon_claim_put(&member->claim);
	return member;
}

/* The parts go first, so that none still counts into a member's tally. */
static void unclaim(struct perfmon_scope *scope)
{
	LIST_HEAD(done);

	perfmon_parts_unload(scope);
	while (retire_first(scope->tree, &done))
		cond_resched();
	list_splice(&done, &scope->tree->members);
}

static int adopt_threads(struct perfmon_tree *tree, struct task_struct *task,
			 struct perfmon_error *err)
{
	struct task_struct *thread;
	int ret = 0;

	/* Pairs with the first barrier in perfmon_trees_adopt(). */
	smp_mb();
	rcu_read_lock();
	for_each_thread(task, thread) {
		spin_lock_irq(&perfmon_claims_lock);
		if (is_like(__task_cred(thread), tree->like))
			ret = adopt(tree, thread, tree->root, err);
		else
			ret = perfmon_fail(err, PERFMON_E_THREAD_ACCESS);
		spin_unlock_irq(&perfmon_claims_lock);
		if (ret)
			break;
	}
	rcu_read_unlock();
	return ret;
}

int perfmon_tree_claim(struct perfmon_scope *scope, struct task_struct *task, u32 load_flags,
		       const struct cred *like, struct perfmon_error *err)
{
	struct perfmon_tree *tree = scope->tree;
	int ret;

	perfmon_tallies_discard(tree);
	ret = load_flags & PERFMON_LOAD_TALLY ? perfmon_tallies_lay_out(tree, err) : 0;
	if (ret)
		return ret;
	put_pid(tree->process);
	tree->process = get_task_pid(task, PIDTYPE_TGID);
	tree->load_flags = load_flags;
	scope->unclaim = unclaim;
	perfmon_whole_attach(scope);

	spin_lock_irq(&perfmon_claims_lock);
	tree->threads = 0;
	tree->untallied = 0;
	tree->escaped = 0;
	memset(tree->escaped_to, 0, sizeof(tree->escaped_to));
	tree->open = true;
	/* Or the tree would end if its first member left before we had found the second. */
	tree->nr_present = 1;
	tree->root = ++tree->serials;
	tree->signal = task->signal;
	tree->like = like;
	list_add(&tree->attaching, &attaching);
	spin_unlock_irq(&perfmon_claims_lock);

	ret = adopt_threads(tree, task, err);

	spin_lock_irq(&perfmon_claims_lock);
	/* Pairs with the second barrier in perfmon_trees_adopt(). */
	smp_wmb();
	list_del(&tree->attaching);
	drop_presence(tree, PERFMON_END_EXIT);
	spin_unlock_irq(&perfmon_claims_lock);
	return ret;
}

void perfmon_tree_status(struct perfmon_scope *scope, struct perfmon_status *status)
{
	struct perfmon_tree *tree = scope->tree;

	if (status->state != PERFMON_STATE_UNLOADED)
		status->target = pid_vnr(tree->process);
	spin_lock_irq(&perfmon_claims_lock);
	status->threads = tree->threads;
	status->untallied = tree->untallied;
	status->escaped = tree->escaped;
	memcpy(status->escaped_to, tree->escaped_to, sizeof(status->escaped_to));
	spin_unlock_irq(&perfmon_claims_lock);
}
