// SPDX-License-Identifier: MIT
/* The files that samples fell into */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

struct mapped_file {
	struct perfmon_mapped_file public;
	uint32_t number;
	char path[];
};

static bool make_room(struct perfmon *pm, uint32_t number)
{
	uint32_t room = 2 * number;
	struct mapped_file **files;

	if (number < pm->room_for_files)
		return true;
	files = reallocarray(pm->files, room, sizeof(*files));
	if (!files)
		return false;
	memset(files + pm->room_for_files, 0, (room - pm->room_for_files) * sizeof(*files));
	pm->files = files;
	pm->room_for_files = room;
	return true;
}

static struct mapped_file *ask_module(struct perfmon *pm, uint32_t number)
{
	struct perfmon_file args = { .file = number };
	struct mapped_file *file;

	if (perfmon_ioctl(pm, PERFMON_IOC_FILE, &args, 1))
		return NULL;
	file = malloc(sizeof(*file) + strlen(args.path) + 1);
	if (!file)
		return NULL;
	file->number = number;
	file->public = (struct perfmon_mapped_file){
		.path = strcpy(file->path, args.path),
		.device = args.device,
		.inode = args.inode,
		.size = args.size,
		.mtime_ns = args.mtime_ns,
	};
	return file;
}

/* NULL if there is no memory */
struct perfmon_mapped_file *perfmon_mapped_file(struct perfmon *pm, uint32_t number)
{
	if (!make_room(pm, number))
		return NULL;
	pm->files[number] = pm->files[number] ?: ask_module(pm, number);
	return pm->files[number] ? &pm->files[number]->public : NULL;
}

void perfmon_free_mapped_files(struct perfmon *pm)
{
	for (uint32_t number = 0; number < pm->room_for_files; number++)
		free(pm->files[number]);
	free(pm->files);
}

/* Overlay file systems and btrfs show other device and inode numbers than the module saw. */
static bool is_unchanged(int fd, const struct perfmon_mapped_file *file)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && (uint64_t)status.st_size == file->size &&
	       status.st_mtim.tv_sec * 1000000000ULL + status.st_mtim.tv_nsec == file->mtime_ns;
}

/* By now the path may name a device, and opening one can have side effects or block. */
static int open_below(const char *root, const struct perfmon_mapped_file *file)
{
	int handle, fd = -1;
	char *path;

	if (file->path[0] != '/' || asprintf(&path, "%s%s", root, file->path) < 0)
		return -1;
	handle = open(path, O_PATH | O_CLOEXEC);
	free(path);
	if (handle < 0)
		return -1;
	if (is_unchanged(handle, file) && asprintf(&path, "/proc/self/fd/%d", handle) >= 0) {
		fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	close(handle);
	return fd;
}

int perfmon_open_mapped_file(struct perfmon *pm, const struct perfmon_mapped_file *file, int pid)
{
	struct perfmon_file args = {
		.file = ((const struct mapped_file *)file)->number,
		.flags = PERFMON_FILE_OPEN,
	};
	char root[32];
	int fd;

	if (perfmon_ioctl(pm, PERFMON_IOC_FILE, &args, 1))
		return -1;
	if (args.fd >= 0) {
		if (is_unchanged(args.fd, file))
			return args.fd;
		close(args.fd);
		return perfmon_fail(ESTALE, "%s has been changed since it was mapped", file->path);
	}

	snprintf(root, sizeof(root), "/proc/%d/root", pid);
	fd = pid > 0 ? open_below(root, file) : -1;
	if (fd < 0)
		fd = open_below("", file);
	if (fd >= 0)
		return fd;
	errno = -args.fd;
	return perfmon_fail(errno, "%s is gone, changed or out of reach: %m", file->path);
}
