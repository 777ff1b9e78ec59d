// SPDX-License-Identifier: GPL-2.0
/*
 * Instances that meet on the direct engine take turns at the PMU. The others are
 * displaced meanwhile, which their counts say. Where neither has asked to share, a
 * CPU's instance keeps the PMU from a thread's.
 */
#include "instance/hold.h"
#include "resident.h"

#define TURN_SHIFT	22	/* about 4 ms */
#define TURN_NS		BIT(TURN_SHIFT)

#define TURN_HOLDS	(PERFMON_HOLD_AWAY | PERFMON_HOLD_DISPLACED)

static DEFINE_PER_CPU(struct hrtimer, timers);

static bool may_have_turn(const struct perfmon_cpu *cpu, const struct perfmon_instance *inst)
{
	const struct perfmon_instance *system;

	if (!inst->engine->exclusive)
		return false;
	if (perfmon_is_system_wide(inst) || perfmon_shares(inst))
		return true;
	for (system = cpu->system_wide; system; system = system->next_resident)
		if (system->engine->exclusive && !perfmon_shares(system))
			return false;
	return true;
}

static bool would_count(const struct perfmon_instance *inst)
{
	return !(inst->holds & inst->engine_holds & ~TURN_HOLDS);
}

/* Among those that would count, the clock chooses. Sets *@rivals to how many may have a turn. */
static struct perfmon_instance *choose(const struct perfmon_cpu *cpu, u64 now, unsigned int *rivals)
{
	struct perfmon_instance *inst, *any = NULL;
	unsigned int eager = 0, turn;

	*rivals = 0;
	perfmon_for_each_resident(inst, cpu) {
		if (!may_have_turn(cpu, inst))
			continue;
		if (!any || !(inst->holds & TURN_HOLDS))
			any = inst;
		++*rivals;
		eager += would_count(inst);
	}
	if (!eager)
		return any;

	turn = (u32)(now >> TURN_SHIFT) % eager;
	perfmon_for_each_resident(inst, cpu)
		if (may_have_turn(cpu, inst) && would_count(inst) && !turn--)
			break;
	return inst ?: any;
}

static void set_turn_holds(struct perfmon_instance *inst, u32 holds)
{
	if ((inst->holds & TURN_HOLDS) == holds)
		return;
	perfmon_gate_enter(inst, smp_processor_id());
	perfmon_observe(inst);
	perfmon_change_holds(inst, (inst->holds & ~TURN_HOLDS) | holds);
	perfmon_serve_and_leave(inst);
}

/* One that starts while it is displaced waits for the timer, so that runs for any two. */
void perfmon_take_turns(struct perfmon_cpu *cpu)
{
	struct hrtimer *timer = this_cpu_ptr(&timers);
	struct perfmon_instance *inst, *chosen;
	u64 now = perfmon_now();
	unsigned int rivals;

	chosen = choose(cpu, now, &rivals);
	perfmon_for_each_resident(inst, cpu)
		if (inst->engine->exclusive && inst != chosen)
			set_turn_holds(inst, PERFMON_HOLD_DISPLACED);
	if (chosen)
		set_turn_holds(chosen, 0);

	cpu->contended = cpu->nr_exclusive > 1;
	if (rivals > 1 && !hrtimer_is_queued(timer))
		hrtimer_start(timer, ns_to_ktime(TURN_NS - now % TURN_NS + TURN_NS / 64),
			      HRTIMER_MODE_REL_PINNED_HARD);
}

static enum hrtimer_restart end_turn(struct hrtimer *timer)
{
	perfmon_settle_turns(this_cpu_ptr(&perfmon_cpus));
	return HRTIMER_NORESTART;
}

void perfmon_turns_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_setup(per_cpu_ptr(&timers, cpu), end_turn, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
}

void perfmon_turns_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&timers, cpu));
}
