// SPDX-License-Identifier: GPL-2.0
/* The command is forked first, and waits to be executed until its context is loaded. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

/* One byte goes down it to say go, and the errno of a failed exec comes back. */
static int channel;

static __attribute__((noreturn)) void wait_and_execute(char **command)
{
	char go;

	if (read(channel, &go, 1) == 1) {
		execvp(command[0], command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_TROUBLE);
}

/* Call this before changing any limit or signal, which the command would inherit. */
pid_t launch_prepare(char **command)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot make a socket: %m");
	pid = fork();
	if (pid < 0)
		die("cannot fork: %m");
	channel = ends[!pid];
	close(ends[!!pid]);
	if (!pid)
		wait_and_execute(command);
	return pid;
}

void launch_release(void)
{
	send(channel, "", 1, MSG_NOSIGNAL);
}

/* Does not return if the command never ran: there is nothing to report. */
int launch_exit_status(int wait_status)
{
	int signal = WTERMSIG(wait_status), error;

	if (recv(channel, &error, sizeof(error), MSG_DONTWAIT) == sizeof(error)) {
		note("cannot run '%s': %s", target.command[0], strerror(error));
		exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
	}
	if (WIFEXITED(wait_status))
		return WEXITSTATUS(wait_status);
	if (signal != SIGINT && signal != SIGPIPE)
		note("%s: %s", target.command[0], strsignal(signal));
	return 128 + signal;
}
