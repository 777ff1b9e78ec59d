// SPDX-License-Identifier: GPL-2.0
/* ia64 has no tracepoints, so the core's hooks come from the kernel patch. */
#include "ia64.h"

static const struct perfmon_hooks *core;

static void on_switch(struct task_struct *next)
{
	core->context_switch(next);
	perfmon_ia64_after_switch(next);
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

static const struct ia64_pmu_hooks hooks = {
	.context_switch	= on_switch,
	.exec		= on_exec,
	.exit		= on_exit,
	.may_debug	= perfmon_ia64_may_debug,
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

const struct perfmon_hook_source perfmon_ia64_hook_source = { install, remove };
