/* SPDX-License-Identifier: MIT */
/* Reading the files that samples fell into. Not part of the interface; the command uses it too. */
#ifndef LIBPERFMON_ELF_FILE_H
#define LIBPERFMON_ELF_FILE_H

#include <fcntl.h>
#include <libperfmon.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* A path may name a FIFO or a device, and opening one can block or have side effects. */
static inline int perfmon_open_regular(int directory, const char *path)
{
	int handle = openat(directory, path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;
	char again[32];

	if (handle < 0)
		return -1;
	sprintf(again, "/proc/self/fd/%d", handle);
	if (!fstat(handle, &status) && S_ISREG(status.st_mode))
		fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(handle);
	return fd;
}

static inline bool perfmon_file_is_at(int fd, const char *path)
{
	char link[32], now[PATH_MAX] = "";

	sprintf(link, "/proc/self/fd/%d", fd);
	return readlink(link, now, sizeof(now) - 1) > 0 && !strcmp(now, path);
}

/*
 * btrfs shows other device numbers than the module saw, and overlays other inode numbers.
 * Deleting or renaming a file moves its time of change, and leaves it the same.
 */
static inline bool perfmon_file_is_same(int fd, const struct perfmon_mapped_file *file)
{
	struct statfs system;
	struct stat status;

	if (fstat(fd, &status) || fstatfs(fd, &system))
		return false;
	return (uint64_t)status.st_size == file->size && timespec_ns(status.st_mtim) == file->mtime_ns &&
	       (status.st_ino == file->inode || system.f_type == OVERLAYFS_SUPER_MAGIC) &&
	       (timespec_ns(status.st_ctim) == file->ctime_ns || !perfmon_file_is_at(fd, file->path));
}

#pragma GCC visibility push(hidden)

/* elf_file.c, which needs libelf */
struct Elf *perfmon_read_elf(int fd, bool (*is_wanted)(const char *section, unsigned int type));
int perfmon_open_vdso(const struct perfmon_mapping *mapping, int pid);

#pragma GCC visibility pop

#endif
