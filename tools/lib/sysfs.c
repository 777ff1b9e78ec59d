// SPDX-License-Identifier: MIT
/* What perf_event publishes about the core's PMU, or about each kind of core's */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sysfs.h"

static struct core_kind kinds[MAX_CORE_KINDS + 1];

/* Returns false if the file is missing or empty. */
bool perfmon_read_pmu_file(const char *pmu, const char *file, char *text, size_t size)
{
	char path[128];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/%s", pmu, file);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

static void find_core_kinds(void)
{
	static const char *const names[MAX_CORE_KINDS] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	struct core_kind *kind = kinds;
	char text[16];

	for (int i = 0; i < MAX_CORE_KINDS; i++)
		if (perfmon_read_pmu_file(names[i], "type", text, sizeof(text)))
			*kind++ = (struct core_kind){ names[i], atoi(text) };
}

/* The list ends with a null name. It is empty unless the CPU is a hybrid. */
const struct core_kind *perfmon_core_kinds(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_core_kinds);
	return kinds;
}

/* Narrow @cpus to the online ones of @kind. Returns whether any is left. */
bool perfmon_keep_cpus_of_kind(const struct core_kind *kind, cpu_set_t *cpus)
{
	char list[4096] = "", *rest = list;
	cpu_set_t of_kind;

	CPU_ZERO(&of_kind);
	perfmon_read_pmu_file(kind->name, "cpus", list, sizeof(list));
	/* As in "0-7,16" */
	while (*rest) {
		unsigned long first = strtoul(rest, &rest, 10);
		unsigned long last = *rest == '-' ? strtoul(rest + 1, &rest, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, &of_kind);
		if (*rest++ != ',')
			break;
	}
	CPU_AND(cpus, cpus, &of_kind);
	return CPU_COUNT(cpus);
}
