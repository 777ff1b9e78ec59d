/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_OVERFLOW_H
#define PERFMON_INSTANCE_OVERFLOW_H

#include "instance.h"

/* From any context that has interrupts off. @trap is NULL if no event is the cause. */
void perfmon_serve_trap(struct perfmon_instance *inst, struct perfmon_trap *trap);
void perfmon_serve_interrupt(struct perfmon_instance *inst, bool from_timer);

/* Under the gate */
void perfmon_serve(struct perfmon_instance *inst);
void perfmon_serve_until_left(struct perfmon_instance *inst);
void perfmon_mind_ring(struct perfmon_instance *inst);
void perfmon_pay_resets(struct perfmon_instance *inst);
void perfmon_unmask(struct perfmon_instance *inst);

#endif
