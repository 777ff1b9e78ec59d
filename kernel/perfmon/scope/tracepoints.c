// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks, on the scheduler's tracepoints. Those are not exported, but a
 * module may look them up by name.
 */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "kcompat/tracepoints.h"
#include "target.h"

struct hook {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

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

static struct hook hooks[] = {
	{ "sched_switch", probe_switch },
	{ "sched_process_exec", probe_exec },
	{ "sched_process_exit", probe_exit },
	{ "task_newtask", probe_newtask },
	{ "sched_migrate_task", probe_migrate },
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", probe_cgroup },
#endif
};

static void match(struct tracepoint *tracepoint, void *unused)
{
	struct hook *hook;

	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)
		if (!strcmp(tracepoint->name, hook->name))
			hook->tracepoint = tracepoint;
}

static void remove_up_to(struct hook *end)
{
	while (end-- > hooks)
		tracepoint_probe_unregister(end->tracepoint, end->probe, NULL);
}

/* The probes call the same functions as the table holds, but directly, which is cheaper. */
static int install(const struct perfmon_hooks *unused)
{
	struct hook *hook;

	/* A kernel with other prototypes must fail to build, not to run. */
	check_trace_callback_type_sched_switch(probe_switch);
	check_trace_callback_type_sched_process_exec(probe_exec);
	check_trace_callback_type_sched_process_exit(probe_exit);
	check_trace_callback_type_task_newtask(probe_newtask);
	check_trace_callback_type_sched_migrate_task(probe_migrate);
#ifdef CONFIG_CGROUPS
	check_trace_callback_type_cgroup_attach_task(probe_cgroup);
#endif

	if (!hooks[0].tracepoint)
		for_each_kernel_tracepoint(match, NULL);

	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++) {
		int ret = -ENOENT;

		if (hook->tracepoint)
			ret = tracepoint_probe_register(hook->tracepoint, hook->probe, NULL);
		else
			pr_err_once("perfmon: this kernel has no %s tracepoint\n", hook->name);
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
