// SPDX-License-Identifier: GPL-2.0
/*
 * ptrace_may_access() is not exported, but following /proc/TID/exe makes that
 * very check, security modules included.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>

#include "ptrace_access.h"

/* A /proc of our own, which no user can mount over */
static struct vfsmount *proc;
static struct pid_namespace *proc_ns;	/* the mount keeps it alive */

/*
 * Returns 0 if the caller may read @task by ptrace. Some kernels take the task's
 * exec_update_lock for the check, so the caller must not hold that.
 */
int perfmon_ptrace_read_access(struct task_struct *task)
{
	struct path root = { .mnt = proc, .dentry = proc->mnt_root };
	struct file *exe;
	char name[24];
	pid_t tid;

	/*
	 * An exec swaps the ids of a thread and its group's leader. If that happened
	 * meanwhile, the path may have led to the wrong thread, so ask again.
	 */
	do {
		tid = task_pid_nr_ns(task, proc_ns);
		snprintf(name, sizeof(name), "%d/exe", tid);
		exe = file_open_root(&root, name, O_PATH, 0);
		if (!IS_ERR(exe))
			fput(exe);
	} while (tid != task_pid_nr_ns(task, proc_ns));
	return PTR_ERR_OR_ZERO(exe);
}

int perfmon_ptrace_access_init(void)
{
	struct file_system_type *type = get_fs_type("proc");

	if (!type)
		return -ENODEV;
	proc = kern_mount(type);
	module_put(type->owner);
	proc_ns = task_active_pid_ns(current);
	return PTR_ERR_OR_ZERO(proc);
}

void perfmon_ptrace_access_exit(void)
{
	kern_unmount(proc);
}
