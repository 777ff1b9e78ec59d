/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf engine serves each counter with a pinned in-kernel perf event, or with
 * one for each kind of core. For trees and cgroups it has a variant; see perf_float.c.
 */
#ifndef PERFMON_ENGINE_PERF_H
#define PERFMON_ENGINE_PERF_H

#include "base/model.h"
#include "instance/engine.h"

/**
 * struct perfmon_event - what a model's event() hook fills in, from all zeros
 * @config: as in &struct perf_event_attr; for a breakpoint, its address
 * @config1: likewise; for a breakpoint, its length
 * @core_pmu: the type of the one core PMU that is to count it, or 0 for all
 * @type: PERF_TYPE_*
 * @bp_type: HW_BREAKPOINT_*
 * @precise: precise_ip
 * @user: count at user level
 * @kernel: count at kernel level
 * @exclude_host: count only in guests
 * @exclude_guest: count only in the host
 * @cycles: it counts cycles, so the clock may stand in if there is no PMU
 *
 * The hook is called for each counter that the model's counters() names,
 * whenever a PMC has been written and at load. Events are compared by memcmp().
 */
struct perfmon_event {
	u64 config;
	u64 config1;
	u64 core_pmu;
	u8 type;
	u8 bp_type;
	u8 precise;
	bool user;
	bool kernel;
	bool exclude_host;
	bool exclude_guest;
	bool cycles;
};

extern const struct perfmon_engine perfmon_perf_engine;

/* The most perf events that one user may have, on kernels that cannot charge for them */
extern unsigned int perfmon_max_user_events;

int perfmon_perf_init(void);
void perfmon_perf_exit(void);

#endif
