// SPDX-License-Identifier: GPL-2.0
/* Attach, wait for the end, and let go */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

#define MAX_SLEEP_MS		60000

/* What is waited for. Each monitor then has two entries: its context, and its process. */
enum { WAIT_SIGNALS, WAIT_COMMAND, WAIT_ORDERS, WAIT_MONITORS };

struct session session;

static struct pollfd *waited;
static pid_t command;
static bool command_exited, done;
static int command_status;
static size_t nr_alive;		/* of the processes and threads that -p and -t have named */

static struct pollfd *entries_of(const struct monitor *monitor)
{
	return &waited[WAIT_MONITORS + 2 * (monitor - session.monitors)];
}

static void prepare_to_wait(int signal_fd, int command_fd)
{
	struct monitor *monitor;

	waited = must(calloc(WAIT_MONITORS + 2 * session.nr_monitors, sizeof(*waited)));
	waited[WAIT_SIGNALS] = (struct pollfd){ .fd = signal_fd, .events = POLLIN };
	waited[WAIT_COMMAND] = (struct pollfd){ .fd = command_fd, .events = POLLIN };
	waited[WAIT_ORDERS] = (struct pollfd){ .fd = region_fd(), .events = POLLIN };
	for_each_monitor(monitor) {
		entries_of(monitor)[0] = (struct pollfd){ .fd = perfmon_fd(monitor->pm), .events = POLLIN };
		entries_of(monitor)[1] = (struct pollfd){ .fd = monitor->pidfd, .events = POLLIN };
	}
	nr_alive = target.pids.count + target.tids.count;
}

static void target_has_gone(struct pollfd *entry)
{
	entry->fd = -1;
	done |= !--nr_alive;
}

static void serve_monitor(struct monitor *monitor, const struct session_ops *ops)
{
	struct pollfd *entries = entries_of(monitor);

	if (entries[1].revents)
		target_has_gone(&entries[1]);
	if (!entries[0].revents)
		return;
	if (perfmon_wait(monitor->pm, 0) > 0) {
		if (ops->ready)
			ops->ready(monitor);
		return;
	}
	monitor_read_name(monitor);
	monitor->ended = true;
	entries[0].fd = -1;
	if (target.tids.count)
		target_has_gone(&entries[0]);
}

static uint64_t in_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

/* Until it is reaped, an exited thread still has its name. */
static void reap_command(void)
{
	struct rusage usage = {};

	if (target_is_command())
		monitor_read_name(session.monitors);
	command_exited = wait4(command, &command_status, 0, &usage) == command;
	session.has_times = command_exited && target_is_command();
	session.user_ns = in_ns(usage.ru_utime);
	session.system_ns = in_ns(usage.ru_stime);
	done = true;
}

static int milliseconds_to_sleep(void)
{
	uint64_t now = now_ns(), next = MIN(session.next_tick, region_deadline());

	if (next == NEVER)
		return -1;
	return next <= now ? 0 : MIN(howmany(next - now, NS_PER_MS), MAX_SLEEP_MS);
}

static void serve_once(const struct session_ops *ops)
{
	struct monitor *monitor;

	if (poll(waited, WAIT_MONITORS + 2 * session.nr_monitors, milliseconds_to_sleep()) < 0) {
		if (errno != EINTR)
			die("cannot wait: %m");
		return;
	}
	if (waited[WAIT_ORDERS].revents && !region_take_orders())
		waited[WAIT_ORDERS].fd = -1;
	for_each_monitor(monitor)
		serve_monitor(monitor, ops);
	if (waited[WAIT_COMMAND].revents)
		reap_command();
	done = done || waited[WAIT_SIGNALS].revents || region_mind_time();
	if (!done && now_ns() >= session.next_tick)
		ops->tick();
}

static void unload_monitors(void)
{
	struct monitor *monitor;

	region_end();
	session.finished = now_ns();
	show_progress("");
	for_each_monitor(monitor) {
		monitor_read_name(monitor);
		monitor->ended = true;
		perfmon_ioctl(monitor->pm, PERFMON_IOC_UNLOAD, NULL, 0);
		session.gaps |= monitor_gaps(monitor);
	}
}

/* Returns the status to exit with. The monitors can still be read afterwards. */
int session_run(const struct session_ops *ops)
{
	struct monitor *monitor;
	int signal_fd, command_fd = -1;

	launch_change_surroundings();
	if (target.command) {
		command = launch_prepare(target.command);
		command_fd = syscall(SYS_pidfd_open, command, 0);
		if (command_fd < 0)
			die("cannot wait for the command: %m");
	}
	signals_pass_on_to(command_fd);
	signal_fd = signals_take_over();
	monitors_open(command);
	prepare_to_wait(signal_fd, command_fd);
	if (ops->opened)
		ops->opened();

	region_begin();
	session.started = now_ns();
	session.next_tick = NEVER;
	if (ops->tick) {
		session.next_tick = 0;
		ops->tick();
	}
	if (command)
		launch_release();
	while (!done)
		serve_once(ops);

	/* The time is up; or the command only set the duration, and what was watched has gone. */
	if (command && !command_exited && !signals_given_up_for())
		kill(command, SIGTERM);
	unload_monitors();
	for_each_monitor(monitor)
		monitor_explain_gaps(monitor);
	if (command_exited)
		return launch_exit_status(command_status);
	if (!command || !signals_given_up_for())
		return 0;
	note("%s has not ended, and is no longer watched", target.command[0]);
	return 128 + signals_given_up_for();
}

/* For another run. What was incomplete stays so. */
void session_close(void)
{
	signals_pass_on_to(-1);
	if (command) {
		close(waited[WAIT_COMMAND].fd);
		waitpid(-1, NULL, WNOHANG);
	}
	monitors_close();
	free(waited);
	session = (struct session){ .gaps = session.gaps };
	command_exited = false;
	done = false;
}

static bool command_died_of_sigint(void)
{
	return command_exited && WIFSIGNALED(command_status) && WTERMSIG(command_status) == SIGINT;
}

/* Whether no more runs are wanted */
bool session_was_interrupted(void)
{
	return signals_have_come() || command_died_of_sigint();
}

/* The report is out. A shell ends its loop at Ctrl-C only if we die of that signal too. */
int session_end(int status)
{
	if (command_exited ? command_died_of_sigint() :
			     signals_given_up_for() == SIGINT && (command || signals_came_from_terminal()))
		signals_die_of(SIGINT);
	if (status || !target.strict || !session.gaps)
		return status;
	note("the result is incomplete");
	return EXIT_INCOMPLETE;
}

static void print_size(FILE *out)
{
	enum monitor_kind kind = session.monitors->kind;
	uint64_t count = session.nr_monitors;
	struct monitor *monitor;

	if (kind == MONITOR_CGROUP)
		return;
	if (kind == MONITOR_PROCESS) {
		count = 0;
		for_each_monitor(monitor)
			count += monitor_status(monitor).threads;
	}
	fprintf(out, "; %llu %s%s", (unsigned long long)count, kind == MONITOR_CPU ? "CPU" : "thread",
		plural(count));
}

void session_print_heading(FILE *out)
{
	fputc('\n', out);
	target_print(out);
	fprintf(out, "\n%s engine, model %s", engine_name(session.status.engine),
		session.status.model);
	if (session.finished) {
		print_size(out);
		fprintf(out, "; %.3f s elapsed", (double)(session.finished - session.started) / NS_PER_SECOND);
	}
	fputc('\n', out);
}
