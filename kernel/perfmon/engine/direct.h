/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct engine owns the PMU. While an instance counts, its active set is in
 * the CPU's registers; any hold, a context switch included, takes it out again.
 *
 * Each driver under arch/ fills in a struct perfmon_engine of its own, so that
 * the core calls it with nothing in between. This is what they have in common.
 *
 * start() calls perfmon_direct_enter(), programs the set with the counters from
 * perfmon_direct_load(), clears any overflow status and unfreezes. sync() passes
 * each counter in use to perfmon_direct_fold(), and stores each other PMD in use.
 * stop() calls perfmon_direct_leave(), freezes, does as sync(), and leaves nothing
 * for another thread to read.
 */
#ifndef PERFMON_ENGINE_DIRECT_H
#define PERFMON_ENGINE_DIRECT_H

#include <linux/ptrace.h>

#include "instance/call.h"
#include "instance/live.h"

#define PERFMON_DIRECT_ENGINE	.name = "direct", .id = PERFMON_ENGINE_DIRECT, .exclusive = true

#define PERFMON_DIRECT_COUNTERS	16	/* a driver's counters have lower numbers than this */

/* A driver that needs more state puts this first in a structure of its own. */
struct perfmon_direct_state {
	u64 seen[PERFMON_DIRECT_COUNTERS];	/* each register, when its PMD was last right */
};

#define perfmon_direct_seen(inst)	(perfmon_engine_state(inst, struct perfmon_direct_state)->seen)

extern bool perfmon_direct_enabled;

/* The instance whose set is in this CPU's registers */
DECLARE_PER_CPU(struct perfmon_instance *, perfmon_direct_running);

static inline void perfmon_direct_enter(struct perfmon_instance *inst)
{
	__this_cpu_write(perfmon_direct_running, inst);
}

static inline void perfmon_direct_leave(struct perfmon_instance *inst)
{
	struct perfmon_self *self = READ_ONCE(inst->output->self);

	__this_cpu_write(perfmon_direct_running, NULL);
	if (self) {
		self->live = 0;
		self->seq = ++inst->output->self_seq;
	}
}

/* The end of the hook at a context switch */
static inline void perfmon_direct_before_switch(struct task_struct *next)
{
	struct perfmon_instance *inst = __this_cpu_read(perfmon_direct_running);

	if (inst && inst->engine->before_switch)
		inst->engine->before_switch(inst, next);
}

/*
 * For the driver's interrupt handler, which first sees to it that the same overflow
 * cannot interrupt again. If an instance is running, pause() and resume()
 * follow, now or very soon. The overflow status must survive until then.
 */
static inline void perfmon_direct_interrupt(struct pt_regs *regs, unsigned long ip)
{
	struct perfmon_instance *inst = __this_cpu_read(perfmon_direct_running);
	struct perfmon_trap trap = { .regs = regs, .ip = ip, .user = user_mode(regs), .limited = true };

	if (inst)
		perfmon_serve_trap(inst, &trap);
}

/*
 * The bits of a PMD that go into a counter of @width bits, so that it carries when
 * they wrap. A throttled counter starts from 0, as far from an interrupt as it gets.
 */
static __always_inline u64 perfmon_direct_mask(const struct perfmon_instance *inst,
					       unsigned int width)
{
	return inst->throttled_until ? 0 : BIT_ULL(width) - 1;
}

/* What to write to counter @num. @pmds are those of the active set. */
static __always_inline u64 perfmon_direct_load(struct perfmon_instance *inst,
					       const struct perfmon_pmd_state *pmds,
					       unsigned int num, u64 mask)
{
	return perfmon_direct_seen(inst)[num] = pmds[num].value & mask;
}

/* @hardware is the register, with its carry in the bit above its width. */
static __always_inline void perfmon_direct_fold(struct perfmon_instance *inst,
						struct perfmon_pmd_state *pmds, unsigned int num,
						u64 hardware)
{
	u64 events = hardware - perfmon_direct_seen(inst)[num];

	perfmon_direct_seen(inst)[num] = hardware;
	perfmon_pmd_add(inst, &pmds[num], num, events);
}

void perfmon_direct_publish(struct perfmon_instance *inst, struct perfmon_self *self);

/* A driver with PERFMON_FEATURE_SELF_READ calls this whenever it has loaded the counters. */
static inline void perfmon_direct_loaded(struct perfmon_instance *inst)
{
	struct perfmon_self *self = READ_ONCE(inst->output->self);

	if (self)
		perfmon_direct_publish(inst, self);
}

#endif
