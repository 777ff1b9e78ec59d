// SPDX-License-Identifier: MIT
/* The calls of a static program, caught by seccomp and served from outside it */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "context.h"
#include "record.h"
#include "report.h"
#include "settings.h"
#include "supervisor.h"

/* The ordinary calls that concern a context, as one architecture numbers them */
struct numbering {
	__u32 arch;
	int fcntl, fcntl64, close, exit_group;
};

#define NATIVE(arch)	{ arch, SYS_fcntl, SYS_fcntl, SYS_close, SYS_exit_group }

static const struct numbering numberings[] = {
#if defined(__x86_64__)
	NATIVE(AUDIT_ARCH_X86_64),
#endif
#if defined(__x86_64__) || defined(__i386__)
	{ AUDIT_ARCH_I386, 55, 221, 6, 252 },
#elif defined(__powerpc64__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	NATIVE(AUDIT_ARCH_PPC64LE),
#else
	/* Matches nothing: only the perfmon calls themselves are caught. */
	NATIVE(0),
#endif
};

struct caller {
	int listener;
	struct seccomp_notif request;
	pid_t process;
	int borrowed;
	/* Our copy of the argument that the call writes to, and its place. There is at most one. */
	struct iovec ours, theirs;
};

/* A perfmon call whose first two arguments are this is ours, and returns 1. */
#define PROBE			0xfee1600dU

#define LOAD(member)		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF(test, value, yes, no) BPF_JUMP(BPF_JMP | BPF_##test | BPF_K, value, yes, no)
#define RETURN(action)		BPF_STMT(BPF_RET | BPF_K, action)

/* SPEC_ALLOW: mitigations that a filter turns on would slow down what is being measured. */
static int set_filter(const struct sock_fprog *filter, unsigned long flags)
{
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
		       SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags,
		       filter);
}

