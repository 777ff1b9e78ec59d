// SPDX-License-Identifier: GPL-2.0
/*
 * What the scripts run, to measure it or to watch the launcher at work.
 *
 *	legacy-subject burn MILLISECONDS
 *	legacy-subject STEP...
 *
 * The steps act on one v2.8 context of the generic model. The first failure is printed.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <linux/perfmon.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

int main(int argc, char *argv[])
{
	if (argc == 3 && !strcmp(argv[1], "burn")) {
		burn(atol(argv[2]));
		return 0;
	}
	while (*++argv) {
		if (step(*argv) < 0) {
			printf("%s: %s\n", *argv, strerrorname_np(errno));
			return 1;
		}
	}
	return 0;
}
