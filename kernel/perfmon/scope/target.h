/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of this folder share.
 */
#ifndef PERFMON_SCOPE_TARGET_H
#define PERFMON_SCOPE_TARGET_H

#include <linux/percpu.h>

#include "arch/arch.h"
#include "scope.h"

/* The instances that are resident on a CPU. Only that CPU touches them. */
struct perfmon_residents {
	struct perfmon_instance *thread;
	struct perfmon_instance *system;
};

DECLARE_PER_CPU(struct perfmon_residents, perfmon_residents);

/* Guards the claims on threads and on CPUs */
extern struct mutex perfmon_targets_lock;

/* thread.c; arch/arch.h says when the last three are called */
int perfmon_thread_claim(struct perfmon_scope *scope, struct task_struct *task,
			 struct perfmon_error *err);
void perfmon_thread_switch(struct task_struct *next);
void perfmon_thread_exec(struct linux_binprm *bprm);
void perfmon_thread_exit(void);

/* cpu.c */
int perfmon_cpus_init(void);
void perfmon_cpus_exit(void);
int perfmon_cpu_claim(struct perfmon_scope *scope, int cpu, struct perfmon_error *err);
int perfmon_cpus_leave_room(struct perfmon_instance *inst, struct task_struct *task,
			    struct perfmon_error *err);

/* hooks.c */
int perfmon_hooks_get(struct perfmon_error *err);
void perfmon_hooks_put(void);
void perfmon_hooks_exit(void);

/* tracepoints.c */
extern const struct perfmon_hook_source perfmon_tracepoint_hooks;

/* Whether @system, which may be NULL, keeps @thread from counting on its CPU */
static inline bool perfmon_displaces(const struct perfmon_instance *system,
				     const struct perfmon_instance *thread)
{
	return system && system->engine->exclusive && thread->engine->exclusive;
}

static inline int perfmon_target_busy(const struct perfmon_instance *holder,
				      enum perfmon_reason reason, struct perfmon_error *err)
{
	lockdep_assert_held(&perfmon_targets_lock);
	return perfmon_refuse(err, reason, PERFMON_F_TARGET, pid_vnr(holder->scope->loader));
}

#endif
