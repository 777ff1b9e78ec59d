// SPDX-License-Identifier: MIT
/* The launcher's reach into a static program: its memory and its descriptors */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "context.h"
#include "record.h"
#include "remote.h"
#include "report.h"
#include "v20.h"

#define execute(caller, number, ...) \
	((caller)->ops->execute(caller, number, (const unsigned long[CALL_ARGS]) { __VA_ARGS__ }))

static bool can_execute(const struct caller *caller)
{
	return caller && caller->ops->execute;
}

static long with_errno(long result)
{
	if (result >= 0 || result < -4095)
		return result;
	errno = -result;
	return -1;
}

static bool copy_in(const struct caller *caller, void *ours, unsigned long address, size_t size)
{
	return process_vm_readv(caller->thread, &(struct iovec){ ours, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

static bool copy_out(const struct caller *caller, unsigned long address, const void *ours, size_t size)
{
	return caller->ops->is_waiting(caller) &&
	       process_vm_writev(caller->thread, &(struct iovec){ (void *)ours, size }, 1,
				 &(struct iovec){ (void *)address, size }, 1, 0) == (ssize_t)size;
}

void *caller_memory(struct call *call, unsigned long address, size_t size, bool writable)
{
	void *ours = call_alloc(call, 1, size);
	struct caller *caller = call->caller;

	if (!ours || !copy_in(caller, ours, address, size))
		return NULL;
	if (writable) {
		/* Find out now, before the call has had any effect. */
		if (!copy_out(caller, address, ours, size))
			return NULL;
		caller->copy = ours;
		caller->copy_of = address;
		caller->copy_size = size;
	}
	return ours;
}

int caller_flush(struct call *call)
{
	const struct caller *caller = call->caller;

	return caller->copy && !copy_out(caller, caller->copy_of, caller->copy, caller->copy_size);
}

static int duplicate(const struct caller *caller, int their_fd)
{
	int process = syscall(SYS_pidfd_open, caller->process, 0);
	int fd = -ESRCH;

	if (process >= 0 && caller->ops->is_waiting(caller)) {
		fd = syscall(SYS_pidfd_getfd, process, their_fd, 0);
		if (fd < 0)
			fd = -errno;
	}
	close(process);
	return fd;
}

/* The descriptor lasts until the next is borrowed, or the call is answered. */
static int borrow(struct caller *caller, int their_fd)
{
	close(caller->borrowed);
	return caller->borrowed = duplicate(caller, their_fd);
}

int caller_borrow(struct call *call, int their_fd)
{
	return borrow(call->caller, their_fd);
}

static void close_opened(struct caller *caller)
{
	if (caller->opened >= 0)
		execute(caller, SYS_close, caller->opened);
	caller->opened = -1;
}

/* The launcher's own checks have no caller. */
int caller_open(struct call *call)
{
	struct caller *caller = call->caller;
	unsigned long path;

	if (!can_execute(caller))
		return open(PERFMON_DEVICE, O_RDONLY);
	close_opened(caller);
	path = caller->scratch - sizeof(PERFMON_DEVICE);
	if (!copy_out(caller, path, PERFMON_DEVICE, sizeof(PERFMON_DEVICE)))
		return with_errno(-EFAULT);
	caller->opened = execute(caller, SYS_openat, AT_FDCWD, path, O_RDONLY);
	call->their_fd = caller->opened;
	return with_errno(caller->opened < 0 ? caller->opened : duplicate(caller, caller->opened));
}

int caller_give(struct call *call, int fd)
{
	struct caller *caller = call->caller;

	caller->borrowed = fd;
	caller->opened = -1;
	return can_execute(caller) ? call->their_fd : caller->ops->give(caller, fd);
}

/* A thread that loads a context on itself gains rights by that: on Itanium, to start it with no call. */
int caller_ioctl(struct call *call, unsigned long command, struct perfmon_call *request)
{
	struct caller *caller = call->caller;
	struct {
		struct perfmon_call request;
		struct perfmon_load load;
	} both;
	unsigned long address;
	long result;

	if (!can_execute(caller) || command != PERFMON_IOC_LOAD)
		return ioctl(call->fd, command, request);
	address = caller->scratch - sizeof(both);
	both.load = *(struct perfmon_load *)(uintptr_t)request->args;
	both.request = *request;
	both.request.args = address + sizeof(both.request);
	if (!copy_out(caller, address, &both, sizeof(both)))
		return with_errno(-EFAULT);
	result = execute(caller, SYS_ioctl, call->their_fd, command, address);
	if (copy_in(caller, &both.request, address, sizeof(both.request)))
		request->error = both.request.error;
	return with_errno(result);
}

void *caller_map(struct call *call, size_t size)
{
	return (void *)with_errno(execute(call->caller, SYS_mmap, 0, size, PROT_READ, MAP_SHARED, call->their_fd,
					  PERFMON_MMAP_BUFFER));
}

void caller_unmap(struct call *call, void *buffer, size_t size)
{
	execute(call->caller, SYS_munmap, (uintptr_t)buffer, size);
}

pid_t caller_thread(const struct call *call)
{
	return call->caller->thread;
}

pid_t caller_table(const struct call *call)
{
	return call->caller->process;
}

int plain_close(int fd)
{
	return close(fd);
}

static pid_t process_of(pid_t thread)
{
	pid_t process = thread;
	char text[128];
	FILE *status;

	if (!tgkill(thread, thread, 0))
		return thread;
	snprintf(text, sizeof(text), "/proc/%d/status", thread);
	status = fopen(text, "r");
	if (!status)
		return thread;
	while (fgets(text, sizeof(text), status) && sscanf(text, "Tgid: %d", &process) != 1)
		;
	fclose(status);
	return process;
}

/* The process is closing this descriptor, or with -1 exiting. */
static void closing(struct caller *caller, int their_fd)
{
	struct perfmon_status status;

	for (struct record *record = NULL; (record = record_next(record));) {
		struct call call = { .caller = caller };
		bool is_context;

		if (record->table != caller->process || (their_fd != -1 && record->fd != their_fd))
			continue;
		call.fd = borrow(caller, record->fd);
		is_context = context_status(call.fd, &status);
		if (is_context)
			report_context(record, call.fd, &status);
		if (their_fd != -1)
			v20_closing(&call, record, is_context ? &status : NULL);
		record_remove(record);
	}
}

static bool serve(struct caller *caller, enum remote_call kind, int number, const unsigned long args[],
		  long *result)
{
	int owner_result;

	switch (kind) {
	case REMOTE_V20:
		*result = call_run(caller, v20_serve, args[1], args);
		return true;
	case REMOTE_V28:
		*result = call_run(caller, v28_serve, number - PERFMON_SYSCALL_BASE, args);
		return true;
	case REMOTE_SET_OWNER:
		if (!context_set_owner(borrow(caller, args[0]), args[2], &owner_result))
			return false;
		*result = owner_result;
		return true;
	case REMOTE_CLOSE:
		if ((int)args[0] >= 0)
			closing(caller, args[0]);
		return false;
	case REMOTE_EXIT:
		closing(caller, -1);
		return false;
	default:
		return false;
	}
}

bool remote_serve(struct caller *caller, enum remote_call kind, int number, const unsigned long args[],
		  long *result)
{
	bool served;

	caller->process = process_of(caller->thread);
	caller->borrowed = -1;
	caller->opened = -1;
	served = serve(caller, kind, number, args, result);
	close_opened(caller);
	/* Before the answer, or our copy could keep a context alive past the program's close(). */
	close(caller->borrowed);
	return served;
}
