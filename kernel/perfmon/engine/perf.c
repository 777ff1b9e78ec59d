// SPDX-License-Identifier: GPL-2.0
/*
 * The perf engine, under the gate. The active set's events count all the time,
 * and perf_event follows the thread; a start or a stop is a snapshot.
 *
 * The gate keeps perf_event from scheduling the events meanwhile: it is taken
 * in the context switch before they are scheduled in.
 */
#include "instance/defer.h"
#include "instance/hold.h"
#include "perf_private.h"

static __always_inline u64 fresh_count(const struct perfmon_feed *feed)
{
	if (feed->hardware)
		perfmon_event_refresh(feed->event);
	return perfmon_event_count(feed->event);
}

static __always_inline void advance(struct perfmon_instance *inst, struct perfmon_pmd_state *pmd,
				    struct perfmon_feed *feed, u64 count)
{
	perfmon_pmd_add(inst, pmd, feed->num, count - feed->seen);
	feed->seen = count;
}

static u64 as_period(u64 value)
{
	return min(-value - 1, PERFMON_PERF_IDLE_PERIOD - 1) + 1;
}

/* Events from the count as it stands to the counter's overflow */
static s64 events_left(const struct perfmon_feed *feed, const struct perfmon_pmd_state *pmd)
{
	s64 left = as_period(pmd->value) - (perfmon_event_count(feed->event) - feed->seen);

	return max_t(s64, left, 1);
}

static bool is_far(s64 left)
{
	return left > PERFMON_PERF_IDLE_PERIOD / 2;
}

static void restart_event(struct perfmon_instance *inst, struct perfmon_feed *feed)
{
	struct perfmon_pmd_state *pmd = &inst->live->pmds[feed->num];

	perfmon_event_stop(feed->event);
	advance(inst, pmd, feed, perfmon_event_count(feed->event));
	perfmon_event_start(feed->event,
			    inst->throttled_until ? PERFMON_PERF_IDLE_PERIOD : as_period(pmd->value));
}

/*
 * A driver reloads the counter with the next period before it calls us, so with
 * a steady period there is nothing to do. That period is at least 2, as 1 would
 * turn a branch event into Intel's branch trace store.
 *
 * Where perf_event allows one sample a tick, it throttles at every interrupt,
 * before we are asked. The event would then count nothing until the next tick.
 */
static noinline void arm_hardware(struct perfmon_instance *inst, struct perfmon_feed *feed)
{
	const struct perfmon_pmd_rules *rules = &inst->live->set->pmds[feed->num];
	const struct perfmon_pmd_state *pmd = &inst->live->pmds[feed->num];
	u64 period = as_period(rules->interval ? pmd->last_reset : rules->short_reset);
	s64 left = events_left(feed, pmd);
	struct perf_event *event = feed->event;
	s64 armed = perfmon_event_period_left(event);
	bool halted = perfmon_event_is_throttled(event) && perfmon_event_is_in_pmu(event);

	if (feed->pooled->common)
		return;
	perfmon_event_set_next_period(event, inst->throttled_until ? PERFMON_PERF_IDLE_PERIOD :
								     max(period, 2ULL));
	if (!halted && (inst->throttled_until || left == armed || (is_far(left) && is_far(armed))))
		return;

	if (!halted && (!perfmon_event_is_in_pmu(event) || perfmon_event_is_stopped(event)))
		perfmon_event_set_period_left(event, left);
	else if (in_nmi() || perfmon_in_perf_callback(inst))
		perfmon_defer(inst, PERFMON_DEFER_SERVE);
	else
		restart_event(inst, feed);
}

/* Have the event call us when its counter overflows. A shared one serves the nearest. */
static __always_inline void arm(struct perfmon_instance *inst, struct perfmon_feed *feed,
				const struct perfmon_pmd_state *pmd)
{
	s64 left;

	if (feed->hardware) {
		arm_hardware(inst, feed);
		return;
	}
	left = events_left(feed, pmd);
	if (!feed->follower || left < -perfmon_event_period_left(feed->event))
		perfmon_event_set_period_left(feed->event, -left);
}

void perfmon_perf_start(struct perfmon_instance *inst)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_pmd_state *pmds = inst->live->pmds;
	struct perfmon_feed *feed;

	inst->observed = feeds->hardware;
	if (inst->observed)
		perfmon_perf_watch(inst);
	perfmon_for_each_feed(feed, feeds) {
		feed->seen = fresh_count(feed);
		arm(inst, feed, &pmds[feed->num]);
	}
}

