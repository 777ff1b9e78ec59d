/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run of stat, record or compare. Each target has a monitor (monitor.c), and the module
 * follows its threads. session.c waits for whatever happens next, launch.c starts
 * the command, and signals.c sees to it that the run can always be ended.
 */
#ifndef PERFMON_SESSION_H
#define PERFMON_SESSION_H

#include "target.h"

enum monitor_kind { MONITOR_THREAD, MONITOR_PROCESS, MONITOR_CGROUP, MONITOR_CPU };

struct monitor {
	struct perfmon *pm;
	enum monitor_kind kind;
	int id;				/* of the thread, the process or the CPU; a cgroup's descriptor */
	int pidfd;			/* of a process that -p has named, or -1 */
	bool ended;
	pid_t pid;			/* these two of a thread */
	char name[THREAD_NAME_SIZE];
};

/**
 * struct session_ops - a subcommand's part, all of it optional
 * @opened: every monitor has its context, and the command has not begun
 * @ready: a monitor has samples or counts that want reading
 * @tick: session.next_tick has come.
 */
struct session_ops {
	void (*opened)(void);
	void (*ready)(struct monitor *monitor);
	void (*tick)(void);
};

/* Why a result is incomplete */
#define GAP_STALLED	0x01
#define GAP_NO_TURN	0x02
#define GAP_MISSED	0x04
#define GAP_ESCAPED	0x08
#define GAP_OFFLINE	0x10
#define GAP_UNLISTED	0x20
#define GAP_LOST	0x40

struct session {
	struct monitor *monitors;
	size_t nr_monitors;
	struct perfmon *first;		/* describes the events */
	struct perfmon_status status;	/* of that one, when it was new */
	bool short_of_memlock;		/* RLIMIT_MEMLOCK has made a buffer smaller */
	unsigned int gaps;		/* GAP_*, of all that has been shown */
	uint64_t started, finished;
	uint64_t next_tick;
	bool has_times;			/* the command was the target, and has exited */
	uint64_t user_ns, system_ns;
};

extern struct session session;

#define for_each_monitor(monitor) \
	for (monitor = session.monitors; monitor < session.monitors + session.nr_monitors; monitor++)

/* session.c */
int session_run(const struct session_ops *ops);
void session_close(void);
bool session_was_interrupted(void);
int session_end(int status);
void session_print_heading(FILE *out);

/* region.c */
extern const struct argp region_argp;
bool region_begins_at_exec(void);
void region_begin(void);
void region_end(void);
uint64_t region_counted_ns(void);
uint64_t region_deadline(void);
bool region_mind_time(void);
int region_fd(void);
bool region_take_orders(void);

/* monitor.c */
void monitors_open(pid_t command);
void monitors_close(void);
void monitor_read_name(struct monitor *monitor);
struct perfmon_status monitor_status(const struct monitor *monitor);
unsigned int monitor_gaps(const struct monitor *monitor);
void monitor_explain_gaps(const struct monitor *monitor);

/* signals.c */
int signals_take_over(void);
void signals_pass_on_to(int pidfd);
bool signals_have_come(void);
void signals_mind_output(FILE *file);
void signals_before_dying(void (*clean_up)(void));
int signals_given_up_for(void);
bool signals_came_from_terminal(void);
__attribute__((noreturn)) void signals_die_of(int number);

/* launch.c */
void launch_change_surroundings(void);
pid_t launch_prepare(char **command);
char *launch_find_program(const char *name);
void launch_release(void);
int launch_exit_status(int wait_status);

#endif
