// SPDX-License-Identifier: MIT
/* Which counter of which set counts each event */
#include <errno.h>
#include <stdlib.h>

#include "internal.h"

struct set {
	const struct perfmon_event *by_pmd[MAX_PMDS];
	uint64_t taken;
};

static bool has_event(const struct set *set, const struct perfmon_event *event)
{
	for (int pmd = 0; pmd < MAX_PMDS; pmd++)
		if (set->by_pmd[pmd] == event)
			return true;
	return false;
}

/* Give the event one of the counters in @choices, if the set has one left. */
static bool place(struct perfmon *pm, struct set *sets, unsigned int id, unsigned int index,
		  uint64_t choices)
{
	const struct perfmon_event *event = &pm->events[index].public;
	struct set *set = &sets[id];
	unsigned int pmd;

	choices &= ~set->taken;
	if (!choices || (pm->model->fits && !pm->model->fits(event, set->by_pmd)))
		return false;
	pmd = __builtin_ctzll(choices);
	set->taken |= BIT(pmd);
	set->by_pmd[pmd] = event;
	pm->slots[pm->nr_slots++] = (struct slot){ .set = id, .pmd = pmd, .event = index };
	if (id == pm->nr_sets)
		pm->nr_sets++;
	return true;
}

static void place_in_first_set_with_room(struct perfmon *pm, struct set *sets, unsigned int index)
{
	const struct perfmon_event *event = &pm->events[index].public;
	const struct model *model = pm->model;

	/* An empty set takes any event. */
	for (unsigned int id = 0; ; id++)
		if (place(pm, sets, id, index, model->free_counters(model, event)) ||
		    place(pm, sets, id, index, model->counters(model, event)))
			return;
}

/* An event need not take turns where a counter would otherwise lie idle. */
static void fill_idle_counters(struct perfmon *pm, struct set *sets)
{
	for (unsigned int index = 0; index < pm->head.nr_events; index++) {
		const struct perfmon_event *event = &pm->events[index].public;

		for (unsigned int id = 0; id < pm->nr_sets && pm->nr_slots < MAX_SLOTS; id++)
			if (!has_event(&sets[id], event))
				place(pm, sets, id, index, pm->model->free_counters(pm->model, event));
	}
}

int perfmon_plan(struct perfmon *pm)
{
	unsigned int nr_events = pm->head.nr_events;
	const struct model *model = pm->model;
	struct set *sets;

	for (unsigned int i = 0; i < nr_events; i++)
		if (!model->counters(model, &pm->events[i].public))
			return perfmon_fail(ENOTSUP, "event '%s' needs the perf engine",
					    pm->events[i].public.name);

	free(pm->slots);
	pm->nr_slots = 0;
	pm->nr_sets = 0;
	pm->slots = calloc(nr_events * MAX_PMDS, sizeof(*pm->slots));
	sets = calloc(nr_events, sizeof(*sets));
	if (!pm->slots || !sets) {
		free(sets);
		return perfmon_fail_errno("cannot make a context");
	}

	/* Those with the fewest choices go first. */
	for (int choices = 1; choices <= MAX_PMDS; choices++)
		for (unsigned int i = 0; i < nr_events; i++)
			if (__builtin_popcountll(model->counters(model, &pm->events[i].public)) == choices)
				place_in_first_set_with_room(pm, sets, i);
	fill_idle_counters(pm, sets);
	free(sets);
	return 0;
}

/* Fills in up to MAX_SET_PMCS elements, which must be zero, and returns their number. */
unsigned int perfmon_plan_pmcs(const struct perfmon *pm, unsigned int set, struct perfmon_pmc *pmcs)
{
	const struct perfmon_event *by_pmd[MAX_PMDS] = {};
	unsigned int count;

	for (const struct slot *slot = pm->slots; slot < pm->slots + pm->nr_slots; slot++)
		if (slot->set == set)
			by_pmd[slot->pmd] = &pm->events[slot->event].public;
	count = pm->model->program(pm->model, by_pmd, pmcs);
	for (unsigned int i = 0; i < count; i++)
		pmcs[i].set = set;
	return count;
}
