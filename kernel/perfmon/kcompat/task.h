/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a task's private fields tell about its faults and its freezing. The kernel
 * offers modules no call for either.
 */
#ifndef PERFMON_KCOMPAT_TASK_H
#define PERFMON_KCOMPAT_TASK_H

#include <linux/sched.h>
#include <linux/sched/jobctl.h>

struct perfmon_faults {
	unsigned long minor, major;
};

static inline struct perfmon_faults perfmon_task_faults(const struct task_struct *task)
{
	return (struct perfmon_faults) { task->min_flt, task->maj_flt };
}

/* Whether the freezer of cgroup v2 waits for @task to take its signals */
static inline bool perfmon_task_must_freeze(const struct task_struct *task)
{
	return READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE;
}

#endif
