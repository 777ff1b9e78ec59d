/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_POWERPC_PERF_GUARD_H
#define PERFMON_POWERPC_PERF_GUARD_H

#include <asm/pmc.h>

/* The direct engine makes these two calls one at a time. */
int perfmon_perf_shut_out(perf_irq_t interrupt);
void perfmon_perf_let_in(void);

int perfmon_perf_guard_init(void);
void perfmon_perf_guard_exit(void);

#endif
