// SPDX-License-Identifier: GPL-2.0
/* ia64 has no tracepoints, so the core's hooks come from the kernel patch. */
#include "hooks.h"
#include "ia64.h"

static void on_switch(struct task_struct *next)
{
	perfmon_thread_switch(next);
	perfmon_ia64_after_switch(next);
}

static void on_exec(struct linux_binprm *bprm)
{
	perfmon_thread_exec(bprm);
	perfmon_ia64_after_exec();
}

static const struct ia64_pmu_hooks hooks = {
	.context_switch	= on_switch,
	.exec		= on_exec,
	.exit		= perfmon_thread_exit,
	.may_debug	= perfmon_ia64_may_debug,
};

int perfmon_hooks_install(void)
{
	ia64_hw_set_hooks(&hooks);
	return 0;
}

void perfmon_hooks_remove(void)
{
	ia64_hw_set_hooks(NULL);
}
