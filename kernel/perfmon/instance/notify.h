/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_NOTIFY_H
#define PERFMON_INSTANCE_NOTIFY_H

#include "instance.h"

/* Under the gate */
void perfmon_notify(struct perfmon_instance *inst, enum perfmon_msg_type type, u64 pmds);

/* Outside it: after a trap at user level, from the irq_work, and from the thread's work */
void perfmon_notify_now(struct perfmon_instance *inst);
void perfmon_notify_later(struct perfmon_instance *inst);
void perfmon_notify_before_user_level(struct perfmon_instance *inst);
void perfmon_notify_for_whole(struct perfmon_instance *whole);

#endif
