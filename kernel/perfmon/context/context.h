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
 *	        perfmon_targets_lock
 *	          the runqueue lock
 *	            the gate of an instance on a CPU
 *	              the gate of an instance on a thread
 *
 * mmap() runs under mmap_lock, so it never takes ctx->mutex. Nobody is woken
 * under a gate.
 */
#ifndef PERFMON_CONTEXT_CONTEXT_H
#define PERFMON_CONTEXT_CONTEXT_H

#include "instance/call.h"
#include "scope/scope.h"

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

	/* Under the mutex */
	struct mutex mutex;
	struct xarray sets;		/* of struct perfmon_set, by id */
	unsigned int nr_sets;
	bool events_refused;		/* by the latest load that got that far */

	struct kref kref;		/* the file, and each claim on a thread */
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
