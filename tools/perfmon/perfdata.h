/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_PERFDATA_H
#define PERFMON_PERFDATA_H

#include "session.h"

/* In this order. The file takes its name only when it is complete. */
void perfdata_open(const char *path);
void perfdata_add_sample(const struct perfmon_sample *sample);
void perfdata_add_task(const struct perfmon_ring_task *task, void *unused);
void perfdata_end_round(void);
bool perfdata_close(const struct perfmon_count *counts, uint64_t lost, char *const *argv);

/*
 * perfdata_state.c: what perf will believe as it reads the file. The first two return
 * whether it has to be told, at @sample's time, and assume that it then is.
 */
bool perf_lacks_mapping(const struct perfmon_sample *sample, const struct perfmon_mapping *mapping);
bool perf_lacks_name(const struct perfmon_sample *sample);
void perf_starts_afresh(uint32_t tid, uint64_t time);
void perf_may_forget(uint32_t tid);

#endif
