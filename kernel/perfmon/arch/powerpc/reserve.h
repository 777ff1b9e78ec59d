/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_POWERPC_RESERVE_H
#define PERFMON_POWERPC_RESERVE_H

#include <asm/pmc.h>

int perfmon_pmu_init(void);
void perfmon_pmu_exit(void);

/* The first user takes the machine's PMU, and the last gives it back. Both may sleep. */
int perfmon_pmu_get(perf_irq_t interrupt);
void perfmon_pmu_put(void);

#endif
