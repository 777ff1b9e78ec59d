// SPDX-License-Identifier: MIT
/* The files that samples fell into */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "elf_file.h"
#include "internal.h"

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
	*file = (struct mapped_file){ .number = number };
	file->public = (struct perfmon_mapped_file){
		.path = strcpy(file->path, args.path),
		.device = args.device,
		.inode = args.inode,
		.size = args.size,
		.mtime_ns = args.mtime_ns,
		.ctime_ns = args.ctime_ns,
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

static int open_if_same(const char *path, const struct perfmon_mapped_file *file)
{
	int fd = perfmon_open_regular(AT_FDCWD, path);

	if (fd < 0 || perfmon_file_is_same(fd, file))
		return fd;
	close(fd);
	return -1;
}

static int open_below(const char *root, const struct perfmon_mapped_file *file)
{
	char *path;
	int fd;

	if (file->path[0] != '/' || asprintf(&path, "%s%s", root, file->path) < 0)
		return -1;
	fd = open_if_same(path, file);
	free(path);
	return fd;
}

/* A file that has no name any more may still be the program, or mapped, or open. */
static int open_through_process(int pid, const struct perfmon_mapped_file *file)
{
	char pattern[64];
	glob_t links;
	int fd;

	sprintf(pattern, "/proc/%d/root", pid);
	fd = open_below(pattern, file);
	sprintf(pattern, "/proc/%d/{exe,map_files/*,fd/*}", pid);
	if (fd >= 0 || glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links))
		return fd;
	for (size_t i = 0; fd < 0 && i < links.gl_pathc; i++) {
		struct stat status;

		if (!stat(links.gl_pathv[i], &status) && (uint64_t)status.st_size == file->size)
			fd = open_if_same(links.gl_pathv[i], file);
	}
	globfree(&links);
	return fd;
}

/* The module holds on to the file until all who need it have opened it. */
int perfmon_open_file_for(struct perfmon *pm, struct mapped_file *file, int pid, unsigned int whom)
{
	unsigned int all = OPENED_FOR_USER | (pm->has_callers ? OPENED_FOR_UNWINDER : 0);
	const struct perfmon_mapped_file *known = &file->public;
	struct perfmon_file args = { .file = file->number, .flags = PERFMON_FILE_OPEN };
	int fd;

	file->opened_for |= whom;
	if (file->opened_for != all)
		args.flags |= PERFMON_FILE_KEEP;
	if (perfmon_ioctl(pm, PERFMON_IOC_FILE, &args, 1))
		return -1;
	if (args.fd >= 0) {
		if (perfmon_file_is_same(args.fd, known))
			return args.fd;
		close(args.fd);
		return perfmon_fail(ESTALE, "%s has been changed since it was mapped", known->path);
	}
	if (args.fd == -EMFILE)
		return perfmon_fail(EMFILE, "cannot open %s: too many open files (ulimit -n)", known->path);

	fd = pid > 0 ? open_through_process(pid, known) : -1;
	if (fd < 0)
		fd = open_below("", known);
	if (fd >= 0)
		return fd;
	errno = -args.fd;
	return perfmon_fail(errno, "%s is gone, changed or out of reach: %m", known->path);
}

int perfmon_open_mapped_file(struct perfmon *pm, const struct perfmon_mapped_file *file, int pid)
{
	return perfmon_open_file_for(pm, (struct mapped_file *)file, pid, OPENED_FOR_USER);
}
