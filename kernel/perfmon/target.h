/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads and CPUs, each of which carries at most one context. A load first
 * claims its target, which attaches the context; detaching can happen in any
 * context, and the claim is given up later, under the mutex.
 */
#ifndef PERFMON_TARGET_H
#define PERFMON_TARGET_H

#include <linux/percpu.h>

#include "context.h"

/* The contexts that are resident on a CPU. Only that CPU touches them. */
struct perfmon_residents {
	struct perfmon_context *thread;
	struct perfmon_context *system;
};

DECLARE_PER_CPU(struct perfmon_residents, perfmon_residents);

/* Guards the claims on threads and on CPUs */
extern struct mutex perfmon_targets_lock;

/* thread.c */
int perfmon_thread_claim(struct perfmon_context *ctx, pid_t tid, struct perfmon_error *err);
void perfmon_thread_unclaim(struct perfmon_context *ctx);
void perfmon_thread_queue_work(struct perfmon_context *ctx);

/* cpu.c */
int perfmon_cpus_init(void);
void perfmon_cpus_exit(void);
int perfmon_cpu_claim(struct perfmon_context *ctx, int cpu, struct perfmon_error *err);
void perfmon_cpu_unclaim(struct perfmon_context *ctx);
void perfmon_cpu_vacate(struct perfmon_context *ctx);
int perfmon_cpus_leave_room(struct perfmon_context *ctx, struct task_struct *task,
			    struct perfmon_error *err);

/* Whether @system, which may be NULL, keeps @thread from counting on its CPU */
static inline bool perfmon_displaces(const struct perfmon_context *system,
				     const struct perfmon_context *thread)
{
	return system && system->engine->exclusive && thread->engine->exclusive;
}

static inline int perfmon_target_busy(const struct perfmon_context *holder,
				      enum perfmon_reason reason, struct perfmon_error *err)
{
	lockdep_assert_held(&perfmon_targets_lock);
	return perfmon_refuse(err, reason, PERFMON_F_TARGET, pid_vnr(holder->loader));
}

#endif
