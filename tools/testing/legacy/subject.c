// SPDX-License-Identifier: GPL-2.0
/*
 * What the scripts run, to measure it or to watch the launcher at work.
 *
 *	legacy-subject burn MILLISECONDS	use that much CPU time
 *	legacy-subject starve MILLISECONDS	the same, while perf holds every counter
 *	legacy-subject nops N			run at least N instructions
 *	legacy-subject STEP... [trace COMMAND [ARG]...]
 *
 * The steps act on one v2.8 context of the generic model. The first failure is printed.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <linux/perfmon.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "abi.h"
#include "burn.h"

#define pfm(call, ...)	syscall(PERFMON_SYSCALL_BASE + (call), __VA_ARGS__)

static long step(const char *name)
{
	static const struct v28_pmc clock[] = {
		{ { PERFMON_GENERIC_CONTROL(0),
		    .value = PERFMON_GENERIC_SOFTWARE | PERFMON_GENERIC_USER } },
		{ { PERFMON_GENERIC_CONFIG(0), .value = PERF_COUNT_SW_TASK_CLOCK } },
	};
	struct v28_pmd pmds[2] = { [1].reset_pmds = { 1 << 20 } };
	static long fd;

	if (!strcmp(name, "create"))
		return fd = pfm(V28_CREATE_CONTEXT, &(struct v28_context){}, NULL, NULL, 0UL);
	if (!strcmp(name, "write"))
		return pfm(V28_WRITE_PMCS, fd, clock, 2);
	if (!strcmp(name, "write-badly"))
		return pfm(V28_WRITE_PMDS, fd, pmds, 2);
	if (!strcmp(name, "load"))
		return pfm(V28_LOAD_CONTEXT, fd, &(struct old_load){ .target = gettid() });
	if (!strcmp(name, "start"))
		return pfm(V28_START, fd, NULL);
	if (!strcmp(name, "read"))
		return pfm(V28_READ_PMDS, fd, pmds, 1);
	if (!strcmp(name, "close"))
		return close(fd);
	if (!strcmp(name, "overflow")) {
		pmds[0].reg.value = -MSEC;
		pfm(V28_WRITE_PMDS, fd, pmds, 1);
		burn(50);
		return 0;
	}
	errno = EINVAL;
	return -1;
}

/* Pinned events of a CPU come before any thread's. */
static void take_every_counter(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1 };
	int cpu = sched_getcpu();
	cpu_set_t here = {};

	CPU_SET(cpu, &here);
	sched_setaffinity(0, sizeof(here), &here);
	for (int i = 0; i < 16; i++)
		syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
}

/* Start a command as pfmon does, and return its exit status. */
static int trace(char *command[])
{
	pid_t child = vfork();
	int status;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execvp(command[0], command));
	}
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
		ptrace(PTRACE_DETACH, child, NULL, NULL);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char *argv[])
{
	if (argc == 3 && (!strcmp(argv[1], "burn") || !strcmp(argv[1], "starve"))) {
		if (!strcmp(argv[1], "starve"))
			take_every_counter();
		burn(atol(argv[2]));
		return 0;
	}
	if (argc == 3 && !strcmp(argv[1], "nops")) {
		for (long left = atol(argv[2]); left > 0; left -= NOPS_IN_A_RUN)
			run_nops();
		return 0;
	}
	while (*++argv) {
		if (!strcmp(*argv, "trace"))
			return trace(argv + 1);
		if (step(*argv) < 0) {
			printf("%s: %s\n", *argv, strerrorname_np(errno));
			return 1;
		}
	}
	return 0;
}
