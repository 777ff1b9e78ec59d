/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel patch declares in <asm/pmu_hooks.h>, for builds without it */
#ifndef PERFMON_IA64_HOOKS_ABI_H
#define PERFMON_IA64_HOOKS_ABI_H

#include <linux/sched.h>

#define IA64_PERFMON_VECTOR	0xee
#define IA64_PMU_HOOKS_FORK

struct linux_binprm;

struct ia64_pmu_hooks {
	void (*context_switch)(struct task_struct *next);
	void (*exec)(struct linux_binprm *bprm);
	void (*exit)(void);
	void (*may_debug)(struct task_struct *task, bool *allowed);
	void (*fork)(struct task_struct *child);
	void (*migrate)(struct task_struct *task, int cpu);
	void (*change_cgroup)(void);
};

#endif
