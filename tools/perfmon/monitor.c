// SPDX-License-Identifier: GPL-2.0
/* A context for each target */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "session.h"

#define MAX_BUFFER_BUDGET	(64 << 20)
#define MAX_BUFFER_SIZE		(4 << 20)
#define MIN_BUFFER_SIZE		2048

static struct monitor *add_monitor(enum monitor_kind kind, int id)
{
	struct monitor *monitor = &session.monitors[session.nr_monitors++];

	*monitor = (struct monitor){ .kind = kind, .id = id, .pidfd = -1 };
	return monitor;
}

static void add_thread(pid_t tid)
{
	struct monitor *monitor = add_monitor(MONITOR_THREAD, tid);

	monitor->pid = read_status_field(tid, "\nTgid:");
	if (monitor->pid == getpid())
		die("thread %d is perfmon itself", tid);
	monitor_read_name(monitor);
}

static void add_process(pid_t pid)
{
	struct monitor *monitor = add_monitor(MONITOR_PROCESS, pid);
	pid_t leader = read_status_field(pid, "\nTgid:");

	if (pid == getpid())
		die("process %d is perfmon itself", pid);
	if (leader > 0 && leader != pid)
		die("%d is a thread of process %d; try -t %d, or -p %d --per-thread", pid, leader, pid,
		    leader);
	monitor->pidfd = syscall(SYS_pidfd_open, pid, 0);
	if (monitor->pidfd < 0)
		die("process %d: %m", pid);
}

static void list_targets(pid_t command)
{
	session.monitors = must(calloc(target.pids.count + target.tids.count + target.cpus.count + 1,
				       sizeof(*session.monitors)));
	for (size_t i = 0; i < target.pids.count; i++)
		add_process(target.pids.items[i]);
	for (size_t i = 0; i < target.tids.count; i++)
		add_thread(target.tids.items[i]);
	for (size_t i = 0; i < target.cpus.count; i++)
		add_monitor(MONITOR_CPU, target.cpus.items[i]);
	if (target.cgroup)
		add_monitor(MONITOR_CGROUP, target_open_cgroup());
	else if (target_is_command() && target.no_follow)
		add_thread(command);
	else if (target_is_command())
		add_monitor(MONITOR_PROCESS, command);
}

/* Buffers are locked memory. Together they take at most half of what the user may lock. */
static uint64_t choose_buffer_size(void)
{
	enum monitor_kind kind = session.monitors->kind;
	uint64_t budget = MAX_BUFFER_BUDGET, nr = session.nr_monitors, size;
	struct rlimit limit;

	if (kind == MONITOR_PROCESS || kind == MONITOR_CGROUP)
		nr *= sysconf(_SC_NPROCESSORS_CONF);
	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit))
		budget = MIN(budget, limit.rlim_cur);
	size = budget / 2 / nr;
	session.short_of_memlock = budget < MAX_BUFFER_BUDGET && size < MAX_BUFFER_SIZE;
	return MAX(MIN(size, MAX_BUFFER_SIZE) / MIN_BUFFER_SIZE, 1) * MIN_BUFFER_SIZE;
}

static uint32_t scope_flags(const struct monitor *monitor)
{
	switch (monitor->kind) {
	case MONITOR_CPU:
		return PERFMON_OPEN_CPU;
	case MONITOR_CGROUP:
		return PERFMON_OPEN_CGROUP;
	case MONITOR_PROCESS:
		return (target.no_follow ? PERFMON_OPEN_PRESENT_ONLY : PERFMON_OPEN_CHILDREN) |
		       (target.by_member ? PERFMON_OPEN_MEMBERS : 0);
	default:
		return 0;
	}
}

/* A command starts at its exec, unless there is a delay. All others are left stopped. */
void monitors_open(pid_t command)
{
	struct perfmon_options common = target.options;
	struct monitor *monitor;

	list_targets(command);
	common.flags |= PERFMON_OPEN_MULTIPLEX | (region_begins_at_exec() ? PERFMON_OPEN_ON_EXEC : 0);
	if (common.flags & PERFMON_OPEN_SAMPLE && !common.buffer_size) {
		common.buffer_size = choose_buffer_size();
		common.flags |= PERFMON_OPEN_ANY_BUFFER;
	}

	for_each_monitor(monitor) {
		struct perfmon_options options = common;

		options.flags |= scope_flags(monitor);
		options.target = monitor->id;
		/* All are like the first, so that the whole run is on one engine. */
		monitor->pm = session.first ? perfmon_open_like(session.first, &options) :
					      target_open_on_best_engine(target.events, &options);
		if (!monitor->pm)
			die("%s", perfmon_errmsg());
		session.first = session.first ?: monitor->pm;
	}
	session.status = monitor_status(session.monitors);
}

void monitors_close(void)
{
	struct monitor *monitor;

	for_each_monitor(monitor) {
		perfmon_close(monitor->pm);
		if (monitor->pidfd >= 0)
			close(monitor->pidfd);
		if (monitor->kind == MONITOR_CGROUP)
			close(monitor->id);
	}
	free(session.monitors);
}

/* A thread that is gone keeps the name that it had. */
void monitor_read_name(struct monitor *monitor)
{
	if (monitor->kind == MONITOR_THREAD && !monitor->ended)
		read_thread_name(monitor->id, monitor->name);
}

struct perfmon_status monitor_status(const struct monitor *monitor)
{
	struct perfmon_status status = {};

	if (perfmon_ioctl(monitor->pm, PERFMON_IOC_STATUS, &status, 1))
		die("%s", perfmon_errmsg());
	return status;
}

unsigned int monitor_gaps(const struct monitor *monitor)
{
	struct perfmon_status status = monitor_status(monitor);

	return (status.missed ? GAP_MISSED : 0) | (status.untallied ? GAP_UNLISTED : 0) |
	       (status.escaped || status.end == PERFMON_END_EXEC ? GAP_ESCAPED : 0) |
	       (status.end == PERFMON_END_CPU_OFFLINE ? GAP_OFFLINE : 0);
}

void monitor_explain_gaps(const struct monitor *monitor)
{
	static const char privileged[] = "which is set-uid, privileged or unreadable";
	struct perfmon_status status = monitor_status(monitor);

	if (status.end == PERFMON_END_CPU_OFFLINE)
		note("CPU %d went offline; it is counted up to then", monitor->id);
	if (monitor->kind == MONITOR_THREAD && status.end == PERFMON_END_EXEC)
		note("monitoring of thread %d ended when it executed %s, %s", monitor->id, monitor->name,
		     privileged);
	if (status.escaped)
		note("monitoring of a process ended when it executed %s, %s", status.escaped_to,
		     privileged);
	if (status.escaped > 1)
		note("that happened %s times in all", grouped(status.escaped));
	if (status.missed)
		note("%s time%s a thread could not be followed: %s", grouped(status.missed),
		     plural(status.missed), "there was no memory, or its CPU had been added since the start");
	if (status.untallied)
		note("%s thread%s only in the total: they ended faster than they were read",
		     grouped(status.untallied), status.untallied == 1 ? " is" : "s are");
}
