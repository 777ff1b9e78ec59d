/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The gate is the lock on an instance's counting state, held with interrupts
 * off. It is no spinlock, for two reasons.
 *
 * An overflow can be an NMI, which must not wait for the code that it
 * interrupted. It leaves PENDING set, and the holder serves it on the way out.
 *
 * A PMU can only be touched from its own CPU. While an instance is resident on a
 * CPU (its thread runs there, or it watches that CPU), the gate names that CPU
 * and opens to no other. So whoever holds the gate can reach the counters.
 */
#ifndef PERFMON_INSTANCE_GATE_H
#define PERFMON_INSTANCE_GATE_H

#include <linux/lockdep.h>
#include <linux/smp.h>

#include "instance.h"

#define PERFMON_GATE_HELD	0x1
#define PERFMON_GATE_PENDING	0x2
#define PERFMON_GATE_OPEN(cpu)	(((cpu) + 1) << 2)	/* -1: to every CPU */

#define perfmon_assert_gate(inst) lockdep_assert_held(inst)

static inline void perfmon_gate_init(struct perfmon_instance *inst)
{
	static struct lock_class_key key __maybe_unused;

	inst->cpu = -1;
	atomic_set(&inst->gate, PERFMON_GATE_OPEN(-1));
	lockdep_init_map_wait(&inst->dep_map, "perfmon gate", &key, 0, LD_WAIT_SPIN);
}

/* Enter, if the gate is free and the instance is resident on @cpu, or for -1 nowhere. */
static __always_inline bool perfmon_gate_try(struct perfmon_instance *inst, int cpu)
{
	int open = PERFMON_GATE_OPEN(cpu);

	lockdep_assert_irqs_disabled();
	if (!atomic_try_cmpxchg_acquire(&inst->gate, &open, open | PERFMON_GATE_HELD))
		return false;
	spin_acquire(&inst->dep_map, 0, 1, _THIS_IP_);
	return true;
}

/* For an instance that is known to be resident on @cpu, which is this one or -1 */
static __always_inline void perfmon_gate_enter(struct perfmon_instance *inst, int cpu)
{
	while (!perfmon_gate_try(inst, cpu))
		cpu_relax();
}

/* An interrupt never waits: it enters, or sets PENDING for the holder. */
static __always_inline bool perfmon_gate_enter_or_post(struct perfmon_instance *inst)
{
	int here = PERFMON_GATE_OPEN(smp_processor_id());
	int old = here, new = here | PERFMON_GATE_HELD;

	while (unlikely(!atomic_try_cmpxchg_acquire(&inst->gate, &old, new))) {
		int open = old & ~(PERFMON_GATE_HELD | PERFMON_GATE_PENDING);

		/* The interrupt is late: the thread has moved, and took its counts along. */
		if (open != here && open != PERFMON_GATE_OPEN(-1))
			return false;
		new = old | (old & PERFMON_GATE_HELD ? PERFMON_GATE_PENDING : PERFMON_GATE_HELD);
	}
	if (unlikely(new & PERFMON_GATE_PENDING))
		return false;
	spin_acquire(&inst->dep_map, 0, 1, _THIS_IP_);
	return true;
}

/* Whether an interrupt has set PENDING. Clears it. */
static inline bool perfmon_gate_take_pending(struct perfmon_instance *inst)
{
	return atomic_fetch_andnot(PERFMON_GATE_PENDING, &inst->gate) & PERFMON_GATE_PENDING;
}

/*
 * Fails, with the gate still held, if PENDING is set; see perfmon_serve_and_leave().
 * The holder may have changed inst->cpu, and the gate follows that here.
 */
static __always_inline bool perfmon_gate_try_leave(struct perfmon_instance *inst)
{
	int held = atomic_read(&inst->gate) & ~PERFMON_GATE_PENDING;

	if (!atomic_try_cmpxchg_release(&inst->gate, &held, PERFMON_GATE_OPEN(inst->cpu)))
		return false;
	spin_release(&inst->dep_map, _THIS_IP_);
	return true;
}

#endif
