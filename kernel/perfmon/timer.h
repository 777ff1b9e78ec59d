/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_TIMER_H
#define PERFMON_TIMER_H

#include "context.h"

#define PERFMON_THROTTLE_WINDOW_MS	10
#define PERFMON_MIN_INTERRUPT_RATE	(MSEC_PER_SEC / PERFMON_THROTTLE_WINDOW_MS)

extern unsigned int perfmon_max_interrupt_rate;	/* per second, on each CPU */

void perfmon_timer_init(struct perfmon_context *ctx);

/* Under the gate */
void perfmon_timer_update(struct perfmon_context *ctx);
void perfmon_count_interrupt(struct perfmon_context *ctx);
void perfmon_throttle(struct perfmon_context *ctx);

#endif
