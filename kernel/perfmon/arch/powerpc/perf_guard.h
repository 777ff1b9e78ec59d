/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_POWERPC_PERF_GUARD_H
#define PERFMON_POWERPC_PERF_GUARD_H

int perfmon_perf_guard_init(void);
void perfmon_perf_guard_exit(void);

#endif
