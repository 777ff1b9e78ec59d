// SPDX-License-Identifier: GPL-2.0
/*
 * Deadlines. One timer, armed only while the instance counts, ends a set's turn,
 * overflows the counters that count time, looks at those that cannot interrupt, and
 * lifts a throttle.
 */
#include <linux/hardirq.h>

#include "defer.h"
#include "switch.h"
#include "throttle.h"
#include "timer.h"

#define TIMER_MODE	HRTIMER_MODE_REL_PINNED_HARD
#define MIN_GAP_NS	(10 * NSEC_PER_USEC)
#define MAX_GAP_NS	(500 * NSEC_PER_USEC)
#define NEVER		BIT_ULL(60)

/* Nanoseconds from inst->since to the next deadline */
static u64 time_left(const struct perfmon_instance *inst)
{
	const struct perfmon_live_set *live = inst->live;
	u64 left = NEVER;
	unsigned int num;

	if (inst->throttled_until)
		return clamp_t(s64, inst->throttled_until - inst->since, 0, PERFMON_THROTTLE_NS);

	if (perfmon_turn_is_ending(inst))
		left = perfmon_turn_left(live);
	if (inst->engine->patience)
		left = min(left, inst->engine->patience(inst));
	perfmon_for_each_reg(num, live->binding.clocked)
		left = min(left, -live->pmds[num].value ?: NEVER);
	return min(left, NEVER);
}

static void arm(struct perfmon_instance *inst, u64 wanted)
{
	bool queued = hrtimer_is_queued(&inst->timer), fired = inst->timer_wanted && !queued;
	s64 gap = MIN_GAP_NS, wait;
	u64 now;

	if (queued && wanted == inst->timer_wanted)
		return;

	/* Leave the thread as much time as the last expiry took from it. */
	now = perfmon_now();
	if (fired)
		gap = clamp_t(s64, now - inst->timer_due, MIN_GAP_NS, MAX_GAP_NS);
	wait = wanted - now;
	if (wait < gap) {
		wait = gap;
		if (fired && wanted - inst->timer_wanted < 2 * gap)
			inst->stats.throttles++;
	}

	inst->timer_wanted = wanted;
	inst->timer_due = now + wait;
	hrtimer_start(&inst->timer, ns_to_ktime(wait), TIMER_MODE);
}

void perfmon_timer_update(struct perfmon_instance *inst)
{
	u64 left = time_left(inst);

	perfmon_assert_gate(inst);

	inst->timed = left != NEVER || inst->timer_wanted;
	if (!inst->timed)
		return;

	if (in_nmi()) {
		perfmon_defer(inst, PERFMON_DEFER_SERVE);
	} else if (!inst->holds && left != NEVER) {
		arm(inst, inst->since + left);
	} else if (inst->timer_wanted) {
		inst->timer_wanted = 0;
		hrtimer_try_to_cancel(&inst->timer);
	}
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	perfmon_serve_interrupt(container_of(timer, struct perfmon_instance, timer), true);
	return HRTIMER_NORESTART;
}

void perfmon_timer_init(struct perfmon_instance *inst)
{
	hrtimer_setup(&inst->timer, expire, CLOCK_MONOTONIC, TIMER_MODE);
}
