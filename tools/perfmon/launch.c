// SPDX-License-Identifier: GPL-2.0
/* The command is forked first, and waits to be executed until its context is loaded. */
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "session.h"

/* One byte goes down it to say go, and the errno of a failed exec comes back. */
static int channel = -1;

static const int raised_limits[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };

/* What we change for ourselves, as it was. The command must not notice. */
static struct {
	bool is_saved;
	struct rlimit limits[ARRAY_SIZE(raised_limits)];
	sighandler_t on_child;
	sigset_t blocked;
} inherited;

/* Before any signal is blocked */
void launch_change_surroundings(void)
{
	if (inherited.is_saved)
		return;
	inherited.is_saved = true;
	for (size_t i = 0; i < ARRAY_SIZE(raised_limits); i++) {
		struct rlimit *limit = &inherited.limits[i];

		getrlimit(raised_limits[i], limit);
		setrlimit(raised_limits[i], &(struct rlimit){ limit->rlim_max, limit->rlim_max });
	}
	inherited.on_child = signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, NULL, &inherited.blocked);
}

static void restore_surroundings(void)
{
	int null = target.quiet_command ? open("/dev/null", O_RDWR | O_CLOEXEC) : -1;

	if (null >= 0) {
		dup2(null, STDIN_FILENO);
		dup2(null, STDOUT_FILENO);
	}
	for (size_t i = 0; i < ARRAY_SIZE(raised_limits); i++)
		setrlimit(raised_limits[i], &inherited.limits[i]);
	signal(SIGCHLD, inherited.on_child);
	sigprocmask(SIG_SETMASK, &inherited.blocked, NULL);
}

static __attribute__((noreturn)) void wait_and_execute(char **command)
{
	char go;

	restore_surroundings();
	if (read(channel, &go, 1) == 1) {
		execvp(command[0], command);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_TROUBLE);
}

pid_t launch_prepare(char **command)
{
	int ends[2];
	pid_t pid;

	if (channel >= 0)
		close(channel);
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

/* The file that execvp() is going to take for @name, to be freed; or NULL */
char *launch_find_program(const char *name)
{
	char *directories, *rest, *path = NULL;

	if (strchr(name, '/'))
		return must(strdup(name));
	directories = must(strdup(getenv("PATH") ?: _PATH_DEFPATH));
	for (rest = directories; rest && !path;) {
		const char *directory = strsep(&rest, ":");

		path = format_text("%s/%s", *directory ? directory : ".", name);
		if (access(path, X_OK)) {
			free(path);
			path = NULL;
		}
	}
	free(directories);
	return path;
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
