// SPDX-License-Identifier: GPL-2.0
/* ia64 has no tracepoints, so the core's hooks come from the kernel patch. */
#include "ia64.h"

static const struct perfmon_hooks *core;

static void on_switch(struct task_struct *next)
{
	core->context_switch(next);
}

static void on_exec(struct linux_binprm *bprm)
{
	core->exec(bprm);
	perfmon_ia64_after_exec();
}

static void on_exit(void)
{
	core->exit();
}

#ifdef IA64_PMU_HOOKS_FORK
static void on_fork(struct task_struct *child)
{
	core->fork(child);
}

static void on_migrate(struct task_struct *task, int cpu)
{
	core->migrate(task, cpu);
}

static void on_cgroup_change(void)
{
	core->change_cgroup();
}
#endif

static const struct ia64_pmu_hooks hooks = {
	.context_switch	= on_switch,
	.exec		= on_exec,
	.exit		= on_exit,
	.may_debug	= perfmon_ia64_may_debug,
#ifdef IA64_PMU_HOOKS_FORK
	.fork		= on_fork,
	.migrate	= on_migrate,
	.change_cgroup	= on_cgroup_change,
#endif
};

static int install(const struct perfmon_hooks *core_hooks)
{
	core = core_hooks;
	ia64_hw_set_hooks(&hooks);
	return 0;
}

static void remove(void)
{
	ia64_hw_set_hooks(NULL);
}

const struct perfmon_hook_source perfmon_ia64_hook_source = {
	.install	= install,
	.remove		= remove,
#ifndef IA64_PMU_HOOKS_FORK
	.lacks_fork	= true,		/* the kernel has the first release's patch */
#endif
};
