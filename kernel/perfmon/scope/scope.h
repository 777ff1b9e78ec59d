/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scope is what a context watches: a thread, a CPU, a tree or a cgroup. It claims
 * that target, attaches the context's instances, and tells them what the target does.
 */
#ifndef PERFMON_SCOPE_SCOPE_H
#define PERFMON_SCOPE_SCOPE_H

#include "instance/instance.h"

struct cgroup;
struct cred;
struct perfmon_files;
struct perfmon_tree;

/* The parts of a tree or a cgroup: one for each CPU that was present at CREATE */
struct perfmon_parts {
	struct rcu_head rcu;
	unsigned int nr;
	bool loaded;				/* under the mutex: they have live sets */
	struct perfmon_instance **by_ring;
	struct perfmon_instance *by_cpu[];	/* NULL where there is none */
};

#define perfmon_for_each_part(part, parts)						\
	for (unsigned int __ring = 0; __ring < (parts)->nr && ((part) = (parts)->by_ring[__ring]); \
	     __ring++)

struct perfmon_scope {
	/* Fixed from CREATE on */
	struct perfmon_instance *inst;	/* the context's own */
	struct perfmon_parts *parts;	/* NULL for a thread or a CPU */
	struct perfmon_tree *tree;	/* NULL unless it is one */

	/* Under the context's mutex */
	void (*unclaim)(struct perfmon_scope *scope);	/* NULL if it has no target */
	struct perfmon_claim *claim;	/* on a thread or a CPU */
	struct cgroup *cgroup;
	struct pid *loader;		/* the process that made the latest claim */

	atomic_long_t missed;		/* times that a member could not be followed */
};

int perfmon_scopes_init(void);
void perfmon_scopes_exit(void);

void perfmon_scope_init(struct perfmon_scope *scope, struct perfmon_instance *inst);
/* The first when the file is closed, the second when nothing pins the context any more */
void perfmon_scope_destroy(struct perfmon_scope *scope);
void perfmon_scope_free(struct perfmon_scope *scope);

/*
 * Under the context's mutex. Even a claim that fails must be followed by a release.
 * Every thread of a tree must be as easy to watch as one with @like, unless that is NULL.
 */
int perfmon_scope_claim_thread(struct perfmon_scope *scope, struct task_struct *task,
			       struct perfmon_error *err);
int perfmon_scope_claim_cpu(struct perfmon_scope *scope, int cpu, struct perfmon_error *err);
int perfmon_scope_claim_tree(struct perfmon_scope *scope, struct task_struct *task, u32 load_flags,
			     const struct cred *like, struct perfmon_error *err);
int perfmon_scope_claim_cgroup(struct perfmon_scope *scope, int fd, struct perfmon_error *err);
void perfmon_scope_release(struct perfmon_scope *scope);

/* parts.c, all under the mutex */
int perfmon_parts_create(struct perfmon_scope *scope);
int perfmon_parts_set_up(struct perfmon_scope *scope, const struct perfmon_create *args,
			 struct perfmon_files *files);
void perfmon_parts_delete(struct perfmon_scope *scope);
int perfmon_parts_load(struct perfmon_scope *scope, const struct perfmon_activation *how,
		       struct perfmon_error *err);
void perfmon_parts_follow_whole(struct perfmon_scope *scope);
void perfmon_parts_gather(struct perfmon_scope *scope);

/* tree.c and tally.c, under the mutex */
int perfmon_tree_create(struct perfmon_scope *scope);
void perfmon_tree_delete(struct perfmon_scope *scope);
void perfmon_tree_status(struct perfmon_scope *scope, struct perfmon_status *status);
int perfmon_tree_tallies(struct perfmon_scope *scope, struct perfmon_tally *tallies, u32 count,
			 struct perfmon_error *err);

static inline bool perfmon_scope_has_target(const struct perfmon_scope *scope)
{
	return scope->unclaim;
}

/* A target goes away where we cannot sleep, so what it leaves is released later. */
static inline void perfmon_scope_release_if_detached(struct perfmon_scope *scope)
{
	if (unlikely(perfmon_scope_has_target(scope) && !READ_ONCE(scope->inst->attached)))
		perfmon_scope_release(scope);
}

#endif
