/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_STARVATION_H
#define PERFMON_INSTANCE_STARVATION_H

#include <linux/types.h>

void perfmon_starvation_init(void);
void perfmon_starvation_exit(void);
bool perfmon_cpu_is_starved(u64 now);

#endif
