/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The perf engine serves each counter with a pinned in-kernel perf event, or with
 * one for each kind of core. For contexts that share it has a variant; see perf_float.c.
 */
#ifndef PERFMON_ENGINE_PERF_H
#define PERFMON_ENGINE_PERF_H

#include <linux/percpu.h>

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

/* 0 if some CPU of this machine can count the event, or else perf_event's error */
int perfmon_event_error(const struct perfmon_event *spec);

#ifdef CONFIG_PERF_EVENTS
/* Events that nobody counts with at the moment, but that are still in this CPU's PMU */
DECLARE_PER_CPU(struct hlist_head, perfmon_idle_floaters);

void perfmon_make_way_for(struct task_struct *next);

/* The end of the hook at a context switch */
static inline void perfmon_perf_before_switch(struct task_struct *next)
{
	if (this_cpu_read(perfmon_idle_floaters.first))
		perfmon_make_way_for(next);
}

/* Free the events that are kept for their next user. They hold the PMU's reservation. */
void perfmon_perf_drop_unused(void);
#else
static inline void perfmon_perf_before_switch(struct task_struct *next) { }
static inline void perfmon_perf_drop_unused(void) { }
#endif

int perfmon_perf_init(void);
void perfmon_perf_exit(void);

#endif
