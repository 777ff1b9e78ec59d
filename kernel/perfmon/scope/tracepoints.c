// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks, on the scheduler's tracepoints.
 */
#include "kcompat/tracepoints.h"
#include "target.h"

static void probe_switch(void *unused, SCHED_SWITCH_PARAMS)
{
	perfmon_residents_switch(next);
}

static void probe_exec(void *unused, struct task_struct *task, pid_t old_pid,
		       struct linux_binprm *bprm)
{
	perfmon_follow_exec(bprm);
}

static void probe_exit(void *unused, SCHED_PROCESS_EXIT_PARAMS)
{
	perfmon_follow_exit();
}

/* Unlike sched_process_fork, this also sees the workers of io_uring and vhost. */
static void probe_newtask(void *unused, TASK_NEWTASK_PARAMS)
{
	perfmon_follow_fork(task);
}

static void probe_migrate(void *unused, struct task_struct *task, int cpu)
{
	perfmon_follow_migration(task, cpu);
}

#ifdef CONFIG_CGROUPS
static void probe_cgroup(void *unused, struct cgroup *to, const char *path,
			 struct task_struct *task, bool threadgroup)
{
	perfmon_cgroup_task_moved();
}
#endif

static struct perfmon_probe hooks[] = {
	{ "sched_switch", probe_switch },
	{ "sched_process_exec", probe_exec },
	{ "sched_process_exit", probe_exit },
	{ "task_newtask", probe_newtask },
	{ "sched_migrate_task", probe_migrate },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", probe_cgroup },
#endif
};

static void remove_up_to(struct perfmon_probe *end)
{
	while (end-- > hooks)
		perfmon_probe_unregister(end);
}

/* The probes call the same functions as the table holds, but directly, which is cheaper. */
static int install(const struct perfmon_hooks *unused)
{
	struct perfmon_probe *hook;

	/* A kernel with other prototypes must fail to build, not to run. */
	check_trace_callback_type_sched_switch(probe_switch);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_sched_process_exit(probe_exit);
	check_trace_callback_type_task_newtask(probe_newtask);
	check_trace_callback_type_sched_migrate_task(probe_migrate);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(probe_cgroup);
#endif

	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		int ret = perfmon_probe_register(hook);

		if (ret) {
			remove_up_to(hook);
			return ret;
		}
	}

	/* Without jump labels, nothing else makes the other CPUs notice. */
	kick_all_cpus_sync();
	return 0;
}

static void remove(void)
{
	remove_up_to(hooks + ARRAY_SIZE(hooks));
}

const struct perfmon_hook_source perfmon_tracepoint_hooks = {
	.install = install,
	.remove = remove,
};
