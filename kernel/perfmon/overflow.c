// SPDX-License-Identifier: GPL-2.0
/*
 * What follows when a counter wraps: a sample, then either a short reset, or
 * masking, a message and a long reset at the restart.
 *
 * Wraps are found by arithmetic wherever counts are added up. An interrupt is
 * only a prompt to look, so a late, lost or spurious one does no harm.
 */
#include <linux/math64.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include "defer.h"
#include "hold.h"
#include "overflow.h"
#include "ring.h"
#include "set.h"
#include "trace.h"

#define RANDOM_MODULUS		0x7fffffffU
#define RANDOM_MULTIPLIER	16807ULL

/* Park and Miller's generator: cheap, safe in an NMI, and repeatable from a seed */
static u32 next_random(struct perfmon_pmd_state *pmd)
{
	u32 drawn = pmd->random;

	div_u64_rem(drawn * RANDOM_MULTIPLIER, RANDOM_MODULUS, &pmd->random);
	/* A seed that is a multiple of the modulus would give 0 for ever. */
	pmd->random = pmd->random ?: 1;
	return drawn;
}

static u64 reload(struct perfmon_set *set, unsigned int num, u64 value)
{
	struct perfmon_pmd_state *pmd = &set->pmds[num];

	if (unlikely(set->randomised >> num & 1))
		value -= next_random(pmd) & pmd->random_mask;
	pmd->last_reset = value;
	pmd->value = value;
	return value;
}

/*
 * A counter that wrapped keeps the events that came after, so the count stays
 * exact. Whole periods among them are overflows that got no interrupt.
 */
static void short_reset(struct perfmon_context *ctx, u64 wrapped, u64 pmds)
{
	struct perfmon_set *set = ctx->set;
	unsigned int num;

	perfmon_for_each_reg(num, pmds) {
		struct perfmon_pmd_state *pmd = &set->pmds[num];
		u64 excess = wrapped >> num & 1 ? pmd->value : 0;
		u64 period = -reload(set, num, pmd->short_reset);

		if (unlikely(excess >= period && period)) {
			u64 skipped = div64_u64_rem(excess, period, &excess);

			ctx->stats.overflows += skipped;
			ctx->stats.skipped += skipped;
			if (ctx->buffer.memory)
				ctx->stats.lost += skipped;
		}
		pmd->value += excess;
	}
}

void perfmon_pay_resets(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;
	unsigned int num;

	perfmon_for_each_reg(num, ctx->owed_resets)
		reload(set, num, set->pmds[num].long_reset);
	ctx->wrapped &= ~ctx->owed_resets;
	ctx->owed_resets = 0;
}

/* During an exec, the registers may already be those of a privileged program. */
static unsigned long entry_point(struct task_struct *task)
{
	unsigned long ip;

	if (!task->mm || task->flags & PF_KTHREAD || task->in_execve)
		return 0;
	ip = instruction_pointer(task_pt_regs(task));
	return ip < TASK_SIZE_MAX ? ip : 0;
}

static void locate(const struct perfmon_context *ctx, struct perfmon_site *site)
{
	const struct perfmon_trap *trap = ctx->trap;

	if (likely(trap && trap->user && trap->ip < TASK_SIZE_MAX)) {
		site->ip = trap->ip;
		site->flags = 0;
	} else if (trap && ctx->show_kernel) {
		site->ip = trap->ip;
		site->flags = PERFMON_SAMPLE_KERNEL;
	} else {
		site->ip = entry_point(ctx->task ?: current);
		site->flags = PERFMON_SAMPLE_INEXACT;
	}

	if (ctx->task) {
		site->pid = ctx->pid;
		site->tid = ctx->tid;
	} else {
		site->pid = task_tgid_nr_ns(current, ctx->pid_ns);
		site->tid = task_pid_nr_ns(current, ctx->pid_ns);
	}
}

static __always_inline void tally(struct perfmon_context *ctx, bool stored)
{
	if (likely(stored))
		ctx->stats.samples++;
	else
		ctx->stats.lost++;
}

static bool must_mask(const struct perfmon_context *ctx, u64 wrapped)
{
	switch (ctx->buffer.format) {
	case PERFMON_FORMAT_NONE:
		return (wrapped & ctx->set->notify) ||
		       (ctx->rules->masks_without_notify && !ctx->turn_over);
	case PERFMON_FORMAT_RING:
		return false;	/* resets first; see handle_overflow() */
	default:
		return perfmon_linear_is_full(&ctx->buffer);
	}
}

static void mask(struct perfmon_context *ctx, u64 wrapped, bool notify,
		 const struct perfmon_site *site)
{
	perfmon_hold(ctx, PERFMON_HOLD_MASKED);
	ctx->notified = notify;
	if (!notify)
		return;

	if (ctx->rules->reports_notifying_pmds_only)
		wrapped &= ctx->set->notify;
	perfmon_notify(ctx, PERFMON_MSG_OVERFLOW, wrapped, site);
	if (ctx->blocking) {
		WRITE_ONCE(ctx->must_block, true);
		perfmon_defer_to_target(ctx);
	}
}

