// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks into the scheduler are there only while some scope has a target, and
 * a second longer, so that an idle module adds nothing to a context switch.
 */
#include "base/linger.h"
#include "target.h"

static const struct perfmon_hooks hooks = {
	.context_switch = perfmon_residents_switch,
	.exec = perfmon_follow_exec,
	.exit = perfmon_follow_exit,
	.fork = perfmon_follow_fork,
	.migrate = perfmon_follow_migration,
	.change_cgroup = perfmon_cgroup_task_moved,
};

static DEFINE_MUTEX(hooks_lock);
static unsigned int users;
static bool installed;

static const struct perfmon_hook_source *source(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && !perfmon_arch_hook_source)
		return &perfmon_tracepoint_hooks;
	return perfmon_arch_hook_source;
}

static void remove_if_idle(void)
{
	if (installed && !users) {
		source()->remove();
		installed = false;
	}
}

static DEFINE_PERFMON_LINGER(removal, &hooks_lock, remove_if_idle);

int perfmon_hooks_get(bool with_fork, struct perfmon_error *err)
{
	int ret;

	if (with_fork && source()->lacks_fork) {
		pr_err_once("perfmon: this kernel's PMU hooks lack fork and migration: update its patch\n");
		return perfmon_fail(err, PERFMON_E_KERNEL_SUPPORT);
	}

	mutex_lock(&hooks_lock);
	ret = installed ? 0 : source()->install(&hooks);
	if (!ret) {
		installed = true;
		users++;
	}
	mutex_unlock(&hooks_lock);

	if (ret)
		return perfmon_fail(err, ret == -ENOMEM ? PERFMON_E_NO_MEMORY :
							  PERFMON_E_KERNEL_SUPPORT);
	return 0;
}

void perfmon_hooks_put(void)
{
	mutex_lock(&hooks_lock);
	if (!--users)
		perfmon_linger_begin(&removal);
	mutex_unlock(&hooks_lock);
}

void perfmon_hooks_exit(void)
{
	perfmon_linger_end(&removal);
}
