/* SPDX-License-Identifier: GPL-2.0 */
/* Comes before each file of the module. As on ia64, local_clock() moves only at a tick. */
#ifndef MONTECITO_COARSE_CLOCK_H
#define MONTECITO_COARSE_CLOCK_H

#include <linux/jiffies.h>
#include <linux/sched/clock.h>

#define local_clock()	(get_jiffies_64() * TICK_NSEC)

#endif
