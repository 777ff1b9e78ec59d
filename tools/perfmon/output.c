// SPDX-License-Identifier: GPL-2.0
/* The files that reports go to */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util.h"

#define DESCRIPTORS_LOOKED_AT	256

/*
 * /dev/stdout and /dev/fd/3 name a file that the caller has opened, and perhaps written
 * to. Returns the descriptor by which we have inherited @path, or -1.
 */
static int find_inherited(const char *path)
{
	struct stat named, status;

	if (stat(path, &named))
		return -1;
	for (int fd = STDOUT_FILENO; fd < DESCRIPTORS_LOOKED_AT; fd++)
		if (!fstat(fd, &status) && status.st_dev == named.st_dev && status.st_ino == named.st_ino &&
		    !fcntl(fd, F_GETFD) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			return fd;
	return -1;
}

/* Standard output is the command's, so the default is standard error. */
FILE *open_report(const char *path)
{
	int fd = !path ? STDERR_FILENO : !strcmp(path, "-") ? STDOUT_FILENO : find_inherited(path);
	FILE *report;

	if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
		return fd == STDOUT_FILENO ? stdout : stderr;
	report = fd < 0 ? fopen(path, "ae") : fdopen(fd, "w");
	if (!report)
		die("cannot write %s: %m", path);
	return report;
}

static bool is_our_own(FILE *report)
{
	return fcntl(fileno(report), F_GETFD) == FD_CLOEXEC;
}

/* An old report is kept until there is a new one. Only a regular file can be emptied. */
void begin_report(FILE *report)
{
	if (is_our_own(report) && ftruncate(fileno(report), 0) && errno != EINVAL)
		die("cannot empty the report's file: %m");
}

void close_report(FILE *report, const char *path)
{
	if (fflush(report) || ferror(report) || (is_our_own(report) && fclose(report)))
		die("cannot write %s: %m", path && strcmp(path, "-") ? path : "the report");
}
