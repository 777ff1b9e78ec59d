/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_CLOCK_H
#define PERFMON_KCOMPAT_CLOCK_H

#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

/*
 * The cheapest nanoseconds that an NMI may read. On ia64 local_clock() moves only
 * at a tick, and that directory's Kbuild says so.
 */
static __always_inline u64 perfmon_now(void)
{
#ifdef PERFMON_LOCAL_CLOCK_IS_COARSE
	return ktime_get_mono_fast_ns();
#else
	return local_clock();
#endif
}

#endif
