// SPDX-License-Identifier: GPL-2.0
/*
 * POWER's stacks, for a sample's callers. Each frame begins with a pointer to its
 * caller's. A function saves its return address in a slot of its caller's frame.
 */
#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "kcompat/power_frame.h"
#include "unwind.h"

struct frame {
	u64 next;
	u64 condition;
	u64 address;
};

struct frame32 {
	u32 next;
	u32 address;
};

static bool read_kernel(void *to, unsigned long from, size_t size)
{
	return is_kernel_addr(from) && !copy_from_kernel_nofault(to, (void *)from, size);
}

static void add_kernel(struct perfmon_sample_callers *callers, unsigned long address)
{
	if (callers->nr_kernel == PERFMON_MAX_CALLERS)
		callers->flags |= PERFMON_CALLERS_KERNEL_CUT;
	else if (is_kernel_addr(address))
		callers->words[callers->nr_kernel++] = address;
}

/* Whether the frame at @sp is that of an interrupt of the kernel, and if so, where it struck */
static bool is_interrupt(unsigned long sp, unsigned long *nip)
{
	unsigned long marker, regs = sp + STACK_INT_FRAME_REGS;

	return read_kernel(&marker, sp + STACK_INT_FRAME_MARKER, sizeof(marker)) &&
	       marker == STACK_FRAME_REGS_MARKER &&
	       read_kernel(nip, regs + offsetof(struct pt_regs, nip), sizeof(*nip));
}

static void walk_kernel(struct pt_regs *regs, struct perfmon_sample_callers *callers)
{
	unsigned long sp = regs->gpr[1], nip;
	bool slot_is_used = false;
	struct frame frame;
	unsigned int depth;

	add_kernel(callers, regs->link);
	for (depth = 0; depth < PERFMON_MAX_CALLERS && read_kernel(&frame, sp, sizeof(frame)); depth++) {
		if (slot_is_used)
			add_kernel(callers, frame.address);
		slot_is_used = frame.next - sp < STACK_INT_FRAME_SIZE || !is_interrupt(sp, &nip);
		if (!slot_is_used)
			add_kernel(callers, nip);
		sp = frame.next;
	}
	/* The outermost frame points to the user's stack, or to none. */
	if (is_kernel_addr(sp))
		callers->flags |= PERFMON_CALLERS_KERNEL_CUT;
}

/* The checked copies look up the destination's vmalloc area, under a lock. */
static bool read_user(void *to, unsigned long from, size_t size)
{
	const void __user *source = (const void __user *)from;
	bool done;

	pagefault_disable();
	done = access_ok(source, size) && !raw_copy_from_user(to, source, size);
	pagefault_enable();
	return done;
}

/* Each access to user memory may flush the L1 cache, so several frames are read at once. */
struct window {
	unsigned long start, size;
	u8 bytes[256] __aligned(8);
};

static const void *peek(struct window *window, unsigned long address, size_t size)
{
	if (address < window->start || address - window->start + size > window->size) {
		window->start = address;
		window->size = clamp(PAGE_ALIGN(address + 1) - address, size, sizeof(window->bytes));
		if (!read_user(window->bytes, address, window->size))
			return NULL;
	}
	return window->bytes + (address - window->start);
}

static void walk_user(struct pt_regs *regs, struct perfmon_sample_callers *callers, u64 *to)
{
	bool narrow = is_32bit_task();
	unsigned long sp = narrow ? (u32)regs->gpr[1] : regs->gpr[1], lowest = 1;
	struct window window __uninitialized;
	unsigned int count = 0;
	const void *frame;

	window.start = 0;
	window.size = 0;
	to[count++] = narrow ? (u32)regs->link : regs->link;
	while (count < PERFMON_MAX_CALLERS && sp >= lowest && sp < TASK_SIZE_MAX && IS_ALIGNED(sp, 8)) {
		frame = peek(&window, sp, narrow ? sizeof(struct frame32) : sizeof(struct frame));
		if (!frame)
			break;
		lowest = sp + 1;
		if (narrow) {
			to[count++] = ((const struct frame32 *)frame)->address;
			sp = ((const struct frame32 *)frame)->next;
		} else {
			to[count++] = ((const struct frame *)frame)->address;
			sp = ((const struct frame *)frame)->next;
		}
	}
	callers->nr_user = count;
	callers->flags |= (sp ? PERFMON_CALLERS_USER_CUT : 0) | (narrow ? PERFMON_CALLERS_32_BIT : 0);
}

static unsigned long save_regs(struct pt_regs *regs, struct perfmon_sample_callers *callers, u64 *to)
{
	memcpy(to, regs->gpr, sizeof(regs->gpr));
	to[ARRAY_SIZE(regs->gpr)] = regs->link;
	callers->nr_regs = ARRAY_SIZE(regs->gpr) + 1;
	callers->flags |= is_32bit_task() ? PERFMON_CALLERS_32_BIT : 0;
	/* The ABI has the thread pointer so far past the control block. */
	return regs->gpr[is_32bit_task() ? 2 : 13] - 0x7000;
}

const struct perfmon_unwinder perfmon_power_unwinder = {
	.walk_kernel = walk_kernel,
	.walk_user = walk_user,
	.save_regs = save_regs,
	.read_user = read_user,
	.red_zone = 288,
};
