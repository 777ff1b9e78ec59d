/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of a sample that tells who called. All of this runs in the overflow's
 * interrupt, which may be an NMI.
 */
#ifndef PERFMON_OUTPUT_CALLERS_H
#define PERFMON_OUTPUT_CALLERS_H

#include <linux/perfmon.h>
#include <linux/preempt.h>
#include <linux/ptrace.h>

#define PERFMON_MAX_USER_REGS	33

/* Whether a sample gets the callers of the current thread's user level */
enum perfmon_user_callers {
	PERFMON_USER_CALLERS_NONE,	/* it has no user level */
	PERFMON_USER_CALLERS_HIDDEN,
	PERFMON_USER_CALLERS_SHOWN,
};

/**
 * struct perfmon_unwinder - what an architecture knows about its stacks
 * @walk_kernel: store the return addresses from @regs on, and their number
 * @may_be_entering: whether this NMI may have come before the kernel's entry code has saved
 *	the thread's registers. NULL if none can.
 * @walk_user: store at @to the return addresses that frame pointers lead to
 * @save_regs: store at most PERFMON_MAX_USER_REGS registers at @to. Returns the
 *	thread pointer.
 * @read_user: copy from the current thread's memory, without faulting it in
 * @red_zone: the bytes below the stack pointer that a function may use
 *
 * Each also sets its count and its flags in @callers.
 */
struct perfmon_unwinder {
	void (*walk_kernel)(struct pt_regs *regs, struct perfmon_sample_callers *callers);
	bool (*may_be_entering)(struct pt_regs *interrupted);
	void (*walk_user)(struct pt_regs *regs, struct perfmon_sample_callers *callers, u64 *to);
	unsigned long (*save_regs)(struct pt_regs *regs, struct perfmon_sample_callers *callers,
				   u64 *to);
	bool (*read_user)(void *to, unsigned long from, size_t size);
	unsigned int red_zone;
};

/* perfmon_arch_init() sets this, if it can. */
extern const struct perfmon_unwinder *perfmon_unwinder;

/* Whether task_pt_regs() may still describe the entry before. @interrupted may be NULL. */
static inline bool perfmon_may_be_entering(struct pt_regs *interrupted)
{
	return in_nmi() && interrupted && perfmon_unwinder && perfmon_unwinder->may_be_entering &&
	       perfmon_unwinder->may_be_entering(interrupted);
}

static inline u32 perfmon_callers_largest(u32 stack_size)
{
	u32 words = PERFMON_MAX_CALLERS + (stack_size ? PERFMON_MAX_USER_REGS : PERFMON_MAX_CALLERS);

	return sizeof(struct perfmon_sample_callers) + words * sizeof(u64) + stack_size;
}

/* @callers has room for the largest. @kernel_regs may be NULL. Returns the bytes used. */
u32 perfmon_callers_write(struct perfmon_sample_callers *callers, struct pt_regs *kernel_regs,
			  enum perfmon_user_callers user, u32 stack_size);

#endif
