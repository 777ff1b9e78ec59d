// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps perf_event sound when it finds the PMU reserved.
 *
 * POWER's perf driver gives an event its destructor even when it refuses the
 * event with EBUSY, and the core of Linux 6.12 then calls it. That takes the
 * driver's count of events below zero until the next boot: later events skip
 * the reservation, program the PMU under us and get no interrupts. Nothing but
 * this module provokes that refusal, so it takes the destructor away again.
 */
#include <linux/perf_event.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>

#include "perf_guard.h"

static struct pmu *core_pmu;
static int (*core_event_init)(struct perf_event *event);
static DECLARE_RWSEM(callers);

static int guarded_event_init(struct perf_event *event)
{
	int ret;

	down_read(&callers);
	ret = core_event_init(event);
	if (ret == -EBUSY)
		event->destroy = NULL;
	up_read(&callers);
	return ret;
}

int perfmon_perf_guard_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *event;

	/* An event is the only way to the driver. If there is none, nothing needs guarding. */
	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOENT ? 0 : PTR_ERR(event);

	core_pmu = event->pmu;
	core_event_init = core_pmu->event_init;
	/* Whoever finds the new function must find core_event_init too. */
	smp_store_release(&core_pmu->event_init, guarded_event_init);
	perf_event_release_kernel(event);
	return 0;
}

/* The grace periods cover a caller's way to the semaphore, and its way back. */
void perfmon_perf_guard_exit(void)
{
	if (!core_pmu)
		return;
	WRITE_ONCE(core_pmu->event_init, core_event_init);
	synchronize_rcu_tasks();
	down_write(&callers);
	up_write(&callers);
	synchronize_rcu_tasks();
}
