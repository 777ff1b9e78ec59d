/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_INSTANCE_PERIOD_H
#define PERFMON_INSTANCE_PERIOD_H

#include "instance.h"

/* Under the gate: PMD @num of the active set is due to be reloaded with @value. Returns what with. */
u64 perfmon_next_period(struct perfmon_instance *inst, unsigned int num, u64 value);

#endif
