// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that stall. While the target runs, each counter should have an event
 * in the PMU. It has none if others have taken every hardware counter, or if this
 * kind of core lacks the event. We book that time, and try to end it.
 *
 * perf_event does not tell us when it throws a pinned event out, and never puts
 * it back. So a timer patrols while the target runs. It rides on the tick, and
 * causes no interrupt of its own.
 */
#include "instance/defer.h"
#include "instance/hold.h"
#include "perf_private.h"

#define PATROL_MS	10

static bool clock_is_due(const struct perfmon_instance *inst)
{
	u64 passed = perfmon_now() - inst->since;
	unsigned int num;

	perfmon_for_each_reg(num, inst->live->binding.clocked)
		if (passed > ~inst->live->pmds[num].value)
			return true;
	return false;
}

/* A counter that is found stalled has been so since we last looked, for all we know. */
void perfmon_perf_observe(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	u64 stalled = feeds->hardware;
	struct perfmon_feed *feed;

	if (inst->holds)
		return;
	perfmon_for_each_feed(feed, feeds)
		if (perfmon_event_has_counter(feed->event, &feed->pooled->times))
			stalled &= ~BIT_ULL(feed->num);
	if (unlikely(stalled)) {
		/*
		 * A mere look must cause no sample. That may leave work for the thread, which
		 * has us look again, so that it never gets back to user level.
		 */
		if (!clock_is_due(inst))
			perfmon_account(inst);
		perfmon_account_stall(inst, stalled, inst->stats.active_ns - state->observed_ns);
	}
	state->observed_ns = inst->stats.active_ns;
}

/*
 * The instance has started or has come to a CPU, and its time has just been
 * accounted. See that it is patrolled there. Lost events are tried again once for
 * each patrol, and on each other CPU.
 */
void perfmon_perf_watch(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_feed *feed;
	u64 lost = 0;

	state->observed_ns = inst->stats.active_ns;
	if (inst->cpu < 0 || in_nmi())
		return;
	perfmon_for_each_feed(feed, feeds) {
		if (perfmon_event_lost_counter(feed->event))
			lost |= BIT_ULL(feed->num);
		if (!perfmon_event_has_exited(feed->event))
			feed->pooled->times = perfmon_event_times(feed->event);
	}
	inst->live->stalled |= lost;

	if (timer_pending(&state->patrol) && state->patrol_cpu == inst->cpu)
		return;
	state->patrol_cpu = inst->cpu;
	mod_timer(&state->patrol, jiffies + msecs_to_jiffies(PATROL_MS));
	if (lost)
		perfmon_defer_revival(inst);
}

static int look_and_watch(struct perfmon_instance *inst, void *unused)
{
	if (inst->observed) {
		perfmon_account(inst);
		perfmon_perf_observe(inst);
		perfmon_perf_watch(inst);
	}
	return 0;
}

/* The floating engine tries its events again whenever it resumes. */
static int look_and_retry(struct perfmon_instance *inst, void *unused)
{
	look_and_watch(inst, NULL);
	if (perfmon_perf_state(inst)->unplaced && perfmon_engine_runs(inst))
		perfmon_serve(inst);
	return 0;
}

/* If the thread is not here, the patrol ends. Its next arrival on a CPU starts another. */
static void patrol(struct timer_list *timer)
{
	struct perfmon_perf_state *state = container_of(timer, struct perfmon_perf_state, patrol);
	struct perfmon_instance *inst = perfmon_engine_state_owner(state);
	unsigned long flags;

	local_irq_save(flags);
	if (perfmon_gate_try(inst, smp_processor_id()))
		perfmon_call_entered(inst, look_and_retry, NULL);
	local_irq_restore(flags);
}

void perfmon_perf_patrol_init(struct perfmon_instance *inst)
{
	timer_setup(&perfmon_perf_state(inst)->patrol, patrol, TIMER_PINNED | TIMER_DEFERRABLE);
}

/* Enabling a lost event makes perf_event look for a counter again. Its count carries on. */
void perfmon_perf_revive(struct perfmon_instance *inst)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_feed *feed;

	lockdep_assert_held(inst->mutex);

	/* The first call books the gap, while it still shows. */
	perfmon_call_gated(inst, look_and_watch, NULL);
	perfmon_for_each_feed(feed, feeds)
		if (perfmon_event_lost_counter(feed->event))
			perf_event_enable(feed->event);
	perfmon_call_gated(inst, look_and_watch, NULL);
}
