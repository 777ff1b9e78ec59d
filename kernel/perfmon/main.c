// SPDX-License-Identifier: GPL-2.0
/*
 * perfmon2 as a module: starting and unwinding.
 */
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "access.h"
#include "file.h"
#include "load.h"
#include "starvation.h"
#include "sysfs.h"
#include "target.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* For architectures that have only the generic model */
int __weak perfmon_arch_init(void)
{
	return 0;
}

void __weak perfmon_arch_exit(void)
{
}

static int __init perfmon_init(void)
{
	int ret = perfmon_arch_init();

	if (ret)
		return ret;
	perfmon_starvation_init();
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		perfmon_generic_register();
	if (list_empty(&perfmon_models)) {
		pr_err("perfmon: nothing can count: no direct engine, and no perf_event\n");
		ret = -ENODEV;
		goto exit_arch;
	}

	ret = perfmon_access_init();
	if (ret)
		goto exit_arch;
	ret = perfmon_cpus_init();
	if (ret)
		goto exit_access;
	ret = perfmon_sysfs_init();
	if (ret)
		goto exit_cpus;
	ret = misc_register(&perfmon_device);
	if (ret)
		goto exit_sysfs;

	pr_info("perfmon: the default model is %s, on the %s engine\n",
		perfmon_default_model()->name, perfmon_default_model()->engine->name);
	return 0;

exit_sysfs:
	perfmon_sysfs_exit();
exit_cpus:
	perfmon_cpus_exit();
exit_access:
	perfmon_access_exit();
exit_arch:
	perfmon_arch_exit();
	return ret;
}

static void __exit perfmon_exit(void)
{
	misc_deregister(&perfmon_device);
	perfmon_sysfs_exit();
	perfmon_cpus_exit();
	perfmon_access_exit();
	perfmon_load_exit();
	perfmon_starvation_exit();

	/*
	 * Wait for hooks and interrupt handlers, and for a thread that was
	 * preempted just after its work dropped the last reference to us.
	 */
	tracepoint_synchronize_unregister();
	synchronize_rcu();
	synchronize_rcu_tasks();
	perfmon_arch_exit();
}

module_init(perfmon_init);
module_exit(perfmon_exit);

MODULE_DESCRIPTION("Performance counters through the perfmon2 interface");
MODULE_LICENSE("GPL");
