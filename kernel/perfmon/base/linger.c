// SPDX-License-Identifier: GPL-2.0
/*
 * Moving a timer costs more than the rest of an unload. So one that is pending
 * stays as it is, and sets itself again if it finds that it has come early.
 */
#include <linux/jiffies.h>

#include "linger.h"

void perfmon_linger_expire(struct work_struct *work)
{
	struct perfmon_linger *linger = container_of(work, struct perfmon_linger, work.work);
	long left;

	mutex_lock(linger->lock);
	left = linger->due - jiffies;
	if (left > 0)
		queue_delayed_work(system_long_wq, &linger->work, left);
	else
		linger->take_down();
	mutex_unlock(linger->lock);
}

void perfmon_linger_begin(struct perfmon_linger *linger)
{
	lockdep_assert_held(linger->lock);

	linger->due = jiffies + HZ;
	if (!delayed_work_pending(&linger->work))
		queue_delayed_work(system_long_wq, &linger->work, HZ);
}

void perfmon_linger_end(struct perfmon_linger *linger)
{
	cancel_delayed_work_sync(&linger->work);
	mutex_lock(linger->lock);
	linger->take_down();
	mutex_unlock(linger->lock);
}
