/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of stat or record. A context is not inherited, so each thread or CPU
 * has a monitor (monitor.c), and new threads are caught by ptrace (trace.c).
 * session.c waits for whatever happens next, and launch.c starts the command.
 */
#ifndef PERFMON_SESSION_H
#define PERFMON_SESSION_H

#include <sys/queue.h>

#include "target.h"

struct monitor {
	struct perfmon *pm;	/* NULL once it has ended, or if the thread is only traced */
	pid_t pid, tid;		/* of a thread */
	int cpu;		/* or -1 */
	bool traced;
	char name[THREAD_NAME_SIZE];
	void *data;		/* the subcommand's */

	TAILQ_ENTRY(monitor) link;
};

/**
 * struct session_ops - a subcommand's part. All but @ended are optional.
 * @opened: the monitor has a context
 * @ready: its samples want reading
 * @forked: a traced process is new, and has not run yet
 * @execed: a traced thread has just executed a program, and waits
 * @exiting: a traced thread is about to lose its address space, and waits
 * @ended: the context has stopped for good
 * @tick: session.next_tick has come
 */
struct session_ops {
	void (*opened)(struct monitor *monitor);
	void (*ready)(struct monitor *monitor);
	void (*forked)(struct monitor *monitor);
	void (*execed)(struct monitor *monitor);
	void (*exiting)(struct monitor *monitor);
	void (*ended)(struct monitor *monitor);
	void (*tick)(void);
};

struct session {
	const struct session_ops *ops;

	TAILQ_HEAD(, monitor) monitors;
	struct perfmon *first;		/* stays open, to describe the events */
	struct perfmon_status status;	/* of that one, when it was new */
	unsigned int nr_open;
	unsigned int nr_opened;
	unsigned int nr_missed;		/* threads that could not be monitored */
	bool short_of_memlock;		/* RLIMIT_MEMLOCK has made a buffer smaller */
	uint64_t started, finished;
	uint64_t next_tick;
	int epoll;
};

extern struct session session;

#define for_each_monitor(monitor)	TAILQ_FOREACH(monitor, &session.monitors, link)

/* session.c */
int session_run(const struct session_ops *ops);
void session_print_heading(FILE *out);
void session_watch(int fd, void *what);

/* monitor.c */
struct monitor *monitor_add_thread(pid_t pid, pid_t tid);
struct monitor *monitor_add_cpu(int cpu);
struct monitor *monitor_find(pid_t tid);
bool monitor_open(struct monitor *monitor, uint32_t flags);
void monitor_open_late(struct monitor *monitor);
void monitor_change_tid(struct monitor *monitor, pid_t tid);
void monitor_end(struct monitor *monitor);
void monitor_remove(struct monitor *monitor);

/* trace.c */
bool trace_seize(pid_t tid);
void trace_handle_stop(pid_t tid, int status);
bool trace_is_group_stop(int status);

/* launch.c */
pid_t launch_prepare(char **command);
void launch_release(void);
int launch_exit_status(int wait_status);

#endif