int trap_install(void)
{
	__u32 at_end = settings.verbosity == VERBOSITY_EXPLAIN ? SECCOMP_RET_USER_NOTIF :
								 SECCOMP_RET_ALLOW;
	struct sock_filter code[64] = {
		LOAD(nr),
		IF(JGE, PERFMON_SYSCALL_BASE, 0, 2),
		IF(JGE, PERFMON_SYSCALL_BASE + V28_NR_CALLS, 1, 0),
		RETURN(SECCOMP_RET_USER_NOTIF),
	};
	struct sock_fprog filter = { .len = 4, .filter = code };
	int listener;

	for (size_t i = 0; i < ARRAY_SIZE(numberings); i++) {
		const struct numbering *calls = &numberings[i];
		const struct sock_filter block[] = {
			LOAD(arch),
			IF(JEQ, calls->arch, 0, 9),
			LOAD(nr),
			IF(JEQ, calls->close, 1, 0),
			IF(JEQ, calls->exit_group, 0, 1),
			RETURN(at_end),
			IF(JEQ, calls->fcntl, 1, 0),
			IF(JEQ, calls->fcntl64, 0, 3),
			LOAD(args[1]),
			IF(JEQ, F_SETOWN, 0, 1),
			RETURN(SECCOMP_RET_USER_NOTIF),
		};

		memcpy(code + filter.len, block, sizeof(block));
		filter.len += ARRAY_SIZE(block);
	}
	code[filter.len++] = (struct sock_filter)RETURN(SECCOMP_RET_ALLOW);

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return -1;
	/*
	 * WAIT_KILLABLE_RECV keeps a signal from making the program repeat a call that has
	 * been carried out. Linux has it from 5.19, and refuses it with EINVAL before.
	 */
	listener = set_filter(&filter, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
	return listener < 0 && errno == EINVAL ? set_filter(&filter, 0) : listener;
}

/* Linux 7.2 on POWER turns every result but an error into 0, a new descriptor's too. */
bool trap_returns_results(void)
{
	return syscall(PERFMON_SYSCALL_BASE, (unsigned long)PROBE, (unsigned long)PROBE) == 1;
}

/* False if the thread has left the call. It may have died, and its id be another's by now. */
static bool is_waiting(const struct caller *caller)
{
	return !ioctl(caller->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &caller->request.id);
}

static bool write_back(const struct caller *caller, const struct iovec *ours,
		       const struct iovec *theirs)
{
	return is_waiting(caller) &&
	       process_vm_writev(caller->request.pid, ours, 1, theirs, 1, 0) == (ssize_t)ours->iov_len;
}

void *caller_memory(struct call *call, unsigned long address, size_t size, bool writable)
{
	struct iovec ours = { call_alloc(call, 1, size), size }, theirs = { (void *)address, size };
	struct caller *caller = call->caller;

	if (!ours.iov_base ||
	    process_vm_readv(caller->request.pid, &ours, 1, &theirs, 1, 0) != (ssize_t)size)
		return NULL;
	if (writable) {
		/* Find out now, before the call has had any effect. */
		if (!write_back(caller, &ours, &theirs))
			return NULL;
		caller->ours = ours;
		caller->theirs = theirs;
	}
	return ours.iov_base;
}

int caller_flush(struct call *call)
{
	const struct caller *caller = call->caller;

	return caller->ours.iov_len && !write_back(caller, &caller->ours, &caller->theirs);
}

/* The descriptor lasts until the next is borrowed, or the call is answered. */
static int borrow(struct caller *caller, int their_fd)
{
	int process = syscall(SYS_pidfd_open, caller->process, 0);
	int fd = -ESRCH;

	if (process >= 0 && is_waiting(caller)) {
		fd = syscall(SYS_pidfd_getfd, process, their_fd, 0);
		if (fd < 0)
			fd = -errno;
	}
	close(process);
	close(caller->borrowed);
	caller->borrowed = fd;
	return fd;
}

int caller_borrow(struct call *call, int their_fd)
{
	return borrow(call->caller, their_fd);
}

int caller_give(struct call *call, int fd)
{
	struct seccomp_notif_addfd gift = { .id = call->caller->request.id, .srcfd = fd };
	int their_fd = ioctl(call->caller->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);

	call->caller->borrowed = fd;
	return their_fd < 0 ? -errno : their_fd;
}

pid_t caller_thread(const struct call *call)
{
	return call->caller->request.pid;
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

/* The process is closing this descriptor, or with -1 all of them. */
static void closing(struct caller *caller, int their_fd)
{
	struct perfmon_status status;

	for (struct record *record = NULL; (record = record_next(record));) {
		if (record->table != caller->process || (their_fd != -1 && record->fd != their_fd))
			continue;
		if (context_status(borrow(caller, record->fd), &status))
			report_context(record, &status);
		record_remove(record);
	}
}

/* Returns false if the kernel is to carry the call out after all. */
static bool serve(struct caller *caller, long *result)
{
	const struct seccomp_data *data = &caller->request.data;
	const struct numbering *calls = numberings;
	unsigned long args[CALL_ARGS];
	int owner_result;

	for (int i = 0; i < CALL_ARGS; i++)
		args[i] = data->arch & __AUDIT_ARCH_64BIT ? data->args[i] : (__u32)data->args[i];
	if (data->nr == PERFMON_SYSCALL_BASE && args[0] == PROBE && args[1] == PROBE) {
		*result = 1;
		return true;
	}
	if (data->nr >= PERFMON_SYSCALL_BASE) {
		*result = call_run(caller, v28_serve, data->nr - PERFMON_SYSCALL_BASE, args);
		return true;
	}

	while (calls->arch != data->arch)
		calls++;
	if (data->nr == calls->exit_group) {
		closing(caller, -1);
	} else if (data->nr == calls->close) {
		if ((int)args[0] >= 0)
			closing(caller, args[0]);
	} else if (context_set_owner(borrow(caller, args[0]), args[2], &owner_result)) {
		*result = owner_result;
		return true;
	}
	return false;
}

void trap_answer(int listener)
{
	struct caller caller = { .listener = listener, .borrowed = -1 };
	struct seccomp_notif_resp response = {};
	long result;

	/* This fails if the caller has been interrupted or killed meanwhile. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &caller.request))
		return;
	caller.process = process_of(caller.request.pid);

	response.id = caller.request.id;
	if (!serve(&caller, &result))
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = result;
	else
		response.val = result;
	/* Before answering, or our copy could keep a context alive past the program's close(). */
	close(caller.borrowed);
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
