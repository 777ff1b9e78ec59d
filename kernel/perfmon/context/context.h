/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A context is one open of /dev/perfmon. It has the sets that the user wrote, a
 * scope that names what to watch, the instance that counts there, and an output.
 * Documentation/architecture.md has the rest.
 *
 * Lock order:
 *
 *	ctx->mutex
 *	  the target's exec_update_lock
 *	    hooks_lock, the engines' and drivers' locks
 *	      the CPU hotplug lock, mmap_lock
 *	        the lock of the table of mapped files, of a watched address space, or of RDPMC
 *	        perfmon_claims_lock, the runqueue lock
 *	          an instance's gate
 *	            the gates of the other residents of its CPU, as it is detached
 *
 * mmap() runs under mmap_lock, so it never takes ctx->mutex. Nobody is woken
 * under a gate. An instance's signal_lock is taken with none of these held.
 */
#ifndef PERFMON_CONTEXT_CONTEXT_H
#define PERFMON_CONTEXT_CONTEXT_H

#include "instance/call.h"
#include "scope/scope.h"

#define PERFMON_CONTEXT_FLAGS \
	(PERFMON_CTX_BLOCK | PERFMON_CTX_SYSTEM_WIDE | PERFMON_CTX_NO_MSG | \
	 PERFMON_CTX_USER_CONTROL | PERFMON_CTX_SHARE | PERFMON_CTX_TREE | PERFMON_CTX_CGROUP | \
	 PERFMON_CTX_TASK_PMDS | PERFMON_CTX_MAPPINGS | PERFMON_CTX_TASKS | PERFMON_CTX_CALLERS)

#define PERFMON_MAX_VECTOR	1024
#define PERFMON_MAX_SETS	1024

struct perfmon_context {
	struct perfmon_instance instance;
	struct perfmon_scope scope;
	struct perfmon_output output;

	/* Fixed by CREATE, which publishes the model last */
	const struct perfmon_model *model;
	const struct perfmon_dialect_rules *rules;
	enum perfmon_dialect dialect;	/* only to report; @rules says what it means */
	u32 flags;
	struct perfmon_files *files;	/* with PERFMON_CTX_MAPPINGS */

	/* Under the mutex */
	struct mutex mutex;
	struct xarray sets;		/* of struct perfmon_set, by id */
	unsigned int nr_sets;
	bool events_refused;		/* by the latest load that got that far */

	struct perfmon_owner owner;	/* the file, and work that is queued on threads */
	struct rcu_head rcu;		/* hooks and traps find the instance under RCU */
};

/* One ioctl, with its elements in kernel memory */
struct perfmon_request {
	void *args;
	u32 count;
	u32 flags;
	struct perfmon_error err;
};

struct perfmon_context *perfmon_context_alloc(void);
void perfmon_context_close(struct perfmon_context *ctx);
int perfmon_context_mmap(struct perfmon_context *ctx, struct vm_area_struct *vma);
int perfmon_context_call_slow(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg,
			      struct perfmon_error *err);

/* Under the mutex, before a command reads the context's own instance */
static inline void perfmon_context_gather(struct perfmon_context *ctx)
{
	if (ctx->scope.parts)
		perfmon_parts_gather(&ctx->scope);
}

/* Likewise, after one that may have started or stopped it */
static inline void perfmon_context_spread(struct perfmon_context *ctx)
{
	if (ctx->scope.parts)
		perfmon_parts_follow_whole(&ctx->scope);
}

/* Each part has a gate of its own, so the sets that they share cannot change under them. */
static inline int perfmon_context_may_write(struct perfmon_context *ctx, struct perfmon_error *err)
{
	if (unlikely(ctx->scope.parts) && perfmon_scope_has_target(&ctx->scope))
		return perfmon_fail(err, PERFMON_E_LOADED);
	return 0;
}

/* NULL until CREATE has succeeded */
static inline const struct perfmon_model *perfmon_context_model(struct perfmon_context *ctx)
{
	/* Pairs with the release in perfmon_context_create(). */
	return smp_load_acquire(&ctx->model);
}

/*
 * For the frequent commands: call @fn under the gate. This takes the mutex only if
 * the instance is not on the caller's CPU. One that is there is loaded, or is being
 * loaded, so its sets cannot go away.
 */
static __always_inline int perfmon_context_call(struct perfmon_context *ctx, perfmon_gated_fn fn,
						void *arg, struct perfmon_error *err)
{
	int ret;

	local_irq_disable();
	if (unlikely(!perfmon_gate_try(&ctx->instance, smp_processor_id()))) {
		local_irq_enable();
		return perfmon_context_call_slow(ctx, fn, arg, err);
	}
	ret = perfmon_call_entered(&ctx->instance, fn, arg);
	local_irq_enable();
	return ret;
}

#endif
