// SPDX-License-Identifier: MIT
/*
 * libperfmon-compat.so stands between an old program and the C library. libpfm
 * is usually linked in statically, so its calls are caught at syscall().
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "context.h"
#include "record.h"
#include "report.h"
#include "settings.h"
#include "v20.h"

#define STRINGIFY(token)	#token
#define TEXT_OF(macro)		STRINGIFY(macro)
#define OWN_TABLE		0

static struct {
	long (*syscall)(long number, ...);
	int (*close)(int fd);
	int (*fcntl)(int fd, int command, ...);
	int (*fcntl64)(int fd, int command, ...);
	FILE *(*fopen)(const char *path, const char *mode);
	FILE *(*fopen64)(const char *path, const char *mode);
} libc;

/* The process that the records describe. The child of a vfork() shares them. */
static pid_t owner;

/* Another library's constructor may get here before ours has run. */
#define LIBC(name) ({					\
	if (!libc.name)					\
		libc.name = dlsym(RTLD_NEXT, #name);	\
	libc.name;					\
})

void *caller_memory(struct call *call __attribute__((unused)), unsigned long address, size_t size,
		    bool writable)
{
	unsigned long offset = address & (getpagesize() - 1);

	/* This faults the pages in, or fails where touching them would raise a signal. */
	if (madvise((void *)(address - offset), offset + size,
		    writable ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		return NULL;
	return (void *)address;
}

int caller_flush(struct call *call __attribute__((unused)))
{
	return 0;
}

int caller_borrow(struct call *call __attribute__((unused)), int their_fd)
{
	return their_fd < 0 ? -EBADF : their_fd;
}

int caller_give(struct call *call __attribute__((unused)), int fd)
{
	return fd;
}

pid_t caller_thread(const struct call *call __attribute__((unused)))
{
	return gettid();
}

pid_t caller_table(const struct call *call __attribute__((unused)))
{
	return OWN_TABLE;
}

int plain_close(int fd)
{
	return LIBC(close)(fd);
}

/* As a system call does, leave errno alone on success. */
static long serve(serve_fn interface, int number, const unsigned long args[])
{
	int saved_errno = errno;
	long result = call_run(NULL, interface, number, args);

	errno = result < 0 ? -result : saved_errno;
	return result < 0 ? -1 : result;
}

int perfmonctl(int fd, int command, void *arg, int count)
{
	const unsigned long args[] = { fd, command, (unsigned long)arg, count };

	return serve(v20_serve, command, args);
}

/* Like the C library's, it takes six arguments however many were passed. */
__attribute__((no_sanitize_address)) long syscall(long number, ...)
{
	unsigned long args[CALL_ARGS];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < CALL_ARGS; i++)
		args[i] = va_arg(list, unsigned long);
	va_end(list);

	/* libpfm passes an int, which says nothing about the upper half of its register. */
	if ((int)number == V20_SYSCALL)
		return serve(v20_serve, args[1], args);
	if ((unsigned int)number - PERFMON_SYSCALL_BASE < V28_NR_CALLS)
		return serve(settings.abi == ABI_V3 ? v3_serve : v28_serve,
			     (int)number - PERFMON_SYSCALL_BASE, args);
	return LIBC(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

int close(int fd)
{
	struct record *record = fd < 0 ? NULL : record_find(OWN_TABLE, fd);
	struct perfmon_status status;

	if (record && getpid() == owner) {
		int saved_errno = errno;
		bool is_context = context_status(fd, &status);

		if (is_context && !record->inherited)
			report_context(record, &status);
		v20_closing(record, is_context ? &status : NULL);
		record_remove(record);
		errno = saved_errno;
	}
	return plain_close(fd);
}

static int control(int (*next)(int fd, int command, ...), int fd, int command, va_list list)
{
	unsigned long arg = va_arg(list, unsigned long);
	int saved_errno = errno, result;

	if (command == F_SETOWN && context_set_owner(fd, arg, &result)) {
		errno = result ? -result : saved_errno;
		return result ? -1 : 0;
	}
	errno = saved_errno;
	return next(fd, command, arg);
}

int fcntl(int fd, int command, ...)
{
	va_list list;
	int result;

	va_start(list, command);
	result = control(LIBC(fcntl), fd, command, list);
	va_end(list);
	return result;
}

int fcntl64(int fd, int command, ...)
{
	va_list list;
	int result;

	va_start(list, command);
	result = control(LIBC(fcntl64), fd, command, list);
	va_end(list);
	return result;
}

/* The text of a file from which programs learn what to call; NULL for any other */
static const char *stand_in_for(const char *path)
{
	/* Even with no module: libpfm would settle for a base of 0, which is read(). */
	if (!strcmp(path, SYSFS "syscall"))
		return TEXT_OF(PERFMON_SYSCALL_BASE) "\n";
	if (settings.abi == ABI_V3 && !strcmp(path, SYSFS "version"))
		return "3.0\n";
	if (settings.abi == ABI_V20 && !strcmp(path, "/proc/perfmon"))
		return "perfmon version           : 2.0\n"
		       "format                    : " V20_FORMAT_TEXT " default_format\n";
	return NULL;
}

static FILE *open_stream(FILE *(*next)(const char *path, const char *mode), const char *path,
			 const char *mode)
{
	const char *text = path ? stand_in_for(path) : NULL;

	if (text && mode[0] == 'r' && !strchr(mode, '+'))
		return fmemopen((char *)text, strlen(text), "r");
	return next(path, mode);
}

FILE *fopen(const char *path, const char *mode)
{
	return open_stream(LIBC(fopen), path, mode);
}

FILE *fopen64(const char *path, const char *mode)
{
	return open_stream(LIBC(fopen64), path, mode);
}

static void forked(void)
{
	owner = getpid();
	for (struct record *record = NULL; (record = record_next(record));)
		record->inherited = true;
}

__attribute__((constructor)) static void shim_start(void)
{
	/* dlsym() is not for signal handlers, so look these up now. */
	(void)LIBC(syscall);
	(void)LIBC(close);
	(void)LIBC(fcntl);
	(void)LIBC(fcntl64);

	owner = getpid();
	pthread_atfork(NULL, NULL, forked);
	if (!settings_load())
		fputs("perfmon-compat: " ENV_ABI " is not 2.0, 2.8 or 3; taking 2.8\n", stderr);
}

__attribute__((destructor)) static void shim_end(void)
{
	struct perfmon_status status;

	for (struct record *record = NULL; (record = record_next(record));) {
		if (!record->inherited && context_status(record->fd, &status))
			report_context(record, &status);
	}
}
