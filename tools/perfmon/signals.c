// SPDX-License-Identifier: GPL-2.0
/*
 * INT, QUIT, TERM and HUP. A thread of their own takes them, as the main one may be
 * stuck writing to a reader that has stalled.
 *
 * A command hears of the signal first, and the run ends with it. If it lives on, so
 * do we after one Ctrl-C, which may have been meant for a debugger or a shell.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "session.h"

#define LOOK_MS		100
#define GRACE_MS	2000	/* for a command to end, and between two Ctrl-C that mean us */
#define STALL_MS	1000

static const int endings[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };

static sigset_t taken, inherited_ignored;
static atomic_int command_fd = -1;
static int wake_fd;
static struct pollfd outputs[2] = { { STDERR_FILENO, POLLOUT, 0 }, { -1, POLLOUT, 0 } };
static void (*cleaner)(void);

static atomic_int given_up_for;
static atomic_bool from_terminal, any_came;

/* The latest signal, while it still has consequences */
static struct {
	int number;
	int ms_since;
	int ms_stalled;
	bool insists;		/* the run ends even if the command does not */
} latest;

void signals_die_of(int number)
{
	sigset_t only;

	if (cleaner)
		cleaner();
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	_exit(128 + number);
}

static void end_the_run(void)
{
	given_up_for = latest.number;
	eventfd_write(wake_fd, 1);
}

static void take_signal(const siginfo_t *info)
{
	int number = info->si_signo;
	bool typed = info->si_code == SI_KERNEL && number != SIGHUP;
	bool ignored = sigismember(&inherited_ignored, number), again = latest.number;

	if (ignored && (typed || number == SIGHUP))
		return;
	/* Whatever keeps the report from being finished, this is the way out. */
	if (given_up_for && latest.ms_since >= STALL_MS)
		signals_die_of(number);

	any_came = true;
	from_terminal = typed;
	latest.number = number;
	latest.insists |= !typed;
	if (!again)
		latest.ms_since = 0;
	/* The terminal has told the command as well. */
	if (command_fd >= 0 && !typed)
		syscall(SYS_pidfd_send_signal, command_fd, ignored ? SIGTERM : number, NULL, 0);
	if (command_fd < 0 || (typed && again))
		end_the_run();
}

static bool output_is_stalled(void)
{
	poll(outputs, ARRAY_SIZE(outputs), 0);
	return !outputs[0].revents || (outputs[1].fd >= 0 && !outputs[1].revents);
}

static void let_time_pass(void)
{
	latest.ms_since += LOOK_MS;
	latest.ms_stalled = output_is_stalled() ? latest.ms_stalled + LOOK_MS : 0;
	if (latest.ms_stalled >= STALL_MS)
		signals_die_of(latest.number);
	if (latest.ms_since < GRACE_MS || given_up_for)
		return;
	if (latest.insists)
		end_the_run();
	else
		latest.number = 0;
}

static void *watch(void *unused)
{
	const struct timespec look = { .tv_nsec = LOOK_MS * NS_PER_MS };
	siginfo_t info;

	for (;;) {
		if (sigtimedwait(&taken, &info, latest.number ? &look : NULL) > 0)
			take_signal(&info);
		else if (errno == EAGAIN)
			let_time_pass();
	}
	return unused;
}

/* Returns a descriptor that becomes readable when the run is to end. */
int signals_take_over(void)
{
	struct sigaction old;
	pthread_t watcher;

	if (wake_fd)
		return wake_fd;
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		sigaddset(&taken, endings[i]);
		if (!sigaction(endings[i], NULL, &old) && old.sa_handler == SIG_IGN)
			sigaddset(&inherited_ignored, endings[i]);
	}
	sigprocmask(SIG_BLOCK, &taken, NULL);
	wake_fd = eventfd(0, EFD_CLOEXEC);
	if (wake_fd < 0)
		die("cannot wait for signals: %m");
	errno = pthread_create(&watcher, NULL, watch, NULL);
	if (errno)
		die("cannot start a thread: %m");
	return wake_fd;
}

/* The command's descriptor, or -1 while there is none */
void signals_pass_on_to(int pidfd)
{
	command_fd = pidfd;
}

bool signals_have_come(void)
{
	return any_came;
}

/* These two come before signals_take_over(). */
void signals_mind_output(FILE *file)
{
	outputs[1].fd = fileno(file);
}

void signals_before_dying(void (*clean_up)(void))
{
	cleaner = clean_up;
}

/* The signal for which the run has been ended, or 0 */
int signals_given_up_for(void)
{
	return given_up_for;
}

bool signals_came_from_terminal(void)
{
	return from_terminal;
}
