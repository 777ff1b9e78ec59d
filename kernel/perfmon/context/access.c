// SPDX-License-Identifier: GPL-2.0
/*
 * Who may watch what. Documentation/security.md has the table.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/security.h>

#include "access.h"
#include "kcompat/ptrace_access.h"

kgid_t perfmon_sys_group = INVALID_GID;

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

/* Asked of every caller, so it leaves no trace in the audit log. */
bool perfmon_may_watch_any_thread(bool block)
{
	struct user_namespace *ns = &init_user_ns;

	return ns_capable_noaudit(ns, CAP_SYS_PTRACE) ||
	       ((ns_capable_noaudit(ns, CAP_PERFMON) || ns_capable_noaudit(ns, CAP_SYS_ADMIN)) &&
		(!block || ns_capable_noaudit(ns, CAP_KILL)));
}

int perfmon_may_watch_thread(struct task_struct *task, bool block, struct perfmon_error *err)
{
	int denied;

	if (same_thread_group(task, current))
		return 0;

	denied = perfmon_ptrace_read_access(task);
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
