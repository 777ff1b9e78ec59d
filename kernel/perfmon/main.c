// SPDX-License-Identifier: GPL-2.0
/*
 * perfmon2 as a module: starting and unwinding.
 */
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "abi/device.h"
#include "abi/sysfs.h"
#include "arch/models.h"
#include "instance/starvation.h"
#include "kcompat/ptrace_access.h"
#include "output/space.h"
#include "scope/scope.h"

static int __init perfmon_init(void)
{
	int ret = perfmon_models_init();

	if (ret)
		return ret;
	perfmon_starvation_init();
	ret = perfmon_ptrace_access_init();
	if (ret)
		goto exit_models;
	ret = perfmon_scopes_init();
	if (ret)
		goto exit_access;
	ret = perfmon_sysfs_init();
	if (ret)
		goto exit_scopes;
	ret = misc_register(&perfmon_device);
	if (ret)
		goto exit_sysfs;

	pr_info("perfmon: the default model is %s, on the %s engine\n",
		perfmon_default_model()->name, perfmon_default_model()->engine->name);
	return 0;

exit_sysfs:
	perfmon_sysfs_exit();
exit_scopes:
	perfmon_scopes_exit();
exit_access:
	perfmon_ptrace_access_exit();
exit_models:
	perfmon_models_exit();
	return ret;
}

static void __exit perfmon_exit(void)
{
	misc_deregister(&perfmon_device);
	perfmon_sysfs_exit();
	perfmon_scopes_exit();
	perfmon_ptrace_access_exit();
	perfmon_starvation_exit();

	/*
	 * Wait for hooks and interrupt handlers, and for a thread that was
	 * preempted just after its work dropped the last reference to us.
	 */
	synchronize_rcu();
	synchronize_rcu_tasks();
	perfmon_spaces_exit();
	perfmon_models_exit();
}

module_init(perfmon_init);
module_exit(perfmon_exit);

MODULE_DESCRIPTION("Performance counters through the perfmon2 interface");
MODULE_LICENSE("GPL");
