// SPDX-License-Identifier: GPL-2.0
/*
 * Taking events out of the PMU and putting them back is most of what a context switch costs.
 * So a common event stays when its last user leaves the CPU, and counts on for nobody. It goes
 * when we need its counter, when a thread comes that has perf events, and else after a tick or two.
 */
#include "kcompat/perf_place.h"
#include "perf_private.h"

DEFINE_PER_CPU(struct hlist_head, perfmon_idle_floaters);
static DEFINE_PER_CPU(struct timer_list, timers);

void perfmon_idle_add(struct perfmon_floater *floater)
{
	struct timer_list *timer = this_cpu_ptr(&timers);

	hlist_add_head(&floater->idle, this_cpu_ptr(&perfmon_idle_floaters));
	if (!timer_pending(timer))
		mod_timer(timer, jiffies + 1);
}

/* Returns whether @floater was idle, and so is in the PMU already. */
bool perfmon_idle_claim(struct perfmon_floater *floater)
{
	if (hlist_unhashed(&floater->idle))
		return false;
	hlist_del_init(&floater->idle);
	return true;
}

/* Returns whether that has freed any counter. */
bool perfmon_idle_evict(void)
{
	struct hlist_head *idle = this_cpu_ptr(&perfmon_idle_floaters);
	struct perfmon_floater *floater;
	struct hlist_node *next;
	struct perf_event *any;

	if (hlist_empty(idle))
		return false;
	any = hlist_entry(idle->first, struct perfmon_floater, idle)->event;
	perfmon_event_begin_changes(any);
	hlist_for_each_entry_safe(floater, next, idle, idle) {
		perfmon_event_unplace(floater->event);
		hlist_del_init(&floater->idle);
	}
	perfmon_event_end_changes(any);
	return true;
}

/* The timer of a CPU that is going offline may fire on another. */
void perfmon_make_way_for(struct task_struct *next)
{
	if (perfmon_task_has_events(next) || !cpu_active(smp_processor_id()))
		perfmon_idle_evict();
}

static void evict(void *unused)
{
	perfmon_idle_evict();
}

static bool has_idle(int cpu, void *unused)
{
	return !hlist_empty(per_cpu_ptr(&perfmon_idle_floaters, cpu));
}

/* A CPU that is passed over may just be finishing, so events and floaters are freed by RCU. */
void perfmon_idle_evict_everywhere(void)
{
	on_each_cpu_cond(has_idle, evict, NULL, true);
}

static void expire(struct timer_list *timer)
{
	unsigned long flags;

	local_irq_save(flags);
	perfmon_idle_evict();
	local_irq_restore(flags);
}

void perfmon_idle_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		timer_setup(per_cpu_ptr(&timers, cpu), expire, TIMER_PINNED);
}

void perfmon_idle_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		timer_delete_sync(per_cpu_ptr(&timers, cpu));
}
