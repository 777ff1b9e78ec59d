// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps perf_event sound while the PMU is ours. Nothing but this module makes
 * POWER's perf driver find it reserved, and the driver takes that badly.
 *
 * It logs each attempt, with no rate limit. So we refuse in its place.
 *
 * An attempt can still race with our reservation. The driver then leaves the
 * refused event its destructor, which the core of Linux 6.12 calls. That takes
 * the driver's count of events below zero until the next boot: later events
 * skip the reservation, program the PMU under us and get no interrupts.
 */
#include <linux/jiffies.h>
#include <linux/perf_event.h>
#include <linux/rcupdate.h>
#include <linux/rwsem.h>

#include "perf_guard.h"

#define FAILURES_A_SECOND	10

static struct pmu *core_pmu;
static int (*core_event_init)(struct perf_event *event);
static DECLARE_RWSEM(callers);
static bool shut_out;

/* The kernel logs our failures too, so after a burst we stop asking until the second is over. */
int perfmon_perf_shut_out(perf_irq_t interrupt)
{
	static unsigned long second_began;
	static unsigned int failures;
	int ret;

	if (jiffies - second_began >= HZ) {
		second_began = jiffies;
		failures = 0;
	}
	if (failures == FAILURES_A_SECOND)
		return -EBUSY;

	ret = reserve_pmc_hardware(interrupt);
	failures += !!ret;
	WRITE_ONCE(shut_out, !ret);
	return ret;
}

void perfmon_perf_let_in(void)
{
	release_pmc_hardware();
	WRITE_ONCE(shut_out, false);
}

static bool needs_pmu(const struct perf_event *event)
{
	u32 type = event->attr.type;

	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

static int guarded_event_init(struct perf_event *event)
{
	int ret;

	down_read(&callers);
	ret = READ_ONCE(shut_out) && needs_pmu(event) ? -EBUSY : core_event_init(event);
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
