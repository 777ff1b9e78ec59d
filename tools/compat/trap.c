// SPDX-License-Identifier: MIT
/* The calls of a static program, caught by seccomp */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "remote.h"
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
#elif defined(__powerpc__)
	{ AUDIT_ARCH_PPC64, 55, 55, 6, 234 },
	{ AUDIT_ARCH_PPC, 55, 204, 6, 234 },
#else
	/* Matches nothing: only the perfmon calls themselves are caught. */
	NATIVE(0),
#endif
};

struct trapped {
	struct caller caller;	/* first */
	int listener;
	struct seccomp_notif request;
};

/* A perfmon call whose first two arguments are this is ours, and returns 1. */
#define PROBE			0xfee1600dU

#ifdef __BIG_ENDIAN__
#define LOW_HALF		4
#else
#define LOW_HALF		0
#endif

#define LOAD(member)		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define LOAD_LOW_HALF(member)	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member) + \
					 LOW_HALF)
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
			LOAD_LOW_HALF(args[1]),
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

static bool is_waiting(const struct caller *caller)
{
	const struct trapped *trapped = (const struct trapped *)caller;

	return !ioctl(trapped->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &trapped->request.id);
}

static int give(struct caller *caller, int fd)
{
	const struct trapped *trapped = (const struct trapped *)caller;
	struct seccomp_notif_addfd gift = { .id = trapped->request.id, .srcfd = fd };
	int their_fd = ioctl(trapped->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift);

	return their_fd < 0 ? -errno : their_fd;
}

/* Of a call that the filter has caught */
static enum remote_call kind_of(const struct seccomp_data *data)
{
	const struct numbering *calls = numberings;

	if (data->nr >= PERFMON_SYSCALL_BASE)
		return REMOTE_V28;
	while (calls->arch != data->arch)
		calls++;
	return data->nr == calls->exit_group ? REMOTE_EXIT : data->nr == calls->close ? REMOTE_CLOSE :
											REMOTE_SET_OWNER;
}

void trap_answer(int listener)
{
	static const struct caller_ops ops = { .is_waiting = is_waiting, .give = give };
	struct trapped trapped = { .caller.ops = &ops, .listener = listener };
	const struct seccomp_data *data = &trapped.request.data;
	struct seccomp_notif_resp response = {};
	unsigned long args[CALL_ARGS];
	long result;

	/* This fails if the caller has been interrupted or killed meanwhile. */
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &trapped.request))
		return;
	trapped.caller.thread = trapped.request.pid;
	for (int i = 0; i < CALL_ARGS; i++)
		args[i] = data->arch & __AUDIT_ARCH_64BIT ? data->args[i] : (__u32)data->args[i];

	response.id = trapped.request.id;
	if (data->nr == PERFMON_SYSCALL_BASE && args[0] == PROBE && args[1] == PROBE)
		response.val = 1;
	else if (!remote_serve(&trapped.caller, kind_of(data), data->nr, args, &result))
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = result;
	else
		response.val = result;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
