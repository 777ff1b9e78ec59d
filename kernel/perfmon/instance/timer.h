/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_TIMER_H
#define PERFMON_INSTANCE_TIMER_H

#include "instance.h"

void perfmon_timer_init(struct perfmon_instance *inst);

/* Under the gate, just after time has been accounted */
void perfmon_timer_update(struct perfmon_instance *inst);

#endif
