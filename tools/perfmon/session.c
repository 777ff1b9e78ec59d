// SPDX-License-Identifier: GPL-2.0
/* Attach, wait for the end, and let go */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

#define SCAN_INTERVAL_NS	(20 * NS_PER_MS)
#define MAX_SLEEP_MS		60000
/* A storm of ptrace stops must not keep the buffers and the clock waiting. */
#define MAX_STOPS_IN_A_ROW	64

struct session session = { .monitors = TAILQ_HEAD_INITIALIZER(session.monitors) };

static struct {
	pid_t pid;
	int wait_status;
	bool traced;
	bool stopped;
	bool exited;
} command;

/* A process that was named by -p, or the command */
static struct process {
	pid_t pid;
	int pidfd;
	bool scanned;	/* it cannot be traced, so its threads are looked for */
} *processes;
static size_t nr_processes, nr_alive;

static int signal_fd;
static sigset_t inherited_ignored;
static bool asked_to_stop, children_pending, done;
static uint64_t next_scan = NEVER;

void session_watch(int fd, void *what)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = what };

	if (fd < 0 || epoll_ctl(session.epoll, EPOLL_CTL_ADD, fd, &event))
		die("cannot wait for a descriptor: %m");
}

static void raise_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}

static bool wants_tracing(void)
{
	if (target.no_follow)
		return false;
	/* When watching CPUs, only record traces: to read each child's maps before it exits. */
	return !target.cpus.count || (target.command && session.ops->exiting);
}

static void take_over_signals(void)
{
	static const int endings[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	struct sigaction old;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	signal(SIGCHLD, SIG_DFL);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		sigaddset(&signals, endings[i]);
		if (!sigaction(endings[i], NULL, &old) && old.sa_handler == SIG_IGN)
			sigaddset(&inherited_ignored, endings[i]);
	}
	/* A traced command gets its signals through us, so it has to stop first. */
	if (target.command && wants_tracing() && !target.pids.count) {
		sigaddset(&signals, SIGTSTP);
		sigaddset(&signals, SIGTTIN);
		sigaddset(&signals, SIGTTOU);
	}
	sigprocmask(SIG_BLOCK, &signals, NULL);
	signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	session_watch(signal_fd, &signal_fd);
}

static void fall_back_on_scanning(struct process *process)
{
	note("cannot trace process %d: %m", process->pid);
	note("its children are not followed, and its new threads are found up to %llu ms late",
	     SCAN_INTERVAL_NS / NS_PER_MS);
	process->scanned = true;
	next_scan = 0;
}

static void attach_thread(struct process *process, pid_t tid)
{
	struct monitor *monitor = monitor_add_thread(process->pid, tid);

	if (session.started) {
		monitor_open_late(monitor);
		return;
	}
	if (!monitor_open(monitor, PERFMON_OPEN_START)) {
		if (errno != ESRCH)
			die("%s", perfmon_errmsg());
		return;
	}
	if (!wants_tracing() || process->scanned)
		return;
	monitor->traced = trace_seize(tid);
	/* ptrace gives EPERM for a thread that has just exited too, so ask the context. */
	if (!monitor->traced && errno != ESRCH && perfmon_wait(monitor->pm, 0) > 0)
		fall_back_on_scanning(process);
}

/* Returns whether any was new. */
static bool attach_threads(struct process *process)
{
	char *path = format_text("/proc/%d/task", process->pid);
	DIR *directory = opendir(path);
	struct dirent *entry;
	bool found = false;

	free(path);
	if (!directory)
		return false;
	while ((entry = readdir(directory))) {
		pid_t tid = atoi(entry->d_name);

		if (tid > 0 && !monitor_find(tid)) {
			attach_thread(process, tid);
			found = true;
		}
	}
	closedir(directory);
	return found;
}

