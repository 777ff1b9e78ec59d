// SPDX-License-Identifier: MIT
/* Which counter of which set counts each event */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* A set that has refused so many events is taken for full, which bounds the trials. */
#define MAX_REFUSALS	4

struct set {
	const struct perfmon_event *by_pmd[MAX_PMDS];
	uint64_t taken;
	unsigned int refusals;
};

struct planner {
	struct perfmon *pm;
	struct set *sets;
	bool by_trial;
};

static bool has_event(const struct set *set, const struct perfmon_event *event)
{
	for (int pmd = 0; pmd < MAX_PMDS; pmd++)
		if (set->by_pmd[pmd] == event)
			return true;
	return false;
}

static bool has_other_levels(const struct set *set, const struct perfmon_event *event)
{
	for (int pmd = 0; pmd < MAX_PMDS; pmd++)
		if (set->by_pmd[pmd] && set->by_pmd[pmd]->levels != event->levels)
			return true;
	return false;
}

/*
 * On the generic model an event takes the same PMD in every set, if it can. The
 * module then keeps one perf event for it, which stays in the PMU at a switch.
 */
static uint64_t usual_pmd(const struct perfmon *pm, unsigned int index)
{
	return pm->model == &perfmon_generic_model ? BIT(index % PERFMON_GENERIC_COUNTERS) : 0;
}

/* Give the event one of the PMDs in @choices, if the set has room for it. */
static bool place(struct planner *planner, unsigned int id, unsigned int index, uint64_t choices)
{
	struct perfmon *pm = planner->pm;
	const struct perfmon_event *event = &pm->events[index].public;
	bool needs_trial = planner->by_trial && event_needs_pmu(event);
	struct set *set = &planner->sets[id];
	bool pair = pm->model->takes_pair && pm->model->takes_pair(event);
	unsigned int pmd;

	choices &= ~(set->taken | set->taken >> pair);
	if (!choices || (needs_trial && set->refusals == MAX_REFUSALS) ||
	    (pm->model->has_one_level && has_other_levels(set, event)))
		return false;
	pmd = __builtin_ctzll((choices & usual_pmd(pm, index)) ?: choices);
	set->by_pmd[pmd] = event;
	if (needs_trial && !perfmon_trial_fits(pm, set->by_pmd)) {
		set->by_pmd[pmd] = NULL;
		set->refusals++;
		return false;
	}
	set->taken |= BIT(pmd) | BIT(pmd + pair);
	pm->slots[pm->nr_slots++] = (struct slot){ .set = id, .pmd = pmd, .event = index };
	if (id == pm->nr_sets)
		pm->nr_sets++;
	return true;
}

static void place_in_first_set_with_room(struct planner *planner, unsigned int index)
{
	const struct perfmon_event *event = &planner->pm->events[index].public;
	const struct model *model = planner->pm->model;

	/* An empty set takes any event. */
	for (unsigned int id = 0; ; id++)
		if (place(planner, id, index, model->spare_counters(model, event)) ||
		    place(planner, id, index, model->counters(model, event)))
			return;
}

static unsigned int nr_choices(const struct perfmon *pm, unsigned int index)
{
	return __builtin_popcountll(pm->model->counters(pm->model, &pm->events[index].public));
}

/* All of the group, or none of it */
static bool place_group_in(struct planner *planner, unsigned int id, unsigned int group)
{
	struct perfmon *pm = planner->pm;
	unsigned int nr_slots = pm->nr_slots, nr_sets = pm->nr_sets;
	struct set before = planner->sets[id];

	for (unsigned int choices = 1; choices <= MAX_PMDS; choices++) {
		for (unsigned int i = 0; i < pm->head.nr_events; i++) {
			if (pm->events[i].group != group || nr_choices(pm, i) != choices ||
			    place(planner, id, i, pm->model->counters(pm->model, &pm->events[i].public)))
				continue;
			planner->sets[id] = before;
			pm->nr_slots = nr_slots;
			pm->nr_sets = nr_sets;
			return false;
		}
	}
	return true;
}

