// SPDX-License-Identifier: GPL-2.0
/*
 * How commands get through a context's gate, and how anyone leaves it.
 */
#include "gate.h"
#include "overflow.h"
#include "timer.h"

#define MOST_ROUNDS	2

struct gated_call {
	struct perfmon_context *ctx;
	perfmon_gated_fn fn;
	void *arg;
	int ret;
	bool done;
};

void perfmon_gate_init(struct perfmon_context *ctx)
{
	static struct lock_class_key key __maybe_unused;

	ctx->cpu = -1;
	atomic_set(&ctx->gate, PERFMON_GATE_OPEN(-1));
	lockdep_init_map_wait(&ctx->dep_map, "perfmon gate", &key, 0, LD_WAIT_SPIN);
}

static bool has_overflow(const struct perfmon_context *ctx)
{
	return ctx->wrapped && !(ctx->holds & (PERFMON_HOLD_MASKED | PERFMON_HOLD_UNLOADED));
}

/* Serve what came up meanwhile, then leave. Returns whether to wake the readers. */
bool perfmon_gate_leave_slow(struct perfmon_context *ctx)
{
	const struct perfmon_trap *trap = ctx->trap;
	unsigned int rounds = 0;
	bool wake = false;

	for (;;) {
		if (unlikely((atomic_read(&ctx->gate) & PERFMON_GATE_PENDING) || has_overflow(ctx))) {
			atomic_andnot(PERFMON_GATE_PENDING, &ctx->gate);
			/*
			 * They come faster than they are served. A throttle ends
			 * this loop, as it stops interrupts and set switches.
			 */
			if (++rounds > MOST_ROUNDS)
				perfmon_throttle(ctx);
			perfmon_serve(ctx);
		} else {
			wake |= ctx->wake_after_trap;
			ctx->wake_after_trap = false;
			ctx->trap = NULL;
			if (perfmon_gate_try_leave(ctx))
				return wake;
			ctx->trap = trap;
		}
	}
}

static void try_call(void *info)
{
	struct gated_call *call = info;
	struct perfmon_context *ctx = call->ctx;

	if (!perfmon_gate_try(ctx, -1) && !perfmon_gate_try(ctx, smp_processor_id()))
		return;
	perfmon_observe(ctx);
	call->ret = call->fn(ctx, call->arg);
	call->done = true;
	perfmon_gate_leave(ctx);
}

/*
 * Call @fn under the gate, on the context's CPU if it has one. Callers hold the
 * mutex, so that a crowd of them cannot keep the scheduler waiting at the gate.
 * The exception is the first mmap() of the self page, which happens once.
 */
int perfmon_run(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg)
{
	struct gated_call call = { .ctx = ctx, .fn = fn, .arg = arg };

	for (;;) {
		int cpu;

		local_irq_disable();
		try_call(&call);
		local_irq_enable();

		cpu = READ_ONCE(ctx->cpu);
		if (!call.done && cpu >= 0)
			smp_call_function_single(cpu, try_call, &call, true);
		if (call.done)
			return call.ret;
		cond_resched();
	}
}

int perfmon_run_in_turn(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg,
			struct perfmon_error *err)
{
	int ret;

	if (mutex_lock_killable(&ctx->mutex))
		return perfmon_fail(err, PERFMON_E_INTERRUPTED);
	ret = ctx->model ? perfmon_run(ctx, fn, arg) : perfmon_fail(err, PERFMON_E_NOT_CREATED);
	mutex_unlock(&ctx->mutex);
	return ret;
}
