/* SPDX-License-Identifier: GPL-2.0 */
/* The tests' cgroup */
#ifndef SELFTEST_CGROUP_H
#define SELFTEST_CGROUP_H

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"

#define CGROUPS	"/sys/fs/cgroup"
#define CGROUP	CGROUPS "/perfmon"

/* It is made if need be. */
static inline int cgroup_open(const char *path)
{
	int fd;

	require(!mkdir(path, 0755) || errno == EEXIST);
	fd = open(path, O_RDONLY | O_DIRECTORY);
	must(fd);
	return fd;
}

static inline void cgroup_move(const char *path, pid_t pid)
{
	char procs[64];

	snprintf(procs, sizeof(procs), "%s/cgroup.procs", path);
	must(write_file(procs, "%d", pid));
}

/* It fails while a process is still in there. */
static inline bool cgroup_remove(const char *path)
{
	return !rmdir(path) || errno == ENOENT;
}

/* A line of memory.stat, which is some seconds old; or -1 if this kernel has none of that name */
static inline __s64 cgroup_stat(const char *name)
{
	const char *line = read_file(CGROUP "/memory.stat");
	size_t length = strlen(name);

	for (; *line; line = strchr(line, '\n') + 1)
		if (!strncmp(line, name, length) && line[length] == ' ')
			return atoll(line + length);
	return -1;
}

/* Linux 5.10 itemises neither of the next two, so they are what the other items leave. */
static inline __s64 cgroup_kernel_bytes(void)
{
	if (cgroup_stat("kernel") >= 0)
		return cgroup_stat("kernel");
	return read_number(CGROUP "/memory.current") - cgroup_stat("anon") - cgroup_stat("file");
}

static inline __s64 cgroup_vmalloc_bytes(void)
{
	if (cgroup_stat("vmalloc") >= 0)
		return cgroup_stat("vmalloc");
	return cgroup_kernel_bytes() - cgroup_stat("slab");
}

#endif