/* A group's number is that of its first event, counted from 1. */
static int place_groups(struct planner *planner)
{
	struct perfmon *pm = planner->pm;

	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		for (unsigned int id = 0; pm->events[i].group == i + 1 && !place_group_in(planner, id, i + 1); id++)
			if (id == pm->nr_sets)
				return perfmon_fail(ENOSPC, "the group that begins with '%s' %s",
						    pm->events[i].public.name,
						    "does not fit the counters; without braces its events take turns");
	return 0;
}

/* An event need not miss the turn of a set that has room for it, unless it is of a group. */
static void place_in_other_sets(struct planner *planner, unsigned int index, uint64_t choices)
{
	struct perfmon *pm = planner->pm;

	for (unsigned int id = 0; id < pm->nr_sets && pm->nr_slots < MAX_SLOTS && !pm->events[index].group; id++)
		if (!has_event(&planner->sets[id], &pm->events[index].public))
			place(planner, id, index, choices);
}

/* The PMD in which the module can keep @event by itself, or 0 */
unsigned int perfmon_task_pmd(const struct perfmon_event *event)
{
	static const uint8_t pmds[] = {
		[PERF_COUNT_SW_CPU_CLOCK] = PERFMON_PMD_CLOCK,
		[PERF_COUNT_SW_TASK_CLOCK] = PERFMON_PMD_CLOCK,
		[PERF_COUNT_SW_CONTEXT_SWITCHES] = PERFMON_PMD_SWITCHES,
		[PERF_COUNT_SW_CPU_MIGRATIONS] = PERFMON_PMD_MIGRATIONS,
		[PERF_COUNT_SW_PAGE_FAULTS] = PERFMON_PMD_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MIN] = PERFMON_PMD_MINOR_FAULTS,
		[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = PERFMON_PMD_MAJOR_FAULTS,
	};

	if (event_type(event) != PERFMON_GENERIC_SOFTWARE || event->config >= ARRAY_SIZE(pmds))
		return 0;
	return pmds[event->config];
}

/* A task PMD samples for one event only. Those for faults cannot sample, and know no levels. */
static bool suits_task_pmd(const struct perfmon *pm, unsigned int index)
{
	const struct event *event = &pm->events[index];
	unsigned int pmd = pm->task_pmds ? perfmon_task_pmd(&event->public) : 0;

	for (unsigned int i = 0; i < index && event->public.period; i++)
		if (perfmon_task_pmd(&pm->events[i].public) == pmd)
			return false;
	if (pmd < PERFMON_PMD_FAULTS)
		return pmd;
	return !event->public.period && (!event->asked_levels || event->asked_levels == BOTH_LEVELS);
}

/* They take no counter, so they are in every set. */
static int place_task_pmds(struct perfmon *pm)
{
	pm->nr_sets = pm->nr_sets ?: 1;
	for (unsigned int i = 0; i < pm->head.nr_events; i++) {
		unsigned int pmd = perfmon_task_pmd(&pm->events[i].public);

		if (pmd && pm->nr_slots + pm->nr_sets > MAX_SLOTS)
			return perfmon_fail(ENOSPC, "too many events take turns for the direct engine");
		for (unsigned int id = 0; pmd && id < pm->nr_sets; id++)
			pm->slots[pm->nr_slots++] = (struct slot){ .set = id, .pmd = pmd, .event = i };
	}
	return 0;
}

static int make_room_for_slots(struct perfmon *pm)
{
	free(pm->slots);
	pm->nr_slots = 0;
	pm->nr_sets = 0;
	/* There are at most as many sets as events. */
	pm->slots = calloc(pm->head.nr_events * MAX_PMDS + (pm->task_pmds ? MAX_SLOTS : 0),
			   sizeof(*pm->slots));
	return pm->slots ? 0 : perfmon_fail_errno("cannot make a context");
}