static noinline void handle_overflow(struct perfmon_context *ctx)
{
	struct perfmon_set *set = ctx->set;
	u64 wrapped = ctx->wrapped, resets = wrapped;
	struct perfmon_site site;
	unsigned int num;

	ctx->wrapped = 0;
	set->overflowed = wrapped;
	locate(ctx, &site);

	perfmon_for_each_reg(num, wrapped) {
		struct perfmon_pmd_state *pmd = &set->pmds[num];

		ctx->stats.overflows++;
		resets |= pmd->reset_pmds;
		if (ctx->buffer.format == PERFMON_FORMAT_RING)
			tally(ctx, perfmon_ring_record(ctx, set, num, &site));
		else if (ctx->buffer.memory)
			tally(ctx, perfmon_linear_record(ctx, num, &site));
		if (unlikely(pmd->switch_left) && (set->flags & PERFMON_SET_SWITCH_OVERFLOW) &&
		    !--pmd->switch_left)
			perfmon_set_end_turn(ctx);
	}
	trace_perfmon_overflow(ctx, wrapped);

	if (must_mask(ctx, wrapped)) {
		if (ctx->buffer.memory)
			perfmon_linear_filled(&ctx->buffer);
		ctx->owed_resets = resets;
		mask(ctx, wrapped, wrapped & set->notify, &site);
		return;
	}

	short_reset(ctx, wrapped, resets);
	if (ctx->buffer.format == PERFMON_FORMAT_RING) {
		perfmon_ring_publish(ctx);
		if (ctx->blocking && perfmon_ring_is_full(&ctx->buffer))
			mask(ctx, wrapped, true, &site);
	}
}

/*
 * A profile is nearly all one case: a single counter, at a thread's user level,
 * that goes into a ring and reloads only itself. Returns false for any other.
 */
static __always_inline bool handle_plain_sample(struct perfmon_context *ctx,
						const struct perfmon_trap *trap)
{
	struct perfmon_set *set = ctx->set;
	u64 wrapped = ctx->wrapped;
	unsigned long num = __ffs64(wrapped);
	struct perfmon_pmd_state *pmd = &set->pmds[num];
	struct perfmon_site site;

	if (wrapped != (set->plain_samplers & BIT_ULL(num)) || pmd->value >= -pmd->short_reset ||
	    !trap || !trap->user || trap->ip >= TASK_SIZE_MAX)
		return false;

	ctx->wrapped = 0;
	set->overflowed = wrapped;
	ctx->stats.overflows++;
	site = (struct perfmon_site) { .ip = trap->ip, .pid = ctx->pid, .tid = ctx->tid };
	tally(ctx, perfmon_ring_record(ctx, set, num, &site));
	trace_perfmon_overflow(ctx, wrapped);
	pmd->last_reset = pmd->short_reset;
	pmd->value += pmd->short_reset;
	perfmon_ring_publish(ctx);
	return true;
}

/* Act on whatever the counters and the clock now say. */
static __always_inline void serve(struct perfmon_context *ctx, const struct perfmon_trap *trap)
{
	bool limited = trap && trap->limited;
	u64 began = limited ? perfmon_interrupt_begins() : 0;

	perfmon_assert_gate(ctx);

	if (unlikely(ctx->holds & PERFMON_HOLD_UNLOADED))
		return;

	perfmon_pause(ctx);
	if (ctx->wrapped && !(ctx->holds & PERFMON_HOLD_MASKED) && !handle_plain_sample(ctx, trap))
		handle_overflow(ctx);

	if (unlikely(ctx->timed)) {
		if (ctx->throttled_until && ctx->since >= ctx->throttled_until)
			ctx->throttled_until = 0;
		if (!ctx->throttled_until && perfmon_set_is_ending(ctx) &&
		    ctx->set->active_ns >= ctx->set->deadline_ns)
			perfmon_set_switch(ctx);
	}

	/* A masked context cannot storm: each interrupt takes a restart. */
	if (limited && !(ctx->holds & PERFMON_HOLD_MASKED))
		perfmon_count_interrupt(ctx, began);
	perfmon_resume(ctx);
}

void perfmon_serve(struct perfmon_context *ctx)
{
	serve(ctx, ctx->trap);
}

/*
 * Look at the counters and the clock, from any context that has interrupts off.
 * @trap is NULL if no event is the cause.
 */
void perfmon_trap(struct perfmon_context *ctx, const struct perfmon_trap *trap)
{
	if (!perfmon_gate_enter_or_post(ctx))
		return;
	ctx->trap = trap;
	serve(ctx, trap);

	ctx->trap = NULL;
	if (likely(!ctx->wrapped && !ctx->wake_after_trap && perfmon_gate_try_leave(ctx)))
		return;
	ctx->trap = trap;
	if (perfmon_gate_leave_slow(ctx))
		perfmon_notify_deliver(ctx);
}

void perfmon_unmask(struct perfmon_context *ctx)
{
	perfmon_pay_resets(ctx);
	WRITE_ONCE(ctx->must_block, false);
	ctx->timed |= !!ctx->set->config->clocked;
	trace_perfmon_restart(ctx);
	if (likely(!ctx->switch_due && !ctx->turn_over)) {
		perfmon_unhold(ctx, PERFMON_HOLD_MASKED);
		return;
	}
	perfmon_set_holds(ctx, (ctx->holds & ~PERFMON_HOLD_MASKED) | PERFMON_HOLD_TURN_OVER);
	perfmon_set_switch(ctx);
}
