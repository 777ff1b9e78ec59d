/* SPDX-License-Identifier: GPL-2.0 */
/* perf_event, as a neighbour of the module */
#ifndef SELFTEST_PERF_H
#define SELFTEST_PERF_H

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device.h"

#define PERF_PMUS	"/sys/bus/event_source/devices/"

/* The type of the PMU of @cpu's kind of core; 0 if there is one kind. See --pmu hybrid. */
static inline __u64 core_pmu_type(int cpu)
{
	if (access(PERF_PMUS "cpu_atom", F_OK))
		return 0;
	return read_number(cpu % 2 ? PERF_PMUS "cpu_atom/type" : PERF_PMUS "cpu_core/type");
}

/* A pinned event on the caller if @cpu is -1. Returns it, or a negative errno. */
static inline int perf_open(__u32 type, __u64 config, int cpu)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu, -1, 0);

	return fd < 0 ? -errno : fd;
}

/* -1 if the event has found no counter */
static inline __s64 perf_count(int fd)
{
	__s64 count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? count : -1;
}

#endif
