/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hold is a reason not to count. An instance counts, and its time runs, while
 * it has none. All of this is for the holder of the gate.
 */
#ifndef PERFMON_INSTANCE_HOLD_H
#define PERFMON_INSTANCE_HOLD_H

#include "call.h"
#include "live.h"
#include "timer.h"

void perfmon_account(struct perfmon_instance *inst);
void perfmon_account_stall(struct perfmon_instance *inst, u64 pmds, u64 ns);
void perfmon_change_holds(struct perfmon_instance *inst, u32 holds);

static inline void perfmon_hold(struct perfmon_instance *inst, u32 hold)
{
	perfmon_change_holds(inst, inst->holds | hold);
}

static inline void perfmon_unhold(struct perfmon_instance *inst, u32 hold)
{
	perfmon_change_holds(inst, inst->holds & ~hold);
}

static inline void perfmon_start_or_stop(struct perfmon_instance *inst, bool start)
{
	inst->start_on_exec = false;
	if (unlikely(inst->engine->set_started))
		inst->engine->set_started(inst, start);
	if (start)
		perfmon_unhold(inst, PERFMON_HOLD_STOPPED);
	else
		perfmon_hold(inst, PERFMON_HOLD_STOPPED);
}

/* For events that the core sees by itself */
static __always_inline void perfmon_count_by_core(struct perfmon_instance *inst, u64 pmds,
						  u64 events)
{
	unsigned int num;

	if (!inst->holds)
		perfmon_for_each_reg(num, pmds)
			perfmon_pmd_add(inst, &inst->live->pmds[num], num, events);
}

/* From now on, count the page faults of @task. */
static inline void perfmon_follow_faults(struct perfmon_instance *inst, struct task_struct *task)
{
	inst->faulter = task;
	inst->faults_seen = perfmon_task_faults(task);
}

/* Whether a deadline or a counter depends on the clock */
static inline bool perfmon_minds_time(const struct perfmon_instance *inst)
{
	return inst->timed || inst->live->binding.clocked;
}

/* Between these two, the active set's values are current and may be changed. */
static inline void perfmon_pause(struct perfmon_instance *inst)
{
	if (perfmon_engine_runs(inst))
		inst->engine->pause(inst);
	if (perfmon_minds_time(inst))
		perfmon_account(inst);
}

static inline void perfmon_resume(struct perfmon_instance *inst)
{
	if (perfmon_minds_time(inst))
		perfmon_timer_update(inst);
	if (perfmon_engine_runs(inst))
		inst->engine->resume(inst);
}

/* Bring the active set's values up to date, for a reader. */
static __always_inline void perfmon_refresh(struct perfmon_instance *inst)
{
	if (perfmon_engine_runs(inst))
		inst->engine->sync(inst);
	if (inst->live->binding.clocked || inst->holds == PERFMON_HOLD_DISPLACED)
		perfmon_account(inst);
	if (unlikely(inst->wrapped))
		perfmon_serve(inst);
}

#endif
