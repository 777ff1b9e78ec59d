// SPDX-License-Identifier: GPL-2.0
/*
 * Reaching an instance from any CPU.
 */
#include "call.h"

struct gated_call {
	struct perfmon_instance *inst;
	perfmon_gated_fn fn;
	void *arg;
	int ret;
	bool done;
};

static void try_call(void *info)
{
	struct gated_call *call = info;
	struct perfmon_instance *inst = call->inst;

	if (!perfmon_gate_try(inst, -1) && !perfmon_gate_try(inst, smp_processor_id()))
		return;
	call->ret = perfmon_call_entered(inst, call->fn, call->arg);
	call->done = true;
}

/*
 * Call @fn under the gate, on the instance's CPU if it has one. Callers hold the
 * mutex, so that a crowd of them cannot keep the scheduler waiting at the gate.
 * The exception is the first mmap() of the self page, which happens once.
 */
int perfmon_call_gated(struct perfmon_instance *inst, perfmon_gated_fn fn, void *arg)
{
	struct gated_call call = { .inst = inst, .fn = fn, .arg = arg };

	for (;;) {
		int cpu;

		local_irq_disable();
		try_call(&call);
		local_irq_enable();

		cpu = READ_ONCE(inst->cpu);
		if (!call.done && cpu >= 0)
			smp_call_function_single(cpu, try_call, &call, true);
		if (call.done)
			return call.ret;
		cond_resched();
	}
}
