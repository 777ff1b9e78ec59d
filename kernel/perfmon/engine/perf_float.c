// SPDX-License-Identifier: GPL-2.0
/*
 * The perf engine for trees, cgroups, and threads that share. perf_event's own context
 * switch is dear, and an event for each thread would make every fork so. Events that are
 * bound to each CPU would take counters from programs that are not watched, and getting them
 * back sleeps. So these events float: they belong to no running thread, and we place them in
 * the PMU while a watched thread runs.
 *
 * They stay there from one member to the next, while the instance is stopped, and a little
 * longer if they only count; see perf_idle.c. Starting and stopping are snapshots, as in perf.c.
 */
#include "instance/defer.h"
#include "instance/hold.h"
#include "kcompat/perf_place.h"
#include "perf_private.h"

static struct perfmon_floater *floater_of(const struct perfmon_feed *feed)
{
	struct perfmon_pooled *pooled = feed->pooled;

	return pooled->common ? &pooled->common->on_cpu[smp_processor_id()] : &pooled->own;
}

static bool is_breakpoint(const struct perfmon_feed *feed)
{
	return feed->pooled->spec.type == PERF_TYPE_BREAKPOINT;
}

static void choose_events(struct perfmon_feeds *feeds)
{
	struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds)
		feed->event = floater_of(feed)->event;
}

static void end_changes(struct perfmon_feeds *feeds)
{
	struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds)
		if (feed->changing)
			perfmon_event_end_changes(feed->event);
	/* Only now may another context's NMI read a common event. */
	perfmon_for_each_feed(feed, feeds) {
		if (feed->changing && feed->placed)
			perfmon_event_mark_placed(feed->event);
		feed->changing = false;
	}
}

/* Returns false if the event found no counter. */
static bool place_one(struct perfmon_instance *inst, struct perfmon_feed *feed)
{
	struct perfmon_floater *floater = floater_of(feed);

	if (is_breakpoint(feed)) {
		/* A thread's breakpoints are its own, and follow it. */
		if (inst->whole && !floater->placements)
			perfmon_breakpoint_move(feed->event, feed->pooled->spec.config);
	} else if (!floater->placements && !perfmon_idle_claim(floater)) {
		feed->changing = true;
		perfmon_event_begin_changes(feed->event);
		if (!perfmon_event_place(feed->event) &&
		    !(perfmon_idle_evict() && perfmon_event_place(feed->event)))
			return false;
	}
	floater->placements++;
	feed->placed = true;
	return true;
}

/* Returns the first feed that found no counter, or NULL. */
static struct perfmon_feed *place(struct perfmon_instance *inst, struct perfmon_feeds *feeds)
{
	struct perfmon_feed *feed, *refused = NULL;

	perfmon_for_each_feed(feed, feeds)
		if (!feed->placed && perfmon_event_suits_this_cpu(feed->event) && !place_one(inst, feed))
			refused = refused ?: feed;
	end_changes(feeds);
	return refused;
}

static void unplace(struct perfmon_instance *inst, struct perfmon_feeds *feeds)
{
	struct perfmon_feed *feed;

	perfmon_for_each_feed(feed, feeds) {
		if (!feed->placed)
			continue;
		feed->placed = false;
		if (--floater_of(feed)->placements)
			continue;
		if (feed->pooled->common) {
			perfmon_idle_add(floater_of(feed));
		} else if (!is_breakpoint(feed)) {
			feed->changing = true;
			perfmon_event_begin_changes(feed->event);
			perfmon_event_unplace(feed->event);
		} else if (inst->whole) {
			perfmon_breakpoint_move(feed->event, PERFMON_BREAKPOINT_PARKED);
		}
	}
	end_changes(feeds);
}

static void float_depart(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);

	if (state->placed)
		unplace(inst, state->placed);
	state->placed = NULL;
}

/* A driver cannot take changes from an NMI, or from inside its own call. */
static bool may_place(const struct perfmon_instance *inst)
{
	return !in_nmi() && !perfmon_in_perf_callback(inst);
}

static void place_active_set(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);

	state->unplaced = true;
	if (!may_place(inst))
		return;
	if (state->placed != feeds)
		float_depart(inst);
	state->placed = feeds;
	state->unplaced = place(inst, feeds);
}

/*
 * In a context switch, the thread that is leaving still has its own perf events in
 * the PMU. If they are in the way, we try again as soon as interrupts are on.
 */
static void float_start(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);
	struct perfmon_feeds *feeds = perfmon_active_feeds(inst);

	choose_events(feeds);
	perfmon_perf_start(inst);
	if (state->placed != feeds || state->unplaced)
		place_active_set(inst);
	state->in_switch = state->unplaced;
	if (state->unplaced)
		perfmon_defer(inst, PERFMON_DEFER_SERVE);
}

static void float_resume(struct perfmon_instance *inst)
{
	struct perfmon_perf_state *state = perfmon_perf_state(inst);

	perfmon_perf_resume(inst);
	if (likely(!state->unplaced) || !may_place(inst))
		return;
	/* Book the gap while it still shows. */
	if (!state->in_switch)
		perfmon_perf_observe(inst);
	state->in_switch = false;
	place_active_set(inst);
}

struct trial {
	struct perfmon_feeds *feeds;
	struct perfmon_feed *refused;
};

static int try_placing(struct perfmon_instance *inst, void *arg)
{
	struct trial *trial = arg;

	choose_events(trial->feeds);
	trial->refused = place(inst, trial->feeds);
	unplace(inst, trial->feeds);
	return 0;
}

static int take_out(struct perfmon_instance *inst, void *feeds)
{
	if (perfmon_perf_state(inst)->placed == feeds)
		float_depart(inst);
	return 0;
}

static void float_unbind(struct perfmon_instance *inst, struct perfmon_binding *binding)
{
	if (binding->private)
		perfmon_call_gated(inst, take_out, binding->private);
	perfmon_perf_unbind(inst, binding);
}

/* As on the plain engine, a thread that loads itself learns at once if its events do not fit. */
static int float_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
		      struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	int ret = perfmon_perf_bind(inst, config, binding, active, err);
	struct trial trial = { .feeds = binding->private };

	if (ret || !active || inst->whole || inst->task != current)
		return ret;
	perfmon_call_gated(inst, try_placing, &trial);
	if (!trial.refused)
		return 0;
	ret = perfmon_fail(err, PERFMON_E_NO_COUNTER);
	err->reg = trial.refused->num;
	perfmon_perf_unbind(inst, binding);
	return ret;
}

const struct perfmon_engine perfmon_floating_engine = {
	.name = "perf",
	.id = PERFMON_ENGINE_PERF,
	.reserve = perfmon_perf_reserve,
	.release = perfmon_perf_release,
	.bind = float_bind,
	.unbind = float_unbind,
	.start = float_start,
	.stop = perfmon_perf_stop,
	.sync = perfmon_perf_sync,
	.pause = perfmon_perf_sync,
	.resume = float_resume,
	.observe = perfmon_perf_observe,
	.depart = float_depart,
	.trapped = perfmon_perf_trapped,
};
