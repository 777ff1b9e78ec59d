/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scope is what a context watches: a thread or a CPU, each of which carries at
 * most one context. The scope claims that target, attaches the context's instance
 * to it, and tells the instance what the target does.
 */
#ifndef PERFMON_SCOPE_SCOPE_H
#define PERFMON_SCOPE_SCOPE_H

#include <linux/kref.h>

#include "instance/instance.h"

struct perfmon_claim;

struct perfmon_scope {
	struct perfmon_instance *inst;
	/* The context's. A thread's queued work may outlast the file, and holds a reference. */
	struct kref *kref;
	void (*free)(struct kref *kref);

	/* Under the context's mutex */
	void (*unclaim)(struct perfmon_scope *scope);	/* NULL if it has no target */
	struct perfmon_claim *claim;	/* a thread's entry in thread.c */
	struct pid *loader;		/* the process that made the latest claim */
};

int perfmon_scopes_init(void);
void perfmon_scopes_exit(void);

void perfmon_scope_init(struct perfmon_scope *scope, struct perfmon_instance *inst,
			struct kref *kref, void (*free)(struct kref *kref));
void perfmon_scope_destroy(struct perfmon_scope *scope);

/* Under the context's mutex. Even a claim that fails must be followed by a release. */
int perfmon_scope_claim_thread(struct perfmon_scope *scope, struct task_struct *task,
			       struct perfmon_error *err);
int perfmon_scope_claim_cpu(struct perfmon_scope *scope, int cpu, struct perfmon_error *err);
void perfmon_scope_release(struct perfmon_scope *scope);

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
