// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a child's debug registers, lets it run, and fails if they are refused. It arms no
 * watchpoint, as the simulator has borrowed the guest's.
 */
#include <err.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define DR7_LOCAL_EXACT	0x100UL

int main(void)
{
	pid_t child = fork();

	if (!child)
		_exit(ptrace(PTRACE_TRACEME, 0, NULL, NULL) || raise(SIGSTOP));
	if (waitpid(child, NULL, 0) != child ||
	    ptrace(PTRACE_POKEUSER, child, offsetof(struct user, u_debugreg[7]), DR7_LOCAL_EXACT))
		err(1, "cannot take the debug registers");
	return ptrace(PTRACE_CONT, child, NULL, NULL) || waitpid(child, NULL, 0) != child;
}
