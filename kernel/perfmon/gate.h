/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate is the lock on a context's counting state, held with interrupts
 * off. It is no spinlock, for two reasons.
 *
 * An overflow can be an NMI, which must not wait for the code that it
 * interrupted. It leaves PENDING set, and the holder serves it on the way out.
 *
 * A PMU can only be touched from its own CPU. While a context is resident on a
 * CPU (its thread runs there, or it is system-wide), the gate names that CPU
 * and opens to no other. So whoever holds the gate can reach the counters.
 */
#ifndef PERFMON_GATE_H
#define PERFMON_GATE_H

#include <linux/lockdep.h>
#include <linux/smp.h>

#include "context.h"

#define PERFMON_GATE_HELD	0x1
#define PERFMON_GATE_PENDING	0x2
#define PERFMON_GATE_OPEN(cpu)	(((cpu) + 1) << 2)	/* -1: to every CPU */

typedef int (*perfmon_gated_fn)(struct perfmon_context *ctx, void *arg);

void perfmon_gate_init(struct perfmon_context *ctx);
bool perfmon_gate_leave_slow(struct perfmon_context *ctx);
int perfmon_run(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg);
int perfmon_run_in_turn(struct perfmon_context *ctx, perfmon_gated_fn fn, void *arg,
			struct perfmon_error *err);
void perfmon_trap(struct perfmon_context *ctx, const struct perfmon_trap *trap);

#define perfmon_assert_gate(ctx) lockdep_assert_held(ctx)

/* Enter, if the gate is free and the context is resident on @cpu, or for -1 nowhere. */
static __always_inline bool perfmon_gate_try(struct perfmon_context *ctx, int cpu)
{
	int open = PERFMON_GATE_OPEN(cpu);

	lockdep_assert_irqs_disabled();
	if (!atomic_try_cmpxchg_acquire(&ctx->gate, &open, open | PERFMON_GATE_HELD))
		return false;
	spin_acquire(&ctx->dep_map, 0, 1, _THIS_IP_);
	return true;
}

/* For a context known to be resident on @cpu, which is this one or -1 */
static __always_inline void perfmon_gate_enter(struct perfmon_context *ctx, int cpu)
{
	while (!perfmon_gate_try(ctx, cpu))
		cpu_relax();
}

/* An interrupt never waits: it enters, or leaves word for the holder. */
static __always_inline bool perfmon_gate_enter_or_post(struct perfmon_context *ctx)
{
	int here = PERFMON_GATE_OPEN(smp_processor_id());
	int old = atomic_read(&ctx->gate), new;

	do {
		int open = old & ~(PERFMON_GATE_HELD | PERFMON_GATE_PENDING);

		/* A straggler: the thread has moved, and took its counts along. */
		if (open != here && open != PERFMON_GATE_OPEN(-1))
			return false;
		new = old | (old & PERFMON_GATE_HELD ? PERFMON_GATE_PENDING : PERFMON_GATE_HELD);
	} while (!atomic_try_cmpxchg_acquire(&ctx->gate, &old, new));

	if (old & PERFMON_GATE_HELD)
		return false;
	spin_acquire(&ctx->dep_map, 0, 1, _THIS_IP_);
	return true;
}

/* The holder may have changed ctx->cpu; the gate follows it here. */
static __always_inline bool perfmon_gate_try_leave(struct perfmon_context *ctx)
{
	int held = atomic_read(&ctx->gate) & ~PERFMON_GATE_PENDING;

	if (!atomic_try_cmpxchg_release(&ctx->gate, &held, PERFMON_GATE_OPEN(ctx->cpu)))
		return false;
	spin_release(&ctx->dep_map, _THIS_IP_);
	return true;
}

static __always_inline void perfmon_gate_leave(struct perfmon_context *ctx)
{
	if (unlikely(ctx->wrapped || !perfmon_gate_try_leave(ctx)))
		perfmon_gate_leave_slow(ctx);
}

static __always_inline void perfmon_observe(struct perfmon_context *ctx)
{
	if (ctx->observed)
		ctx->engine->observe(ctx);
}

/*
 * For the frequent commands: as perfmon_run(), but takes the mutex itself, and
 * only if the caller is not on the context's CPU. A resident context is loaded,
 * or is being loaded, so its sets cannot go away.
 */
static __always_inline int perfmon_run_hot(struct perfmon_context *ctx, perfmon_gated_fn fn,
					   void *arg, struct perfmon_error *err)
{
	int ret;

	local_irq_disable();
	if (unlikely(!perfmon_gate_try(ctx, smp_processor_id()))) {
		local_irq_enable();
		return perfmon_run_in_turn(ctx, fn, arg, err);
	}
	perfmon_observe(ctx);
	ret = fn(ctx, arg);
	perfmon_gate_leave(ctx);
	local_irq_enable();
	return ret;
}

#endif
