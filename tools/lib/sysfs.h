/* SPDX-License-Identifier: MIT */
/* Not part of the library's interface; the command links sysfs.c too. */
#ifndef LIBPERFMON_SYSFS_H
#define LIBPERFMON_SYSFS_H

#include <sched.h>
#include <stdbool.h>

#define MAX_CORE_KINDS	3

/* A hybrid CPU has a PMU for each kind of core, with its own counters and event codes. */
struct core_kind {
	const char *name;
	unsigned int type;	/* as in struct perf_event_attr */
};

#define for_each_core_kind(kind) \
	for (const struct core_kind *kind = perfmon_core_kinds(); kind->name; kind++)

#pragma GCC visibility push(hidden)

bool perfmon_read_pmu_file(const char *pmu, const char *file, char *text, size_t size);
const struct core_kind *perfmon_core_kinds(void);
bool perfmon_keep_cpus_of_kind(const struct core_kind *kind, cpu_set_t *cpus);

#pragma GCC visibility pop

#endif
