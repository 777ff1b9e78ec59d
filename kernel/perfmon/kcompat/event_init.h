/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_EVENT_INIT_H
#define PERFMON_KCOMPAT_EVENT_INIT_H

#include <linux/types.h>

int perfmon_event_init_find(void);
void perfmon_event_init_exit(void);

/* The caller makes these one at a time. */
void perfmon_event_init_wrap(void);
void perfmon_event_init_refuse(bool refuse);
void perfmon_event_init_unwrap(void);

#endif
