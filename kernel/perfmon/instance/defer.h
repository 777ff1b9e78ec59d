/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_DEFER_H
#define PERFMON_INSTANCE_DEFER_H

#include "call.h"

enum perfmon_deferred {
	PERFMON_DEFER_WAKE,	/* tell the readers */
	PERFMON_DEFER_SERVE,	/* look again, from an ordinary interrupt */
	PERFMON_DEFER_TRAP,	/* likewise, and let that interrupt stand for the NMI */
	PERFMON_DEFER_TELL_WHOLE,	/* a part's ring wants reading */
	PERFMON_DEFER_WORK,	/* queue inst->work, which belongs to the scope */
};

void perfmon_defer_init(struct perfmon_instance *inst);
void perfmon_defer_flush(struct perfmon_instance *inst);

/* Under the gate, and not once detached: perfmon_defer_flush() relies on that. */
void perfmon_defer(struct perfmon_instance *inst, enum perfmon_deferred what);
void perfmon_defer_to_target(struct perfmon_instance *inst);
void perfmon_defer_revival(struct perfmon_instance *inst);

/* With no lock held. These do what was deferred to the target, and may sleep. */
void perfmon_catch_up(struct perfmon_instance *inst);
void perfmon_before_user_level(struct perfmon_instance *inst);

/* Likewise. Returns false if the thread must go on at once, as it has a signal or is to freeze. */
bool perfmon_wait_for_reader(struct perfmon_instance *inst, const bool *watched);
bool perfmon_wait_is_cut_short(const struct perfmon_instance *inst, struct task_struct *task);
void perfmon_unblock(struct perfmon_instance *inst);

#endif
