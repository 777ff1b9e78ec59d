// SPDX-License-Identifier: GPL-2.0
/*
 * A sample's callers. Most programs have no frame pointers, and their unwind tables
 * are not for the kernel to interpret. So the reader gets a copy of the stack.
 */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include "callers.h"

const struct perfmon_unwinder *perfmon_unwinder __ro_after_init;

/*
 * Only the part of the stack that is in use is worth copying. The first thread's ends at
 * its arguments. C libraries put each other thread's control block at the top of its own.
 */
static unsigned long stack_end(unsigned long sp, unsigned long limit, unsigned long thread_pointer)
{
	unsigned long arguments = current->mm->start_stack;

	if (sp <= arguments && arguments < limit)
		limit = arguments + sizeof(u64);
	if (sp < thread_pointer && thread_pointer < limit)
		limit = thread_pointer;
	return round_down(limit, sizeof(u64));
}

/* A large array may leave a page untouched, with more frames beyond it. Returns the size. */
static u32 copy_stack(void *to, unsigned long start, unsigned long end)
{
	unsigned long from, next, copied = start;

	for (from = start; from < end; from = next) {
		next = min(PAGE_ALIGN(from + 1), end);
		if (!perfmon_unwinder->read_user(to + (from - start), from, next - from))
			continue;
		if (copied < from)
			memset(to + (copied - start), 0, from - copied);
		copied = next;
	}
	return copied - start;
}

static void copy_user_state(struct perfmon_sample_callers *callers, struct pt_regs *regs, u32 most)
{
	u64 *to = callers->words + callers->nr_kernel;
	unsigned long thread_pointer = perfmon_unwinder->save_regs(regs, callers, to);
	unsigned long sp = user_stack_pointer(regs);
	unsigned long start = round_down(sp - perfmon_unwinder->red_zone, sizeof(u64)), end;

	/* The stack pointer is any number that the program chose. */
	if (start >= TASK_SIZE_MAX)
		return;
	end = stack_end(sp, start + most, thread_pointer);
	callers->stack_start = start;
	callers->stack_size = copy_stack(to + callers->nr_regs, start, end);
	if (callers->stack_size < most && start + callers->stack_size == end)
		callers->flags |= PERFMON_CALLERS_STACK_TOP;
}

u32 perfmon_callers_write(struct perfmon_sample_callers *callers, struct pt_regs *kernel_regs,
			  enum perfmon_user_callers user, u32 stack_size)
{
	struct pt_regs *regs = NULL;

	*callers = (struct perfmon_sample_callers) {};
	if (kernel_regs)
		perfmon_unwinder->walk_kernel(kernel_regs, callers);
	if (user == PERFMON_USER_CALLERS_SHOWN && !perfmon_may_be_entering(kernel_regs))
		regs = task_pt_regs(current);

	if (regs && instruction_pointer(regs) < TASK_SIZE_MAX) {
		callers->user_ip = instruction_pointer(regs);
		if (stack_size)
			copy_user_state(callers, regs, stack_size);
		else
			perfmon_unwinder->walk_user(regs, callers, callers->words + callers->nr_kernel);
	} else if (user != PERFMON_USER_CALLERS_NONE) {
		callers->flags |= PERFMON_CALLERS_USER_CUT;
	}
	return struct_size(callers, words, callers->nr_kernel + callers->nr_user + callers->nr_regs) +
	       callers->stack_size;
}
