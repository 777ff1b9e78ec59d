// SPDX-License-Identifier: GPL-2.0
/*
 * Taking the PMU from perf_event, and giving it back. While we hold it, perf's
 * driver must be kept from trying to take it; kcompat/event_init.c says why.
 */
#include <linux/jiffies.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "kcompat/event_init.h"
#include "reserve.h"

#define FAILURES_A_SECOND	10

/*
 * Wrapping waits for a grace period. So that a program which loads again and again
 * waits only once, the wrapper stays this long after the PMU is given back. It lets
 * everything through meanwhile.
 */
#define LINGER			HZ

static DEFINE_MUTEX(reserve_lock);
static unsigned int users;

static void unwrap_if_idle(struct work_struct *unused)
{
	mutex_lock(&reserve_lock);
	if (!users)
		perfmon_event_init_unwrap();
	mutex_unlock(&reserve_lock);
}

static DECLARE_DELAYED_WORK(unwrapping, unwrap_if_idle);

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

	perfmon_event_init_wrap();
	ret = reserve_pmc_hardware(interrupt);
	perfmon_event_init_refuse(!ret);
	if (ret) {
		failures++;
		mod_delayed_work(system_long_wq, &unwrapping, LINGER);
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
		mod_delayed_work(system_long_wq, &unwrapping, LINGER);
	}
	mutex_unlock(&reserve_lock);
}

int perfmon_pmu_init(void)
{
	return perfmon_event_init_find();
}

void perfmon_pmu_exit(void)
{
	cancel_delayed_work_sync(&unwrapping);
	perfmon_event_init_exit();
}