static int plan(struct perfmon *pm, bool by_trial)
{
	struct planner planner = { .pm = pm, .by_trial = by_trial };
	unsigned int nr_events = pm->head.nr_events;
	const struct model *model = pm->model;

	if (make_room_for_slots(pm))
		return -1;
	planner.sets = calloc(nr_events, sizeof(*planner.sets));
	if (!planner.sets)
		return perfmon_fail_errno("cannot make a context");
	if (place_groups(&planner)) {
		free(planner.sets);
		return -1;
	}

	/* Those with the fewest choices go first. */
	for (unsigned int choices = 1; choices <= MAX_PMDS; choices++)
		for (unsigned int i = 0; i < nr_events; i++)
			if (!pm->events[i].group && nr_choices(pm, i) == choices)
				place_in_first_set_with_room(&planner, i);
	for (unsigned int i = 0; i < nr_events; i++)
		place_in_other_sets(&planner, i, model->spare_counters(model, &pm->events[i].public));
	for (unsigned int i = 0; by_trial && i < nr_events; i++)
		place_in_other_sets(&planner, i, usual_pmd(pm, i));
	free(planner.sets);
	return 0;
}

static int refuse(const struct perfmon *pm, const struct perfmon_event *event)
{
	if (pm->model->capture)
		return perfmon_fail(ENOTSUP, "event '%s' has no data address on the direct engine; %s",
				    event->name, "L1-dcache-load-misses and dTLB-load-misses do");
	if (event_needs_pmu(event) && perfmon_is_only_way_to_pmu(pm->model))
		return perfmon_fail(ENOTSUP, "event '%s' is not among those of the model %s", event->name,
				    pm->model->name);
	return perfmon_fail(ENOTSUP, "event '%s' needs the perf engine", event->name);
}

/* By the model's registers alone. That is all there is to know on the direct engine. */
int perfmon_plan(struct perfmon *pm)
{
	const struct model *model = pm->model;

	for (unsigned int i = 0; i < pm->head.nr_events; i++) {
		const struct perfmon_event *event = &pm->events[i].public;

		if ((!model->counters(model, event) && !suits_task_pmd(pm, i)) ||
		    (pm->scope == SCOPE_CPU && model->threads_only && model->threads_only(model, event)))
			return refuse(pm, event);
	}
	return plan(pm, false) ?: pm->task_pmds ? place_task_pmds(pm) : 0;
}

/* For the generic model, whose PMDs say nothing about the PMU's counters */
int perfmon_plan_by_trial(struct perfmon *pm)
{
	const struct perfmon_event *by_pmd[MAX_PMDS] = {};

	/* Most lists fit whole, which one trial shows. */
	if (pm->head.nr_events > PERFMON_GENERIC_COUNTERS)
		return plan(pm, true);
	for (unsigned int i = 0; i < pm->head.nr_events; i++)
		by_pmd[i] = &pm->events[i].public;
	return plan(pm, !perfmon_trial_fits(pm, by_pmd));
}

/* @other has the same events and the same model. */
int perfmon_plan_copy(struct perfmon *pm, const struct perfmon *other)
{
	if (make_room_for_slots(pm))
		return -1;
	memcpy(pm->slots, other->slots, other->nr_slots * sizeof(*pm->slots));
	pm->nr_slots = other->nr_slots;
	pm->nr_sets = other->nr_sets;
	return 0;
}

/* Fills in up to MAX_SET_PMCS elements, which must be zero, and returns their number. */
unsigned int perfmon_plan_pmcs(const struct perfmon *pm, unsigned int set, struct perfmon_pmc *pmcs)
{
	const struct perfmon_event *by_pmd[MAX_PMDS] = {};
	unsigned int count;

	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		if (slot->set == set && slot->pmd < MAX_PMDS)
			by_pmd[slot->pmd] = &pm->events[slot->event].public;
	count = pm->model->program(pm->model, by_pmd, pmcs);
	for (unsigned int i = 0; i < count; i++)
		pmcs[i].set = set;
	return count;
}
