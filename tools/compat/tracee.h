/* SPDX-License-Identifier: MIT */
/* The registers of a thread that ptrace has stopped at the end of a system call */
#ifndef COMPAT_TRACEE_H
#define COMPAT_TRACEE_H

#include "call.h"

/* x86-64 is here because the simulated Itanium runs on it. */
#if defined(__x86_64__)
#include <sys/user.h>
#define TRACEE_ARCH	AUDIT_ARCH_X86_64

struct tracee_registers {
	struct user_regs_struct all;
};
#elif defined(__ia64__)
#define TRACEE_ARCH	AUDIT_ARCH_IA64

struct tracee_registers {
	unsigned long bundle, slot, number, result, failed;
	unsigned long *outputs;		/* the first argument, in the register stack's memory */
	unsigned long args[CALL_ARGS];
	unsigned int nr_args;
};
#else
#define TRACEE_ARCH	0

struct tracee_registers {
};
#endif

bool tracee_save(pid_t thread, struct tracee_registers *saved);
bool tracee_restore(pid_t thread, const struct tracee_registers *saved);

/* Put it back before the instruction that made the call, so that it makes this one next. */
bool tracee_repeat_as(pid_t thread, const struct tracee_registers *saved, long number,
		      const unsigned long args[CALL_ARGS]);

/* @result may be a negative errno. */
void tracee_set_result(struct tracee_registers *saved, long result);

#endif
