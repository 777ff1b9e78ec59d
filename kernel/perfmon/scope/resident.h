/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which instances are resident on a CPU. All of this is called on that CPU, with
 * interrupts off.
 */
#ifndef PERFMON_SCOPE_RESIDENT_H
#define PERFMON_SCOPE_RESIDENT_H

#include <linux/percpu.h>

#include "claim.h"

/**
 * struct perfmon_cpu - a CPU's residents
 * @visitors: those that are here for the current thread, linked by next_resident
 * @watchers: the claims on this CPU; under perfmon_claims_lock, or RCU
 * @system_wide: those that watch the CPU itself, likewise linked
 * @nr_exclusive: how many of both kinds need the PMU to themselves
 * @contended: more than one does, or did until a moment ago
 */
struct perfmon_cpu {
	struct perfmon_instance *visitors;
	struct hlist_head watchers;
	struct perfmon_instance *system_wide;
	unsigned int nr_exclusive;
	bool contended;
};

DECLARE_PER_CPU(struct perfmon_cpu, perfmon_cpus);

static inline struct perfmon_instance *perfmon_next_resident(const struct perfmon_cpu *cpu,
							     const struct perfmon_instance *inst)
{
	return inst->next_resident ?: perfmon_is_system_wide(inst) ? NULL : cpu->system_wide;
}

#define perfmon_for_each_resident(inst, cpu) \
	for (inst = (cpu)->visitors ?: (cpu)->system_wide; inst; inst = perfmon_next_resident(cpu, inst))

void perfmon_residents_switch(struct task_struct *next);

/* A claim has come or gone while the current thread ran. @unused lets an IPI call this. */
void perfmon_residents_update(void *unused);

/* Enter the gate of @claim's instance and return it, if it is resident here for that claim. */
struct perfmon_instance *perfmon_enter_resident(struct perfmon_claim *claim);

/* The claim by which @inst, a visitor, would count @task too; or NULL */
struct perfmon_claim *perfmon_visitor_claim_on(struct perfmon_instance *inst,
					       struct task_struct *task);

/* Under the gate. Whoever adds or dismisses calls perfmon_settle_turns() after leaving it. */
void perfmon_resident_add(struct perfmon_instance *inst, struct perfmon_claim *claim,
			  struct task_struct *task);
void perfmon_resident_dismiss(struct perfmon_instance *inst);
/* For struct perfmon_scope_ops */
void perfmon_resident_vacate(struct perfmon_instance *inst);

/* turns.c */
void perfmon_turns_init(void);
void perfmon_turns_exit(void);
void perfmon_take_turns(struct perfmon_cpu *cpu);

static __always_inline void perfmon_settle_turns(struct perfmon_cpu *cpu)
{
	if (unlikely(cpu->contended))
		perfmon_take_turns(cpu);
}

/* Under the gate: whether a thread must not go on to user level */
static inline bool perfmon_holds_threads_back(const struct perfmon_instance *inst)
{
	return inst->blocking && (inst->must_block || inst->throttled_until);
}

/* Under the gate: @holds, but started or stopped as @part's whole is */
static inline u32 perfmon_holds_like_whole(const struct perfmon_instance *part, u32 holds)
{
	return (holds & ~PERFMON_HOLD_STOPPED) | (READ_ONCE(part->whole->holds) & PERFMON_HOLD_STOPPED);
}

#endif
