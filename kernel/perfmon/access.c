// SPDX-License-Identifier: GPL-2.0
/*
 * Who may watch what. Documentation/security.md has the table.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/security.h>

#include "access.h"

kgid_t perfmon_sys_group = INVALID_GID;

/* A /proc of our own, which no user can mount over */
static struct vfsmount *proc;
static struct pid_namespace *proc_ns;	/* the mount keeps it alive */

static bool is_privileged(void)
{
	kgid_t group = READ_ONCE(perfmon_sys_group);

	return (gid_valid(group) && in_group_p(group)) || perfmon_capable();
}

int perfmon_may_watch_kernel(struct perfmon_error *err)
{
	if (!is_privileged())
		return perfmon_refuse(err, PERFMON_E_KERNEL_ACCESS, PERFMON_F_VALUE, 0);
	if (security_locked_down(LOCKDOWN_PERF))
		return perfmon_refuse(err, PERFMON_E_LOCKDOWN, PERFMON_F_VALUE, 0);
	return 0;
}

/* For a caller who has passed the test above. sys_group gives counts, not addresses. */
bool perfmon_may_see_kernel(void)
{
	return perfmon_capable();
}

int perfmon_may_watch_cpu(struct perfmon_error *err)
{
	return is_privileged() ? 0 : perfmon_fail(err, PERFMON_E_CPU_ACCESS);
}

/*
 * ptrace_may_access() is not exported, but following /proc/TID/exe makes that
 * very check, security modules included. Some kernels take the target's
 * exec_update_lock for it, so the caller must not hold that.
 */
static int ptrace_read_access(struct task_struct *task)
{
	struct path root = { .mnt = proc, .dentry = proc->mnt_root };
	struct file *exe;
	char name[24];
	pid_t tid;

	/* A thread that execs gives up its id, and the check may then be of its heir. */
	do {
		tid = task_pid_nr_ns(task, proc_ns);
		snprintf(name, sizeof(name), "%d/exe", tid);
		exe = file_open_root(&root, name, O_PATH, 0);
		if (!IS_ERR(exe))
			fput(exe);
	} while (tid != task_pid_nr_ns(task, proc_ns));
	return PTR_ERR_OR_ZERO(exe);
}

int perfmon_may_watch_thread(struct task_struct *task, bool block, struct perfmon_error *err)
{
	int denied;

	if (same_thread_group(task, current))
		return 0;

	denied = ptrace_read_access(task);
	if (!denied)
		return 0;
	if (denied == -ENOMEM || denied == -ENFILE)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	if (denied == -EINTR)
		return perfmon_fail(err, PERFMON_E_INTERRUPTED);
	if (READ_ONCE(task->flags) & PF_EXITING)
		return perfmon_fail(err, PERFMON_E_NO_THREAD);
	if (!perfmon_capable())
		return perfmon_fail(err, PERFMON_E_THREAD_ACCESS);

	/* Putting a thread to sleep is more than watching it. */
	if (block && !capable(CAP_KILL))
		return perfmon_fail(err, PERFMON_E_BLOCK_ACCESS);
	return 0;
}

int perfmon_access_init(void)
{
	struct file_system_type *type = get_fs_type("proc");

	if (!type)
		return -ENODEV;
	proc = kern_mount(type);
	module_put(type->owner);
	proc_ns = task_active_pid_ns(current);
	return PTR_ERR_OR_ZERO(proc);
}

void perfmon_access_exit(void)
{
	kern_unmount(proc);
}
