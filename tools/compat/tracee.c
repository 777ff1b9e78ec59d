// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/ptrace.h>

#include "tracee.h"

#if defined(__x86_64__)
#define SYSCALL_LENGTH	2

bool tracee_save(pid_t thread, struct tracee_registers *saved)
{
	return !ptrace(PTRACE_GETREGS, thread, NULL, &saved->all);
}

bool tracee_restore(pid_t thread, const struct tracee_registers *saved)
{
	return !ptrace(PTRACE_SETREGS, thread, NULL, &saved->all);
}

bool tracee_repeat_as(pid_t thread, const struct tracee_registers *saved, long number,
		      const unsigned long args[CALL_ARGS])
{
	struct tracee_registers next = *saved;

	next.all.rip -= SYSCALL_LENGTH;
	/* Or the kernel could take the number for a result that asks for a restart. */
	next.all.orig_rax = -1;
	next.all.rax = number;
	next.all.rdi = args[0];
	next.all.rsi = args[1];
	next.all.rdx = args[2];
	next.all.r10 = args[3];
	next.all.r8 = args[4];
	next.all.r9 = args[5];
	return tracee_restore(thread, &next);
}

void tracee_set_result(struct tracee_registers *saved, long result)
{
	saved->all.rax = result;
}
#elif defined(__ia64__)
#include <asm/ptrace_offsets.h>
#include <asm/rse.h>

#define PSR_SLOT_SHIFT	41
#define PSR_SLOT	(3UL << PSR_SLOT_SHIFT)
#define BUNDLE_SIZE	16

static unsigned long peek(pid_t thread, long offset)
{
	return ptrace(PTRACE_PEEKUSER, thread, offset, NULL);
}

static bool poke(pid_t thread, long offset, unsigned long value)
{
	return !ptrace(PTRACE_POKEUSER, thread, offset, value);
}

bool tracee_save(pid_t thread, struct tracee_registers *saved)
{
	unsigned long frame, outputs;

	errno = 0;
	frame = peek(thread, PT_CFM);
	outputs = (frame & 0x7f) - (frame >> 7 & 0x7f);
	*saved = (struct tracee_registers){
		.bundle = peek(thread, PT_CR_IIP),
		.slot = (peek(thread, PT_CR_IPSR) & PSR_SLOT) >> PSR_SLOT_SHIFT,
		.number = peek(thread, PT_R15),
		.result = peek(thread, PT_R8),
		.failed = peek(thread, PT_R10),
		.outputs = ia64_rse_skip_regs((unsigned long *)peek(thread, PT_AR_BSP), -(long)outputs),
		.nr_args = outputs < CALL_ARGS ? outputs : CALL_ARGS,
	};
	for (unsigned int i = 0; i < saved->nr_args; i++)
		saved->args[i] = ptrace(PTRACE_PEEKDATA, thread, ia64_rse_skip_regs(saved->outputs, i), NULL);
	return !errno;
}

/* The rest of the PSR stays as it is, since a load may have changed psr.up. */
bool tracee_restore(pid_t thread, const struct tracee_registers *saved)
{
	for (unsigned int i = 0; i < saved->nr_args; i++)
		if (ptrace(PTRACE_POKEDATA, thread, ia64_rse_skip_regs(saved->outputs, i), saved->args[i]))
			return false;
	return poke(thread, PT_CR_IIP, saved->bundle) &&
	       poke(thread, PT_CR_IPSR, (peek(thread, PT_CR_IPSR) & ~PSR_SLOT) | saved->slot << PSR_SLOT_SHIFT) &&
	       poke(thread, PT_R15, saved->number) && poke(thread, PT_R8, saved->result) &&
	       poke(thread, PT_R10, saved->failed);
}

/* The kernel restarts a call in the same way. A frame has only as many arguments as its own call. */
bool tracee_repeat_as(pid_t thread, const struct tracee_registers *saved, long number,
		      const unsigned long args[CALL_ARGS])
{
	struct tracee_registers next = *saved;

	for (unsigned int i = 0; i < CALL_ARGS; i++) {
		if (i >= saved->nr_args && args[i])
			return false;
		next.args[i] = args[i];
	}
	next.bundle -= saved->slot ? 0 : BUNDLE_SIZE;
	next.slot = saved->slot ? saved->slot - 1 : 2;
	next.number = number;
	next.failed = 0;
	return tracee_restore(thread, &next);
}

void tracee_set_result(struct tracee_registers *saved, long result)
{
	saved->result = result < 0 ? -result : result;
	saved->failed = result < 0 ? -1 : 0;
}
#else
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* With TRACEE_ARCH 0, the launcher starts no tracer. */
bool tracee_save(pid_t thread, struct tracee_registers *saved)
{
	return false;
}

bool tracee_restore(pid_t thread, const struct tracee_registers *saved)
{
	return false;
}

bool tracee_repeat_as(pid_t thread, const struct tracee_registers *saved, long number,
		      const unsigned long args[CALL_ARGS])
{
	return false;
}

void tracee_set_result(struct tracee_registers *saved, long result)
{
}
#endif