static void attach_process(pid_t pid)
{
	struct process *process = &processes[nr_processes++];
	pid_t leader = read_status_field(pid, "\nTgid:");
	unsigned int opened = session.nr_opened;

	if (pid == getpid())
		die("process %d is perfmon itself", pid);
	if (leader > 0 && leader != pid)
		die("%d is a thread of process %d; try -p %d --per-thread", pid, leader, leader);
	process->pid = pid;
	process->pidfd = syscall(SYS_pidfd_open, pid, 0);
	if (process->pidfd < 0)
		die("process %d: %m", pid);
	session_watch(process->pidfd, process);
	nr_alive++;

	/* A thread that was not traced yet may have made another meanwhile. */
	while (attach_threads(process) && wants_tracing() && !process->scanned)
		;
	if (session.nr_opened == opened)
		die("process %d has exited, or /proc does not show it", pid);
}

static void attach_command(void)
{
	struct monitor *monitor = monitor_add_thread(command.pid, command.pid);

	if (target_is_command() && !monitor_open(monitor, PERFMON_OPEN_ON_EXEC))
		die("%s", perfmon_errmsg());
	if (!wants_tracing())
		return;
	command.traced = trace_seize(command.pid);
	monitor->traced = command.traced;
	if (!command.traced && target_is_command()) {
		processes[nr_processes].pid = command.pid;
		fall_back_on_scanning(&processes[nr_processes++]);
	}
}

static void attach(void)
{
	struct monitor *monitor;

	processes = must(calloc(target.pids.count + 1, sizeof(*processes)));
	for (size_t i = 0; i < target.pids.count; i++)
		attach_process(target.pids.items[i]);
	for (size_t i = 0; i < target.cpus.count; i++)
		if (!monitor_open(monitor_add_cpu(target.cpus.items[i]), 0))
			die("%s", perfmon_errmsg());
	if (command.pid && !target.pids.count)
		attach_command();

	/* Last of all, so that they do not count the setting up */
	for_each_monitor(monitor)
		if (monitor->cpu >= 0 && perfmon_start(monitor->pm))
			die("CPU %d: %s", monitor->cpu, perfmon_errmsg());
}

static void stop_along_with_command(void)
{
	if (!asked_to_stop || (command.traced && !command.stopped))
		return;
	asked_to_stop = false;
	show_progress("");
	raise(SIGSTOP);
}

/* Returns false if no child has anything to report. */
static bool serve_child(void)
{
	struct monitor *monitor;
	siginfo_t info = {};
	int status;

	/* Look before reaping, while an exited thread still has its name. */
	if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) || !info.si_pid)
		return false;
	monitor = monitor_find(info.si_pid);
	if (monitor && info.si_code != CLD_TRAPPED && info.si_code != CLD_STOPPED)
		monitor_end(monitor);
	if (waitpid(info.si_pid, &status, WNOHANG | __WALL) <= 0)
		return true;

	if (WIFSTOPPED(status))
		trace_handle_stop(info.si_pid, status);
	else if (monitor)
		monitor_remove(monitor);
	if (info.si_pid != command.pid)
		return true;

	command.stopped = trace_is_group_stop(status);
	if (!WIFSTOPPED(status)) {
		command.wait_status = status;
		command.exited = true;
		done = true;
	}
	return true;
}

static void serve_ending_signal(int number, bool from_terminal)
{
	bool ignored = sigismember(&inherited_ignored, number);

	if (ignored && (from_terminal || number == SIGHUP))
		return;
	/* The terminal has told the command as well, and it decides when to end. */
	if (!command.pid)
		done = true;
	else if (!from_terminal)
		kill(command.pid, ignored ? SIGTERM : number);
}

static void serve_signals(void)
{
	struct signalfd_siginfo info;

	while (read(signal_fd, &info, sizeof(info)) == sizeof(info)) {
		switch (info.ssi_signo) {
		case SIGCHLD:
			children_pending = true;
			break;
		case SIGTSTP:
		case SIGTTIN:
		case SIGTTOU:
			asked_to_stop = true;
			break;
		default:
			serve_ending_signal(info.ssi_signo, info.ssi_code == SI_KERNEL);
		}
	}
}

