// SPDX-License-Identifier: GPL-2.0
/*
 * x86's stacks, for a sample's callers.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "output/callers.h"
#include "x86.h"

static void walk_kernel(struct pt_regs *regs, struct perfmon_sample_callers *callers)
{
	struct unwind_state state;
	unsigned long address;

	/* For a software event, perf_event makes up registers that have no flags. */
	if (regs->flags & X86_EFLAGS_FIXED)
		unwind_start(&state, current, regs, NULL);
	else
		unwind_start(&state, current, NULL, (unsigned long *)regs->sp);

	for (; !unwind_done(&state); unwind_next_frame(&state)) {
		address = unwind_get_return_address(&state);
		if (!address)
			break;
		if (callers->nr_kernel == PERFMON_MAX_CALLERS) {
			callers->flags |= PERFMON_CALLERS_KERNEL_CUT;
			break;
		}
		callers->words[callers->nr_kernel++] = address;
	}
	if (unwind_error(&state))
		callers->flags |= PERFMON_CALLERS_KERNEL_CUT;
}

/*
 * The entry code runs with interrupts off, and starts on the user's stack or on one of the
 * CPU's. Only once it is on the thread's, below the registers, has it saved them all.
 */
static bool may_be_entering(struct pt_regs *interrupted)
{
	if (user_mode(interrupted) || interrupted->flags & X86_EFLAGS_IF)
		return false;
	/* Handlers have a stack of their own. The NMI itself counts as one hard interrupt. */
	if (hardirq_count() > HARDIRQ_OFFSET || in_serving_softirq())
		return false;
	return interrupted->sp < (unsigned long)task_stack_page(current) ||
	       interrupted->sp > (unsigned long)task_pt_regs(current);
}

/* This also refuses while the CPU has another address space than the thread's. */
static bool read_user(void *to, unsigned long from, size_t size)
{
	return !copy_from_user_nmi(to, (const void __user *)from, size);
}

/* A frame begins with its caller's frame pointer, and the return address. */
static __always_inline bool read_frame(unsigned long frame, bool wide, u64 *next, u64 *address)
{
	if (wide)
		return !__get_user(*next, (u64 __user *)frame) &&
		       !__get_user(*address, (u64 __user *)frame + 1);
	return !__get_user(*next, (u32 __user *)frame) && !__get_user(*address, (u32 __user *)frame + 1);
}

static void walk_user(struct pt_regs *regs, struct perfmon_sample_callers *callers, u64 *to)
{
	unsigned long lowest = regs->sp, highest = TASK_SIZE_MAX - 2 * sizeof(u64);
	bool wide = user_64bit_mode(regs);
	u64 frame = wide ? regs->bp : (u32)regs->bp, next;
	unsigned int count = 0;

	pagefault_disable();
	/* If one read is safe in this interrupt, all are, and the others can be cheap. */
	if (read_user(to, regs->sp, 1)) {
		while (count < PERFMON_MAX_CALLERS && frame >= lowest && frame < highest &&
		       read_frame(frame, wide, &next, &to[count])) {
			count++;
			lowest = frame + 1;
			frame = next;
		}
	}
	pagefault_enable();

	callers->nr_user = count;
	callers->flags |= (frame || !count ? PERFMON_CALLERS_USER_CUT : 0) |
			  (wide ? 0 : PERFMON_CALLERS_32_BIT);
}

#define REG(name)	offsetof(struct pt_regs, name)

static unsigned long save_regs(struct pt_regs *regs, struct perfmon_sample_callers *callers, u64 *to)
{
	static const u8 narrow[] = {
		REG(ax), REG(cx), REG(dx), REG(bx), REG(sp), REG(bp), REG(si), REG(di), REG(ip),
	};
	unsigned int i;

#ifdef CONFIG_X86_64
	static const u8 wide[] = {
		REG(ax), REG(dx), REG(cx), REG(bx), REG(si), REG(di), REG(bp), REG(sp), REG(r8),
		REG(r9), REG(r10), REG(r11), REG(r12), REG(r13), REG(r14), REG(r15), REG(ip),
	};

	if (user_64bit_mode(regs)) {
		for (i = 0; i < ARRAY_SIZE(wide); i++)
			to[i] = *(u64 *)((void *)regs + wide[i]);
		callers->nr_regs = i;
		return current->thread.fsbase;
	}
#endif
	for (i = 0; i < ARRAY_SIZE(narrow); i++)
		to[i] = *(u32 *)((void *)regs + narrow[i]);
	callers->nr_regs = i;
	callers->flags |= PERFMON_CALLERS_32_BIT;
	return 0;
}

const struct perfmon_unwinder perfmon_x86_unwinder = {
	.walk_kernel = walk_kernel,
	.may_be_entering = may_be_entering,
	.walk_user = walk_user,
	.save_regs = save_regs,
	.read_user = read_user,
	.red_zone = 128,
};
