// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines and the interrupt rate. One timer, armed only while the context
 * counts, ends a set's turn, overflows the counters that count time, and lifts
 * a throttle. A throttled context counts on; only its interrupts wait.
 */
#include <linux/hardirq.h>
#include <linux/sched/clock.h>
#include <asm/irq_regs.h>

#include "defer.h"
#include "gate.h"
#include "set.h"
#include "starvation.h"
#include "timer.h"

#define TIMER_MODE	HRTIMER_MODE_REL_PINNED_HARD
#define WINDOW_NS	(PERFMON_THROTTLE_WINDOW_MS * NSEC_PER_MSEC)
#define MIN_GAP_NS	(10 * NSEC_PER_USEC)
#define MAX_GAP_NS	(500 * NSEC_PER_USEC)
/* Our part of an interrupt, which is the lesser, may take one part in so many of the time. */
#define COST_FACTOR	16
#define NEVER		BIT_ULL(60)

unsigned int perfmon_max_interrupt_rate = 100000;

DEFINE_PER_CPU(struct perfmon_budget, perfmon_budgets);

static void void_budget(void *unused)
{
	__this_cpu_write(perfmon_budgets.left, 0);
}

void perfmon_set_interrupt_rate(unsigned int rate)
{
	WRITE_ONCE(perfmon_max_interrupt_rate, rate);
	on_each_cpu(void_budget, NULL, true);
}

static void throttle_until(struct perfmon_context *ctx, u64 end)
{
	if (ctx->throttled_until || !perfmon_is_loaded(ctx))
		return;
	ctx->throttled_until = end;
	ctx->timed = true;
	ctx->stats.throttles++;
	/* A thread that must miss no sample sits the throttle out. */
	if (ctx->blocking)
		perfmon_defer_to_target(ctx);
}

void perfmon_throttle(struct perfmon_context *ctx)
{
	throttle_until(ctx, local_clock() + WINDOW_NS);
}

/*
 * This CPU's budget is spent. A slow machine could spend all its time on
 * interrupts and stay below the rate, so their cost limits the next budget too.
 */
void perfmon_renew_budget(struct perfmon_context *ctx, u64 began)
{
	struct perfmon_budget *budget = this_cpu_ptr(&perfmon_budgets);
	u64 now = local_clock();
	u32 cost = ctx->trap->paced ? 1 : clamp_t(s64, now - began, 1, WINDOW_NS / COST_FACTOR);
	u32 affordable;

	if (now - budget->window_start < WINDOW_NS) {
		throttle_until(ctx, budget->window_start + WINDOW_NS);
		return;
	}
	/* A thread that is starved at user level enters the kernel at a tick, and stays. */
	if (!ctx->trap->user && perfmon_cpu_is_starved(now)) {
		perfmon_throttle(ctx);
		return;
	}

	/* One slow interrupt may be chance. */
	affordable = WINDOW_NS / COST_FACTOR / min(cost, budget->last_cost_ns ?: cost);
	budget->last_cost_ns = cost;
	budget->window_start = now;
	budget->left = min_t(u32, READ_ONCE(perfmon_max_interrupt_rate) / PERFMON_MIN_INTERRUPT_RATE,
			     affordable) - 1;
}

/* Nanoseconds from ctx->since to the next deadline */
static u64 time_left(const struct perfmon_context *ctx)
{
	const struct perfmon_set *set = ctx->set;
	u64 left = NEVER;
	unsigned int num;

	if (ctx->throttled_until)
		return clamp_t(s64, ctx->throttled_until - ctx->since, 0, WINDOW_NS);

	if (perfmon_set_is_ending(ctx))
		left = perfmon_set_time_left(set);
	perfmon_for_each_reg(num, set->config->clocked)
		left = min(left, -set->pmds[num].value ?: NEVER);
	return min(left, NEVER);
}

static void arm(struct perfmon_context *ctx, u64 wanted)
{
	bool queued = hrtimer_is_queued(&ctx->timer), fired = ctx->timer_wanted && !queued;
	s64 gap = MIN_GAP_NS, wait;
	u64 now;

	if (queued && wanted == ctx->timer_wanted)
		return;

	/* Leave the thread as much time as the last expiry took from it. */
	now = local_clock();
	if (fired)
		gap = clamp_t(s64, now - ctx->timer_due, MIN_GAP_NS, MAX_GAP_NS);
	wait = wanted - now;
	if (wait < gap) {
		wait = gap;
		if (fired && wanted - ctx->timer_wanted < 2 * gap)
			ctx->stats.throttles++;
	}

	ctx->timer_wanted = wanted;
	ctx->timer_due = now + wait;
	hrtimer_start(&ctx->timer, ns_to_ktime(wait), TIMER_MODE);
}

/* Time has just been accounted. */
void perfmon_timer_update(struct perfmon_context *ctx)
{
	u64 left = time_left(ctx);

	perfmon_assert_gate(ctx);

	ctx->timed = left != NEVER || ctx->timer_wanted;
	if (!ctx->timed)
		return;

	if (in_nmi()) {
		perfmon_defer(ctx, PERFMON_DEFER_SERVE);
	} else if (!ctx->holds && left != NEVER) {
		arm(ctx, ctx->since + left);
	} else if (ctx->timer_wanted) {
		ctx->timer_wanted = 0;
		hrtimer_try_to_cancel(&ctx->timer);
	}
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct pt_regs *regs = get_irq_regs();
	struct perfmon_trap trap = {
		.ip = regs ? instruction_pointer(regs) : 0,
		.user = regs && user_mode(regs),
		.limited = true,
		.paced = true,
	};

	perfmon_trap(container_of(timer, struct perfmon_context, timer), &trap);
	return HRTIMER_NORESTART;
}

void perfmon_timer_init(struct perfmon_context *ctx)
{
	hrtimer_setup(&ctx->timer, expire, CLOCK_MONOTONIC, TIMER_MODE);
}
