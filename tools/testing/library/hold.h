/* SPDX-License-Identifier: GPL-2.0 */
/* Plays another user of the PMU */
#ifndef LIBRARY_HOLD_H
#define LIBRARY_HOLD_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int held_fds[64];
static unsigned int nr_held;

/*
 * Take up to @count general counters on every CPU, even from a thread that has
 * them. No fixed counter counts branches. The descriptors survive an exec.
 */
static inline bool hold_counters(unsigned int count)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.pinned = 1,
	};

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		for (unsigned int i = 0; i < count; i++) {
			if (nr_held == sizeof(held_fds) / sizeof(*held_fds))
				return false;
			held_fds[nr_held] = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
			if (held_fds[nr_held++] < 0)
				return false;
		}
	}
	return true;
}

/*
 * The events that watch a thread keep their counters while it runs, and for a tick or two
 * more. So a child enables ours again, while the caller sleeps.
 */
static inline bool seize_counters(unsigned int count)
{
	pid_t child = hold_counters(count) ? fork() : -1;

	if (!child) {
		usleep(50000);
		while (nr_held)
			ioctl(held_fds[--nr_held], PERF_EVENT_IOC_ENABLE, 0);
		_exit(0);
	}
	return child > 0 && waitpid(child, NULL, 0) == child;
}

static inline void release_counters(void)
{
	while (nr_held)
		close(held_fds[--nr_held]);
}

#endif
