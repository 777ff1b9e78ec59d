// SPDX-License-Identifier: GPL-2.0
/* A context for each thread or CPU */
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "session.h"

#define MAX_BUFFER_BUDGET	(64 << 20)
#define MAX_BUFFER_SIZE		(1 << 20)

static void *by_tid;

static int compare_tids(const void *a, const void *b)
{
	return compare(((const struct monitor *)a)->tid, ((const struct monitor *)b)->tid);
}

struct monitor *monitor_find(pid_t tid)
{
	struct monitor key = { .tid = tid }, **found = tfind(&key, &by_tid, compare_tids);

	return found ? *found : NULL;
}

struct monitor *monitor_add_cpu(int cpu)
{
	struct monitor *monitor = must(calloc(1, sizeof(*monitor)));

	monitor->cpu = cpu;
	TAILQ_INSERT_TAIL(&session.monitors, monitor, link);
	return monitor;
}

struct monitor *monitor_add_thread(pid_t pid, pid_t tid)
{
	struct monitor *monitor = monitor_add_cpu(-1);

	monitor->pid = pid;
	monitor->tid = tid;
	read_thread_name(tid, monitor->name);
	must(tsearch(monitor, &by_tid, compare_tids));
	return monitor;
}

void monitor_change_tid(struct monitor *monitor, pid_t tid)
{
	tdelete(monitor, &by_tid, compare_tids);
	monitor->tid = tid;
	must(tsearch(monitor, &by_tid, compare_tids));
}

/*
 * Buffers are locked memory, and there is no telling how many threads will
 * come. The nth gets 1/16n of the budget, down to a page; a hundred such take
 * a third of it, and leave the rest for small ones.
 */
static uint64_t choose_buffer_size(void)
{
	uint64_t budget = MAX_BUFFER_BUDGET, page = getpagesize(), size;
	struct rlimit limit;

	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &limit))
		budget = MIN(budget, limit.rlim_cur);
	size = budget / (target.cpus.count ? 2 * target.cpus.count : 16 * (session.nr_open + 1));
	session.short_of_memlock |= budget < MAX_BUFFER_BUDGET && size < MAX_BUFFER_SIZE;
	return MAX(MIN(size, MAX_BUFFER_SIZE) / page * page, page);
}

static struct perfmon *open_context(struct perfmon_options *options)
{
	if (options->flags & PERFMON_OPEN_SAMPLE && !options->buffer_size) {
		options->buffer_size = choose_buffer_size();
		options->flags |= PERFMON_OPEN_ANY_BUFFER;
	}
	/* All are like the first, so that the whole run is on one engine. */
	return session.first ? perfmon_open_like(session.first, options) :
			       perfmon_open(target.events, options);
}

/* On failure the library has the reason. */
bool monitor_open(struct monitor *monitor, uint32_t flags)
{
	struct perfmon_options options = target.options;

	options.flags |= flags | PERFMON_OPEN_MULTIPLEX;
	options.target = monitor->cpu >= 0 ? monitor->cpu : monitor->tid;
	monitor->pm = open_context(&options);
	if (!monitor->pm)
		return false;

	if (!session.first) {
		session.first = monitor->pm;
		if (perfmon_ioctl(session.first, PERFMON_IOC_STATUS, &session.status, 1))
			die("%s", perfmon_errmsg());
	}
	session.nr_open++;
	session.nr_opened++;
	session_watch(perfmon_fd(monitor->pm), monitor);
	if (session.ops->opened)
		session.ops->opened(monitor);
	return true;
}

/* For a thread that appears during the run, which goes on without it if need be */
void monitor_open_late(struct monitor *monitor)
{
	static int told_errno;

	if (monitor_open(monitor, PERFMON_OPEN_START) || errno == ESRCH)
		return;
	session.nr_missed++;
	if (errno == told_errno)
		return;
	told_errno = errno;
	note("thread %d (%s) is not monitored: %s", monitor->tid, monitor->name, perfmon_errmsg());
}

static void explain_end(const struct monitor *monitor)
{
	struct perfmon_status status = {};

	if (perfmon_ioctl(monitor->pm, PERFMON_IOC_STATUS, &status, 1))
		die("%s", perfmon_errmsg());
	if (status.end == PERFMON_END_CPU_OFFLINE)
		note("CPU %d went offline; it is counted up to then", monitor->cpu);
	if (status.end != PERFMON_END_EXEC)
		return;
	note("monitoring of thread %d ended when it executed %s, which is %s", monitor->tid,
	     monitor->name, "set-uid, privileged or unreadable");
	if (monitor->traced && geteuid())
		note("a program that is followed gains no privileges; with --no-follow it would");
}

void monitor_end(struct monitor *monitor)
{
	if (!monitor->pm)
		return;
	if (monitor->cpu < 0)
		read_thread_name(monitor->tid, monitor->name);
	explain_end(monitor);
	session.ops->ended(monitor);

	epoll_ctl(session.epoll, EPOLL_CTL_DEL, perfmon_fd(monitor->pm), NULL);
	if (monitor->pm != session.first)
		perfmon_close(monitor->pm);
	else
		perfmon_ioctl(monitor->pm, PERFMON_IOC_UNLOAD, NULL, 0);
	monitor->pm = NULL;
	session.nr_open--;
}

void monitor_remove(struct monitor *monitor)
{
	monitor_end(monitor);
	if (monitor->cpu < 0)
		tdelete(monitor, &by_tid, compare_tids);
	TAILQ_REMOVE(&session.monitors, monitor, link);
	free(monitor);
}
