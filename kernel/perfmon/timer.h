/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_TIMER_H
#define PERFMON_TIMER_H

#include <linux/percpu.h>
#include <linux/sched/clock.h>

#include "context.h"

#define PERFMON_THROTTLE_WINDOW_MS	10
#define PERFMON_MIN_INTERRUPT_RATE	(MSEC_PER_SEC / PERFMON_THROTTLE_WINDOW_MS)

/* It is the CPU's, so that many contexts cannot add up to a storm. */
struct perfmon_budget {
	u64 window_start;
	u32 left;		/* interrupts */
	u32 last_cost_ns;
};

DECLARE_PER_CPU(struct perfmon_budget, perfmon_budgets);

extern unsigned int perfmon_max_interrupt_rate;	/* per second, on each CPU */

void perfmon_set_interrupt_rate(unsigned int rate);
void perfmon_timer_init(struct perfmon_context *ctx);

/* Under the gate */
void perfmon_timer_update(struct perfmon_context *ctx);
void perfmon_renew_budget(struct perfmon_context *ctx, u64 began);
void perfmon_throttle(struct perfmon_context *ctx);

/* Only the interrupt that finds the budget spent is timed. */
static inline u64 perfmon_interrupt_begins(void)
{
	return likely(__this_cpu_read(perfmon_budgets.left)) ? 0 : local_clock();
}

static inline void perfmon_count_interrupt(struct perfmon_context *ctx, u64 began)
{
	if (likely(__this_cpu_read(perfmon_budgets.left)))
		__this_cpu_dec(perfmon_budgets.left);
	else
		perfmon_renew_budget(ctx, began);
}

#endif
