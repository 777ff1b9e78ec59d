/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_SWITCH_H
#define PERFMON_INSTANCE_SWITCH_H

#include "call.h"
#include "live.h"

/* Under the mutex */
void perfmon_change_binding(struct perfmon_instance *inst, const struct perfmon_binding *to,
			    perfmon_gated_fn commit, void *arg);
void perfmon_switch_to(struct perfmon_instance *inst, struct perfmon_live_set *live);
void perfmon_switch_if_due(struct perfmon_instance *inst);

/* Under the gate */
void perfmon_begin_turn(struct perfmon_instance *inst, struct perfmon_live_set *live);
void perfmon_renew_turn(struct perfmon_instance *inst);
void perfmon_count_towards_switch(struct perfmon_instance *inst, unsigned int num);
void perfmon_switch_sets(struct perfmon_instance *inst);

/* Whether the active set is to be switched at its deadline */
static inline bool perfmon_turn_is_ending(const struct perfmon_instance *inst)
{
	return ((inst->live->set->flags & PERFMON_SET_SWITCH_TIME) || inst->turn_over) &&
	       !inst->switch_due;
}

/* Nanoseconds of counting until that deadline */
static inline u64 perfmon_turn_left(const struct perfmon_live_set *live)
{
	return live->deadline_ns - min(live->deadline_ns, live->active_ns);
}

#endif
