// SPDX-License-Identifier: MIT
/*
 * The calls of a static program, caught by ptrace. That stops it at every system call, so it is
 * only for perfmonctl(), whose buffer has to be mapped for it, and for ia64, which has no seccomp.
 *
 * The kernel answers a perfmon call with ENOSYS. We let it, and then replace the result.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "remote.h"
#include "supervisor.h"
#include "tracee.h"

#define SYSCALL_STOP	(SIGTRAP | 0x80)
#define RED_ZONE	256

struct traced {
	struct caller caller;	/* first */
	bool has_returned;	/* from its own call, so that @saved holds its registers */
	bool is_gone;
	bool missed_stop;	/* a SIGSTOP came while it ran for us */
	struct tracee_registers saved;
};

bool tracer_is_available(void)
{
	return TRACEE_ARCH;
}

int tracer_attach(pid_t child)
{
	return ptrace(PTRACE_SEIZE, child, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC |
		      PTRACE_O_TRACEEXIT | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE);
}

/* Let it run to the next start or end of a call. If it dies instead, the supervisor reaps it. */
static bool step(struct traced *traced)
{
	pid_t thread = traced->caller.thread;
	siginfo_t info;

	while (!traced->is_gone) {
		traced->is_gone = ptrace(PTRACE_SYSCALL, thread, NULL, NULL) ||
				  waitid(P_PID, thread, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL) ||
				  info.si_code != CLD_TRAPPED || info.si_status >> 8 == PTRACE_EVENT_EXIT;
		if (!traced->is_gone && info.si_status == SYSCALL_STOP)
			return true;
		traced->missed_stop |= !traced->is_gone && info.si_status == SIGSTOP;
	}
	return false;
}

static bool await_return(struct traced *traced)
{
	traced->has_returned = traced->has_returned ||
			       (step(traced) && tracee_save(traced->caller.thread, &traced->saved));
	return traced->has_returned;
}

static bool describe(pid_t thread, struct __ptrace_syscall_info *info)
{
	return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof(*info), info) > 0;
}

static bool is_waiting(const struct caller *caller)
{
	return !((const struct traced *)caller)->is_gone;
}

/* On its way to the call it passes through user level, where no handler may run. */
static long execute(struct caller *caller, long number, const unsigned long args[CALL_ARGS])
{
	struct traced *traced = (struct traced *)caller;
	struct __ptrace_syscall_info info;
	uint64_t mask, all = UINT64_MAX;
	pid_t thread = caller->thread;
	bool done;

	if (!await_return(traced) || ptrace(PTRACE_GETSIGMASK, thread, sizeof(mask), &mask))
		return -ESRCH;
	done = !ptrace(PTRACE_SETSIGMASK, thread, sizeof(all), &all) &&
	       tracee_repeat_as(thread, &traced->saved, number, args) && step(traced) && step(traced) &&
	       describe(thread, &info);
	ptrace(PTRACE_SETSIGMASK, thread, sizeof(mask), &mask);
	return done ? info.exit.rval : -ESRCH;
}

static enum remote_call kind_of(unsigned int number, const unsigned long args[])
{
	switch (number) {
	case V20_SYSCALL:
		return REMOTE_V20;
	case PERFMON_SYSCALL_BASE ... PERFMON_SYSCALL_BASE + V28_NR_CALLS - 1:
		return REMOTE_V28;
	case SYS_fcntl:
		return (int)args[1] == F_SETOWN ? REMOTE_SET_OWNER : REMOTE_OTHER;
	case SYS_close:
		return REMOTE_CLOSE;
	case SYS_exit_group:
		return REMOTE_EXIT;
	default:
		return REMOTE_OTHER;
	}
}

/* Returns the request with which it goes on. */
static enum __ptrace_request answer(pid_t thread)
{
	static const struct caller_ops ops = { .is_waiting = is_waiting, .execute = execute };
	struct traced traced = { .caller = { .ops = &ops, .thread = thread } };
	struct __ptrace_syscall_info info;
	unsigned long args[CALL_ARGS];
	enum remote_call kind;
	long result;

	if (!describe(thread, &info) || info.op != PTRACE_SYSCALL_INFO_ENTRY || info.arch != TRACEE_ARCH)
		return PTRACE_SYSCALL;
	for (int i = 0; i < CALL_ARGS; i++)
		args[i] = info.entry.args[i];
	/* A monitor's child wants its parent for a tracer, and can have only one. */
	if (info.entry.nr == SYS_ptrace && args[0] == PTRACE_TRACEME)
		return PTRACE_DETACH;

	kind = kind_of(info.entry.nr, args);
	if (kind == REMOTE_OTHER || (kind != REMOTE_CLOSE && kind != REMOTE_EXIT && !await_return(&traced)))
		return PTRACE_SYSCALL;
	traced.caller.scratch = (info.stack_pointer - RED_ZONE) & -16UL;
	if (remote_serve(&traced.caller, kind, info.entry.nr, args, &result))
		tracee_set_result(&traced.saved, result);
	if (traced.has_returned && !traced.is_gone)
		tracee_restore(thread, &traced.saved);
	if (traced.missed_stop)
		kill(thread, SIGSTOP);
	return PTRACE_SYSCALL;
}

bool tracer_handle_stop(pid_t thread, int status)
{
	long signal = WSTOPSIG(status), event = status >> 16;

	if (signal == SYSCALL_STOP) {
		ptrace(answer(thread), thread, NULL, NULL);
		return false;
	}
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		ptrace(PTRACE_LISTEN, thread, NULL, NULL);
		return true;
	}
	ptrace(PTRACE_SYSCALL, thread, NULL, event ? 0 : signal);
	return false;
}
