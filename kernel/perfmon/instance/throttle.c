// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupt rate. Each CPU has a budget of interrupts for each window, and an
 * instance that overdraws it is throttled. It counts on; only its interrupts wait.
 */
#include "defer.h"
#include "starvation.h"
#include "throttle.h"

/*
 * Our handlers may take this much of a window. It is a small share because the
 * entry code and the PMU's driver, which we cannot time, take more than we do.
 */
#define HANDLER_NS	(PERFMON_THROTTLE_NS / 16)

unsigned int perfmon_max_interrupt_rate = 100000;

DEFINE_PER_CPU(struct perfmon_budget, perfmon_budgets);

static void void_budget(void *unused)
{
	__this_cpu_write(perfmon_budgets.left, 0);
}

void perfmon_change_interrupt_rate(unsigned int rate)
{
	WRITE_ONCE(perfmon_max_interrupt_rate, rate);
	on_each_cpu(void_budget, NULL, true);
}

static void throttle_until(struct perfmon_instance *inst, u64 end)
{
	if (inst->throttled_until || !perfmon_is_loaded(inst))
		return;
	inst->throttled_until = end;
	inst->timed = true;
	inst->stats.throttles++;
	/* A thread that must miss no sample sleeps until the throttle ends. */
	if (inst->blocking)
		perfmon_defer_to_target(inst);
}

void perfmon_throttle(struct perfmon_instance *inst)
{
	throttle_until(inst, perfmon_now() + PERFMON_THROTTLE_NS);
}

/*
 * This CPU's budget is spent. A slow machine could spend all its time on
 * interrupts and stay below the rate, so their cost limits the next budget too.
 */
void perfmon_renew_budget(struct perfmon_instance *inst, u64 began)
{
	struct perfmon_budget *budget = this_cpu_ptr(&perfmon_budgets);
	u64 now = perfmon_now();
	u32 cost = inst->trap->from_timer ? 1 : clamp_t(s64, now - began, 1, HANDLER_NS);
	u32 affordable;

	if (now - budget->window_start < PERFMON_THROTTLE_NS) {
		throttle_until(inst, budget->window_start + PERFMON_THROTTLE_NS);
		return;
	}
	/*
	 * A trap at user level is no proof that the thread gets on: ia64 serves all pending
	 * interrupts with the registers of the first.
	 */
	if (perfmon_cpu_is_starved(now)) {
		perfmon_throttle(inst);
		return;
	}

	/* One slow interrupt may be chance, so take the cheaper of the last two. */
	swap(cost, budget->last_cost_ns);
	if (!cost)
		return;
	affordable = HANDLER_NS / min(cost, budget->last_cost_ns);
	budget->window_start = now;
	budget->left = min_t(u32, READ_ONCE(perfmon_max_interrupt_rate) / PERFMON_MIN_INTERRUPT_RATE,
			     affordable) - 1;
}
