/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_THROTTLE_H
#define PERFMON_INSTANCE_THROTTLE_H

#include <linux/percpu.h>

#include "instance.h"

/* The window over which interrupts are counted, and so the longest throttle */
#define PERFMON_THROTTLE_MS		10
#define PERFMON_THROTTLE_NS		(PERFMON_THROTTLE_MS * NSEC_PER_MSEC)
#define PERFMON_MIN_INTERRUPT_RATE	(MSEC_PER_SEC / PERFMON_THROTTLE_MS)

/* It is the CPU's, so that many instances cannot add up to a storm. */
struct perfmon_budget {
	u64 window_start;
	u32 left;		/* interrupts */
	u32 last_cost_ns;
};

DECLARE_PER_CPU(struct perfmon_budget, perfmon_budgets);

extern unsigned int perfmon_max_interrupt_rate;	/* per second, on each CPU */

void perfmon_change_interrupt_rate(unsigned int rate);

/* Under the gate */
void perfmon_throttle(struct perfmon_instance *inst);
void perfmon_renew_budget(struct perfmon_instance *inst, u64 began);

/* Returns 0, or the time if the budget is spent; then perfmon_renew_budget() is to follow. */
static inline u64 perfmon_charge_interrupt(void)
{
	if (unlikely(!__this_cpu_read(perfmon_budgets.left)))
		return perfmon_now();
	__this_cpu_dec(perfmon_budgets.left);
	return 0;
}

#endif
