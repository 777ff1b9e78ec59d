/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways to run code under an instance's gate.
 */
#ifndef PERFMON_INSTANCE_CALL_H
#define PERFMON_INSTANCE_CALL_H

#include "gate.h"
#include "overflow.h"

typedef int (*perfmon_gated_fn)(struct perfmon_instance *inst, void *arg);

/* Serve the overflows that came up under the gate, and then leave it. */
static __always_inline void perfmon_serve_and_leave(struct perfmon_instance *inst)
{
	if (unlikely(inst->wrapped || !perfmon_gate_try_leave(inst)))
		perfmon_serve_until_left(inst);
}

static __always_inline void perfmon_observe(struct perfmon_instance *inst)
{
	if (inst->observed)
		inst->engine->observe(inst);
}

/* The caller has just entered the gate. It is left again after @fn. */
static __always_inline int perfmon_call_entered(struct perfmon_instance *inst, perfmon_gated_fn fn,
						void *arg)
{
	int ret;

	perfmon_observe(inst);
	ret = fn(inst, arg);
	perfmon_serve_and_leave(inst);
	return ret;
}

int perfmon_call_gated(struct perfmon_instance *inst, perfmon_gated_fn fn, void *arg);

#endif
