// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the PMU from perf_event, and giving it back. While we hold it, perf's
 * driver must be kept from trying to take it; kcompat/event_init.c says why.
 */
#include <linux/jiffies.h>

#include "base/linger.h"
#include "engine/perf.h"
#include "kcompat/event_init.h"
#include "reserve.h"

#define FAILURES_A_SECOND	10

static DEFINE_MUTEX(reserve_lock);
static unsigned int users;

static void unwrap_if_idle(void)
{
	if (!users)
		perfmon_event_init_unwrap();
}

/* Wrapping waits for a grace period. While it lingers, the wrapper lets everything through. */
static DEFINE_PERFMON_LINGER(unwrapping, &reserve_lock, unwrap_if_idle);

/* The kernel logs each failure, so after a burst we stop asking until the second is over. */
static int reserve(perf_irq_t interrupt)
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

	perfmon_perf_drop_unused();
	perfmon_event_init_wrap();
	ret = reserve_pmc_hardware(interrupt);
	perfmon_event_init_refuse(!ret);
	if (ret) {
		failures++;
		perfmon_linger_begin(&unwrapping);
	}
	return ret;
}

int perfmon_pmu_get(perf_irq_t interrupt)
{
	int ret;

	mutex_lock(&reserve_lock);
	ret = users ? 0 : reserve(interrupt);
	if (!ret)
		users++;
	mutex_unlock(&reserve_lock);
	return ret;
}

void perfmon_pmu_put(void)
{
	mutex_lock(&reserve_lock);
	if (!--users) {
		release_pmc_hardware();
		perfmon_event_init_refuse(false);
		perfmon_linger_begin(&unwrapping);
	}
	mutex_unlock(&reserve_lock);
}

int perfmon_pmu_init(void)
{
	return perfmon_event_init_find();
}

void perfmon_pmu_exit(void)
{
	perfmon_linger_end(&unwrapping);
	perfmon_event_init_exit();
}
