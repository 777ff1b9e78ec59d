// SPDX-License-Identifier: MIT
/* Finding the program, and the shim that suits it */
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "program.h"
#include "settings.h"

#ifdef __powerpc__
#define MULTIARCH_32	"powerpc-linux-gnu"
#else
#define MULTIARCH_32	"i386-linux-gnu"
#endif

static int open_executable(const char *path)
{
	struct stat file;

	if (stat(path, &file) || !S_ISREG(file.st_mode) || access(path, X_OK))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC);
}

/* The file that execvp() will choose */
static int open_program(const char *name)
{
	const char *directory = getenv("PATH") ?: "/bin:/usr/bin";
	char path[PATH_MAX];
	int fd, length;

	if (strchr(name, '/'))
		return open_executable(name);
	do {
		length = strcspn(directory, ":");
		snprintf(path, sizeof(path), "%.*s%s%s", length, directory, length ? "/" : "", name);
		fd = open_executable(path);
		directory += length;
	} while (fd < 0 && *directory++);
	return fd;
}

static bool has_interpreter(int fd, off_t offset, unsigned int count, unsigned int size)
{
	Elf32_Word type;	/* the first member, in both classes */

	for (; count && pread(fd, &type, sizeof(type), offset) == sizeof(type); count--) {
		if (type == PT_INTERP)
			return true;
		offset += size;
	}
	return false;
}

struct program program_inspect(const char *name)
{
	struct program program = {};
	int fd = open_program(name);
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} elf;

	if (fd < 0)
		return program;
	if (read(fd, &elf, sizeof(elf)) == sizeof(elf) && !memcmp(&elf, ELFMAG, SELFMAG)) {
		if (elf.wide.e_ident[EI_CLASS] == ELFCLASS64) {
			program.is_static = !has_interpreter(fd, elf.wide.e_phoff, elf.wide.e_phnum,
							     elf.wide.e_phentsize);
		} else {
			program.is_foreign = sizeof(long) == 8;
			program.is_static = !has_interpreter(fd, elf.narrow.e_phoff,
							     elf.narrow.e_phnum,
							     elf.narrow.e_phentsize);
		}
	}
	close(fd);
	return program;
}

static void add_preload(const char *shim)
{
	const char *others = getenv("LD_PRELOAD");
	char *list;

	if (strpbrk(shim, " :"))
		errx(EXIT_LAUNCHER, "LD_PRELOAD cannot hold a path with a space or a colon: %s", shim);
	/* Last, because a sanitizer's library insists on being first */
	if (asprintf(&list, "%s%s%s", others ?: "", others && *others ? ":" : "", shim) < 0 ||
	    setenv("LD_PRELOAD", list, 1))
		err(EXIT_LAUNCHER, "cannot set LD_PRELOAD");
	free(list);
}

static bool preload_from(const char *directory, const char *relative)
{
	char path[2 * PATH_MAX], shim[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/" SHIM_NAME, directory, relative);
	if (!realpath(path, shim))
		return false;
	add_preload(shim);
	return true;
}

bool program_preload(struct program program)
{
	char self[PATH_MAX];

	/* A copy that was built or installed beside the launcher */
	if (realpath("/proc/self/exe", self) &&
	    preload_from(dirname(self), program.is_foreign ? "../lib32" : "../lib"))
		return true;

	/* By its bare name the loader picks the right class for each descendant too. */
	if (!access(program.is_foreign ? "/usr/lib/" MULTIARCH_32 "/" SHIM_NAME :
					 "/usr/lib/" MULTIARCH "/" SHIM_NAME, R_OK)) {
		add_preload(SHIM_NAME);
		return true;
	}
	return !program.is_foreign && preload_from(LIBDIR, ".");
}

void program_exec(char *argv[])
{
	execvp(argv[0], argv);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s", argv[0]);
}
