// SPDX-License-Identifier: GPL-2.0
/*
 * A wrapper around the event_init() of perf's core PMU, for POWER. Nothing but
 * this module makes that driver find the PMU reserved, and it takes that badly.
 *
 * It logs each attempt, with no rate limit. So we refuse in its place.
 *
 * It also leaves the refused event its destructor, which the core calls from
 * Linux 6.12 on. That takes the driver's count of events below zero until the
 * next boot: later events skip the reservation, program the PMU under us and get
 * no interrupts. So where the driver does refuse, we take the destructor away.
 */
#include <linux/perf_event.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>

#include "event_init.h"

static struct pmu *core_pmu;
static int (*core_event_init)(struct perf_event *event);
static DECLARE_RWSEM(callers);
static bool refusing, ever_wrapped;

static bool needs_pmu(const struct perf_event *event)
{
	u32 type = event->attr.type;

	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

static int wrapped_event_init(struct perf_event *event)
{
	int ret;

	down_read(&callers);
	ret = READ_ONCE(refusing) && needs_pmu(event) ? -EBUSY : core_event_init(event);
	if (ret == -EBUSY)
		event->destroy = NULL;
	up_read(&callers);
	return ret;
}

/* Waits for callers that are in the driver already, since they would miss the wrapper. */
void perfmon_event_init_wrap(void)
{
	if (!core_pmu || core_pmu->event_init == wrapped_event_init)
		return;
	ever_wrapped = true;
	WRITE_ONCE(core_pmu->event_init, wrapped_event_init);
	synchronize_rcu_tasks();
}

void perfmon_event_init_refuse(bool refuse)
{
	WRITE_ONCE(refusing, refuse);
}

void perfmon_event_init_unwrap(void)
{
	if (core_pmu)
		WRITE_ONCE(core_pmu->event_init, core_event_init);
}

/* An event is the only way to the driver. If there is no driver, nothing needs wrapping. */
int perfmon_event_init_find(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOENT ? 0 : PTR_ERR(event);
	core_pmu = event->pmu;
	core_event_init = core_pmu->event_init;
	perf_event_release_kernel(event);
	return 0;
}

/* The wrapper is off. The grace periods cover a caller's way to the semaphore, and its way back. */
void perfmon_event_init_exit(void)
{
	if (!ever_wrapped)
		return;
	synchronize_rcu_tasks();
	down_write(&callers);
	up_write(&callers);
	synchronize_rcu_tasks();
}
