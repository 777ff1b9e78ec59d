// SPDX-License-Identifier: GPL-2.0
/* Following threads, forks and execs, while signals and job control work as ever */
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

#define STOP_EVENT(status)	((status) >> 16)

/* Does not stop the thread. On failure errno has the reason. */
bool trace_seize(pid_t tid)
{
	long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
		       PTRACE_O_TRACEEXEC | (session.ops->exiting ? PTRACE_O_TRACEEXIT : 0);
	int error;

	if (!ptrace(PTRACE_SEIZE, tid, NULL, options))
		return true;
	/* It may be ours already, as the child of a thread that was seized just now. */
	error = errno;
	if (read_status_field(tid, "\nTracerPid:") == gettid())
		return true;
	errno = error;
	return false;
}

/* Called at a new thread's first stop, which may come before its parent's clone event. */
static struct monitor *add_new_thread(pid_t tid)
{
	struct monitor *monitor = monitor_add_thread(read_status_field(tid, "\nTgid:"), tid);

	monitor->traced = true;
	if (monitor->pid == tid && session.ops->forked)
		session.ops->forked(monitor);
	if (!target.cpus.count)
		monitor_open_late(monitor);
	return monitor;
}

/* A thread that execs takes over the main thread's id, and the main thread vanishes. */
static struct monitor *take_leaders_place(pid_t tid, struct monitor *leader)
{
	struct monitor *monitor;
	unsigned long former;

	if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former) || (pid_t)former == tid)
		return leader;
	if (leader)
		monitor_remove(leader);
	monitor = monitor_find(former);
	if (monitor)
		monitor_change_tid(monitor, tid);
	return monitor;
}

bool trace_is_group_stop(int status)
{
	return WIFSTOPPED(status) && STOP_EVENT(status) == PTRACE_EVENT_STOP &&
	       WSTOPSIG(status) != SIGTRAP;
}

/* Errors of ptrace() are ignored: the thread was killed, and its exit will be reported. */
void trace_handle_stop(pid_t tid, int status)
{
	struct monitor *monitor = monitor_find(tid);
	long signal = 0;

	if (STOP_EVENT(status) == PTRACE_EVENT_EXEC)
		monitor = take_leaders_place(tid, monitor);
	if (!monitor)
		monitor = add_new_thread(tid);

	switch (STOP_EVENT(status)) {
	case 0:
		signal = WSTOPSIG(status);
		break;
	case PTRACE_EVENT_EXEC:
		if (session.ops->execed)
			session.ops->execed(monitor);
		break;
	case PTRACE_EVENT_EXIT:
		session.ops->exiting(monitor);
		break;
	}
	ptrace(trace_is_group_stop(status) ? PTRACE_LISTEN : PTRACE_CONT, tid, NULL, signal);
}
