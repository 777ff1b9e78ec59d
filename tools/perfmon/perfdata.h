/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_PERFDATA_H
#define PERFMON_PERFDATA_H

#include "session.h"

/* In this order. The file takes its name only when it is complete. */
void perfdata_open(const char *path);
void perfdata_add_sample(const struct perfmon_sample *sample);
void perfdata_add_exec(pid_t pid);
void perfdata_end_round(uint64_t began);
bool perfdata_close(const struct perfmon_count *counts, uint64_t lost, char *const *argv);

#endif
