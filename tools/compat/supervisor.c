// SPDX-License-Identifier: MIT
/*
 * A static program cannot load the shim. The launcher stays behind as its
 * parent, to answer its calls and to pass on signals and the exit status.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"
#include "supervisor.h"

/* Send a descriptor, or with -1 receive one. Returns it, or -1. */
static int pass_descriptor(int channel, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} control = { .header = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	char byte = 0;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	if ((fd < 0 ? recvmsg(channel, &message, 0) : sendmsg(channel, &message, 0)) != 1)
		return -1;
	memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
	return fd;
}

static bool traces;

/* The launcher closes the channel once it has attached. */
static void await_tracer(int channel)
{
	char byte;

	if (read(channel, &byte, 1))
		exit(EXIT_LAUNCHER);
}

static void install_listener(char *argv[], int channel)
{
	int listener;

	listener = trap_install();
	if (listener < 0 || pass_descriptor(channel, listener) < 0)
		err(EXIT_LAUNCHER, "not running %s: a static program needs a seccomp listener",
		    argv[0]);
	if (!trap_returns_results())
		errx(EXIT_LAUNCHER, "not running %s: %s", argv[0],
		     "this kernel drops the results of supervised calls, which a static program needs");
}

static _Noreturn void run_child(char *argv[], int channel, pid_t launcher)
{
	/* SIGKILL is the one signal that cannot be passed on. */
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != launcher)
		exit(EXIT_LAUNCHER);
	if (traces)
		await_tracer(channel);
	else
		install_listener(argv, channel);
	program_exec(argv);
}

/* Returns true once the child has ended. */
static bool handle_signal(int signals, pid_t child, int *status)
{
	struct signalfd_siginfo info;
	bool ended = false;
	int reaped_status;
	pid_t reaped;

	if (read(signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo != SIGCHLD) {
		/* The terminal signals the whole group, but a hang-up goes to its leader alone. */
		if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGALRM ||
		    (info.ssi_signo == SIGHUP && getsid(0) == getpid()))
			kill(child, info.ssi_signo);
		return false;
	}
	while ((reaped = waitpid(-1, &reaped_status, WNOHANG | WUNTRACED | __WALL)) > 0) {
		if ((traces && WIFSTOPPED(reaped_status) && !tracer_handle_stop(reaped, reaped_status)) ||
		    reaped != child)
			continue;
		if (WIFSTOPPED(reaped_status)) {
			/* Let the shell see the job stop. Its SIGCONT is passed on. */
			if (WSTOPSIG(reaped_status) != SIGSTOP)
				raise(SIGSTOP);
		} else {
			*status = reaped_status;
			ended = true;
		}
	}
	return ended;
}

/* Descendants that outlive the program keep its filter, so they still need answers. */
static void serve_orphans(int listener, const sigset_t *mask)
{
	struct pollfd event = { .fd = listener, .events = POLLIN };

	poll(&event, 1, 0);
	if (event.revents & POLLHUP || fork())
		return;
	/* A pipe's reader may be waiting for end of file. Standard error stays, for --explain. */
	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	setsid();
	sigprocmask(SIG_SETMASK, mask, NULL);
	while (poll(&event, 1, -1) > 0 && event.revents & POLLIN)
		trap_answer(listener);
	_exit(EXIT_SUCCESS);
}

static _Noreturn void end_as(int status)
{
	sigset_t fatal;

	if (WIFEXITED(status))
		exit(WEXITSTATUS(status));
	/* The program's core file is the one worth keeping. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, NULL);
	exit(128 + WTERMSIG(status));
}

void supervisor_run(char *argv[], bool by_ptrace)
{
	struct pollfd events[2] = { { .events = POLLIN }, { .events = POLLIN } };
	struct pollfd *signals = &events[0], *listener = &events[1];
	/* If SIGCHLD were ignored, the kernel would discard the child's exit status. */
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	pid_t launcher = getpid(), child;
	int channel[2], status = 0;
	sigset_t all, mask;

	traces = by_ptrace;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	signals->fd = signalfd(-1, &all, SFD_CLOEXEC);
	/* Yama lets only ancestors ptrace a process, so adopt the program's orphans. */
	if (signals->fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
		err(EXIT_LAUNCHER, "cannot supervise %s", argv[0]);
	child = fork();
	if (child < 0)
		err(EXIT_LAUNCHER, "cannot start %s", argv[0]);
	if (!child) {
		close(channel[0]);
		signal(SIGCHLD, on_child);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		run_child(argv, channel[1], launcher);
	}
	close(channel[1]);
	if (traces && tracer_attach(child)) {
		kill(child, SIGKILL);
		err(EXIT_LAUNCHER, "not running %s: a static perfmonctl() program needs ptrace", argv[0]);
	}
	listener->fd = traces ? -1 : pass_descriptor(channel[0], -1);
	close(channel[0]);

	do {
		if (poll(events, 2, -1) < 0 && errno != EINTR)
			err(EXIT_LAUNCHER, "cannot wait for %s", argv[0]);
		if (listener->revents & POLLIN)
			trap_answer(listener->fd);
		else if (listener->revents)
			listener->fd = -1;
	} while (!signals->revents || !handle_signal(signals->fd, child, &status));

	if (listener->fd >= 0)
		serve_orphans(listener->fd, &mask);
	end_as(status);
}