void perfmon_perf_sync(struct perfmon_instance *inst)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_pmd_state *pmds = inst->live->pmds;
	struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds)
		advance(inst, &pmds[feed->num], feed, fresh_count(feed));
}

void perfmon_perf_resume(struct perfmon_instance *inst)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_pmd_state *pmds = inst->live->pmds;
	struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds)
		arm(inst, feed, &pmds[feed->num]);
}

/* Each event may still interrupt once, to no effect. */
void perfmon_perf_stop(struct perfmon_instance *inst)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_feed *feed;

	perfmon_perf_sync(inst);
	if (!inst->observed)
		return;

	/*
	 * A command has had us observe already, but a trap has not. One that perf_event
	 * raises in the kernel may have caught it halfway through a context switch.
	 */
	if (inst->trap && (inst->trap->user || !perfmon_in_perf_callback(inst)))
		perfmon_perf_observe(inst);
	inst->observed = false;
	perfmon_for_each_feed(feed, feeds)
		if (!feed->pooled->common)
			perfmon_event_set_next_period(feed->event, PERFMON_PERF_IDLE_PERIOD);
}

/*
 * The events counted on for a moment after the thread left its last CPU. If one
 * wrapped then, its interrupt may never come, so look now. On another kind of core
 * other events take over, and they need to know how much of each period is left.
 */
static void perf_arrive(struct perfmon_instance *inst)
{
	perfmon_perf_sync(inst);
	if (perfmon_nr_core_kinds > 1)
		perfmon_perf_resume(inst);
	perfmon_perf_watch(inst);
}

u64 perfmon_perf_trapped(struct perfmon_instance *inst, const struct perfmon_trap *trap)
{
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);
	struct perfmon_feed *feed;
	u64 counters = 0;

	perfmon_for_each_feed(feed, feeds)
		if (feed->event == trap->source)
			counters |= BIT_ULL(feed->num);
	return counters;
}

void perfmon_perf_overflow(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	u32 type = event->attr.type;
	struct perfmon_trap trap = {
		.regs = regs,
		.ip = instruction_pointer(regs),
		.address = perfmon_event_sample_address(data),
		.source = event,
		.user = user_mode(regs),
		/* These two cannot storm, since the thread has to run to cause each one. */
		.limited = type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_BREAKPOINT,
	};
	unsigned long flags;

	/* perf_event's throttle would stop the count. Ours stands in for it. */
	if (!perfmon_event_is_throttled(event))
		perfmon_event_forget_interrupts(event);
	/* If we interrupted the gate's holder, let it run until it arms the event again. */
	if (trap.limited)
		perfmon_event_set_next_period(event, PERFMON_PERF_IDLE_PERIOD);

	local_irq_save(flags);
	perfmon_serve_trap(perfmon_event_handler_context(event), &trap);
	local_irq_restore(flags);
}

int perfmon_perf_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	INIT_LIST_HEAD(&perfmon_perf_state(inst)->pool);
	perfmon_perf_patrol_init(inst);
	/* perf_event itself takes the events along when the thread leaves a CPU. */
	if (!perfmon_floats(inst))
		inst->engine_holds &= ~PERFMON_HOLD_AWAY;
	return 0;
}

void perfmon_perf_release(struct perfmon_instance *inst)
{
	timer_delete_sync(&perfmon_perf_state(inst)->patrol);
}

const struct perfmon_engine perfmon_perf_engine = {
	.name = "perf",
	.id = PERFMON_ENGINE_PERF,
	.floating = &perfmon_floating_engine,
	.reserve = perfmon_perf_reserve,
	.release = perfmon_perf_release,
	.bind = perfmon_perf_bind,
	.unbind = perfmon_perf_unbind,
	.exchange = perfmon_perf_exchange,
	.revive = perfmon_perf_revive,
	.start = perfmon_perf_start,
	.stop = perfmon_perf_stop,
	.sync = perfmon_perf_sync,
	.pause = perfmon_perf_sync,
	.resume = perfmon_perf_resume,
	.observe = perfmon_perf_observe,
	.arrive = perf_arrive,
	.trapped = perfmon_perf_trapped,
};
