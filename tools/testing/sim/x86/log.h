/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_SIM_X86_LOG_H
#define PERFMON_SIM_X86_LOG_H

struct perf_event_attr;

void sim_log_event(const struct perf_event_attr *attr);

#endif
