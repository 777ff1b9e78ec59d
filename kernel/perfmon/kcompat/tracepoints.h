/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes on tracepoints, and what they receive after their own data where that has changed.
 */
#ifndef PERFMON_KCOMPAT_TRACEPOINTS_H
#define PERFMON_KCOMPAT_TRACEPOINTS_H

#include <linux/mm_types.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>
#ifdef CONFIG_CGROUPS
#include <linux/cgroup.h>
#include <trace/events/cgroup.h>
#endif

struct perfmon_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;	/* once it has been found */
};

int perfmon_probe_register(struct perfmon_probe *probe);
void perfmon_probe_unregister(struct perfmon_probe *probe);

#ifdef HAVE_SCHED_SWITCH_PREV_STATE
#define SCHED_SWITCH_PARAMS \
	PARAMS(bool preempt, struct task_struct *prev, struct task_struct *next, \
	       unsigned int prev_state)
#else
#define SCHED_SWITCH_PARAMS PARAMS(bool preempt, struct task_struct *prev, struct task_struct *next)
#endif

#ifdef HAVE_NEWTASK_U64_FLAGS
#define TASK_NEWTASK_PARAMS PARAMS(struct task_struct *task, u64 clone_flags)
#else
#define TASK_NEWTASK_PARAMS PARAMS(struct task_struct *task, unsigned long clone_flags)
#endif

#ifdef HAVE_SCHED_EXIT_GROUP_DEAD
#define SCHED_PROCESS_EXIT_PARAMS PARAMS(struct task_struct *task, bool group_dead)
#else
#define SCHED_PROCESS_EXIT_PARAMS PARAMS(struct task_struct *task)
#endif

#endif
