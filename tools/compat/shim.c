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
#include <linux/futex.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "context.h"
#include "record.h"
#include "report.h"
#include "settings.h"
#include "v20.h"

#define OWN_TABLE	0
/* FUTEX_WAKE_OP wakes the waiters on a word that holds this; futex users must allow for that. */
#define UNLIKELY_WORD	0x7a5

static struct {
	long (*syscall)(long number, ...);
	long (*ptrace)(enum __ptrace_request request, ...);
	int (*close)(int fd);
	int (*fcntl)(int fd, int command, ...);
	int (*fcntl64)(int fd, int command, ...);
	FILE *(*fopen)(const char *path, const char *mode);
	FILE *(*fopen64)(const char *path, const char *mode);
} libc;

/* The process that the records describe. The child of a vfork() shares them. */
static pid_t owner;
/* Whether this program has initialised libpfm or made a call; its children inherit that. */
static atomic_bool uses_perfmon;

/* Another library's constructor may get here before ours has run. */
#define LIBC(name) ({					\
	if (!libc.name)					\
		libc.name = dlsym(RTLD_NEXT, #name);	\
	libc.name;					\
})

/*
 * Have the kernel touch a word, so that a bad address gives EFAULT and not SIGSEGV.
 * One futex operation compares the word, and another atomically adds 0 to it. Unlike
 * MADV_POPULATE_READ and _WRITE, they are there before Linux 5.14.
 */
static bool can_access(unsigned long address, bool writable)
{
	unsigned long word = address & -sizeof(uint32_t);
	uint32_t no_waiters = 0;
	long result;

	if (writable)
		result = LIBC(syscall)(SYS_futex, &no_waiters, FUTEX_WAKE_OP_PRIVATE, 0, 0UL, word,
				       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, UNLIKELY_WORD));
	else
		result = LIBC(syscall)(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0UL,
				       &no_waiters, 0);
	return result >= 0 || errno != EFAULT;
}

void *caller_memory(struct call *call __attribute__((unused)), unsigned long address, size_t size,
		    bool writable)
{
	unsigned long page_mask = getpagesize() - 1;

	if (address + size < address)
		return NULL;
	for (unsigned long at = address; at < address + size; at = (at | page_mask) + 1) {
		if (!can_access(at, writable))
			return NULL;
	}
	return (void *)address;
}

int caller_flush(struct call *call __attribute__((unused)))
{
	return 0;
}

/* Old programs expect it to survive an exec. */
int caller_open(struct call *call)
{
	return call->their_fd = open(PERFMON_DEVICE, O_RDONLY);
}

int caller_ioctl(struct call *call, unsigned long command, struct perfmon_call *request)
{
	return ioctl(call->fd, command, request);
}

void *caller_map(struct call *call, size_t size)
{
	return mmap(NULL, size, PROT_READ, MAP_SHARED, call->fd, PERFMON_MMAP_BUFFER);
}

void caller_unmap(struct call *call __attribute__((unused)), void *buffer, size_t size)
{
	munmap(buffer, size);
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

	uses_perfmon = true;
	errno = result < 0 ? -result : saved_errno;
	return result < 0 ? -1 : result;
}

int perfmonctl(int fd, int command, void *arg, int count)
{
	const unsigned long args[] = { fd, command, (unsigned long)arg, count };

	return serve(v20_serve, command, args);
}

static void remove_from_preload(void)
{
	char *list = getenv("LD_PRELOAD"), *entry = list;

	if (!list || !caller_memory(NULL, (uintptr_t)list, strlen(list) + 1, true))
		return;
	while (*entry) {
		char *end = entry + strcspn(entry, ": "), *next = end + !!*end;
		char *slash = memrchr(entry, '/', end - entry), *name = slash ? slash + 1 : entry;

		if (end - name == strlen(SHIM_NAME) && !memcmp(name, SHIM_NAME, end - name))
			memmove(entry, next, strlen(next) + 1);
		else
			entry = next;
	}
}

/*
 * A monitor's child asks to be traced, then execs the program to be measured, and is
 * counted from there. Loading the shim into that program would add to its counts.
 *
 * The string is edited in place, so it does not matter which exec function or copy of
 * environ the child uses. After vfork() that changes the monitor's too, which has the
 * shim already.
 */
static void before_ptrace(long request)
{
	if (request == PTRACE_TRACEME && uses_perfmon)
		remove_from_preload();
}

/* Like the C library's, it takes three more arguments however many were passed. */
__attribute__((no_sanitize_address)) long ptrace(enum __ptrace_request request, ...)
{
	void *address, *data;
	va_list list;
	pid_t pid;

	va_start(list, request);
	pid = va_arg(list, pid_t);
	address = va_arg(list, void *);
	data = va_arg(list, void *);
	va_end(list);

	before_ptrace(request);
	return LIBC(ptrace)(request, pid, address, data);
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
	if ((int)number == SYS_ptrace)
		before_ptrace((int)args[0]);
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
			report_context(record, fd, &status);
		v20_closing(&(struct call){ .fd = fd }, record, is_context ? &status : NULL);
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
	if (!strcmp(path, SYSFS "syscall")) {
		uses_perfmon = true;
		return TEXT_OF(PERFMON_SYSCALL_BASE) "\n";
	}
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
	/* dlsym() is not for signal handlers or the child of a vfork(), so look these up now. */
	(void)LIBC(ptrace);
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
			report_context(record, record->fd, &status);
	}
}