static void serve_monitor(struct monitor *monitor)
{
	if (perfmon_wait(monitor->pm, 0) > 0) {
		if (session.ops->ready)
			session.ops->ready(monitor);
	} else if (monitor->traced || monitor->tid == command.pid) {
		monitor_end(monitor);
	} else {
		monitor_remove(monitor);
	}
}

static void serve_process_exit(struct process *process)
{
	close(process->pidfd);
	process->scanned = false;
	if (!--nr_alive)
		done = true;
}

static void serve_timers(void)
{
	uint64_t now = now_ns();

	if (now >= next_scan) {
		for (size_t i = 0; i < nr_processes; i++)
			if (processes[i].scanned)
				attach_threads(&processes[i]);
		next_scan = now + SCAN_INTERVAL_NS;
	}
	if (now >= session.next_tick)
		session.ops->tick();
}

static int milliseconds_to_sleep(void)
{
	uint64_t deadline = MIN(session.next_tick, next_scan), now = now_ns();

	if (children_pending || deadline <= now)
		return 0;
	return deadline == NEVER ? -1 : (int)MIN(howmany(deadline - now, NS_PER_MS), MAX_SLEEP_MS);
}

static void serve_once(void)
{
	struct epoll_event events[64];
	int count = epoll_wait(session.epoll, events, ARRAY_SIZE(events), milliseconds_to_sleep());

	if (count < 0 && errno != EINTR)
		die("cannot wait: %m");
	for (int i = 0; i < count; i++) {
		uintptr_t what = (uintptr_t)events[i].data.ptr;

		if (what == (uintptr_t)&signal_fd)
			serve_signals();
		else if (what - (uintptr_t)processes < nr_processes * sizeof(*processes))
			serve_process_exit(events[i].data.ptr);
		else
			serve_monitor(events[i].data.ptr);
	}
	/* Only now, since this frees monitors to which events[] may point */
	for (int i = 0; children_pending && i < MAX_STOPS_IN_A_ROW; i++)
		children_pending = serve_child();
	if (done)
		return;
	stop_along_with_command();
	serve_timers();
}

/* Runs in a thread of its own, whose exit makes the kernel detach all its tracees. */
static void *supervise(void *unused)
{
	struct monitor *monitor;

	attach();
	session.started = now_ns();
	session.next_tick = session.ops->tick ? 0 : NEVER;
	if (command.pid)
		launch_release();
	while (!done)
		serve_once();

	for_each_monitor(monitor)
		if (monitor->pm)
			perfmon_stop(monitor->pm);
	session.finished = now_ns();
	while (!TAILQ_EMPTY(&session.monitors))
		monitor_remove(TAILQ_FIRST(&session.monitors));
	return unused;
}

/* Returns the status to exit with. */
int session_run(const struct session_ops *ops)
{
	pthread_t supervisor;

	session.ops = ops;
	if (target.command)
		command.pid = launch_prepare(target.command);
	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	session.epoll = epoll_create1(EPOLL_CLOEXEC);
	take_over_signals();

	errno = pthread_create(&supervisor, NULL, supervise, NULL);
	if (errno)
		die("cannot start a thread: %m");
	pthread_join(supervisor, NULL);
	show_progress("");

	if (session.nr_missed)
		note("%u thread%s could not be monitored, so the results are incomplete",
		     session.nr_missed, plural(session.nr_missed));
	if (command.exited)
		return launch_exit_status(command.wait_status);
	/* The command only set the duration, and the watched processes have all exited. */
	if (command.pid)
		kill(command.pid, SIGTERM);
	return 0;
}

void session_print_heading(FILE *out)
{
	fputc('\n', out);
	target_print(out);
	fprintf(out, "\n%s engine, model %s", engine_name(session.status.engine),
		session.status.model);
	if (session.finished)
		fprintf(out, "; %u %s%s; %.3f s elapsed", session.nr_opened,
			target.cpus.count ? "CPU" : "thread", plural(session.nr_opened),
			(double)(session.finished - session.started) / NS_PER_SECOND);
	fputc('\n', out);
}
