// SPDX-License-Identifier: GPL-2.0
/*
 * Starting, stopping, masking and context switches all come down to changing an
 * instance's holds. The engine and the clock follow them.
 */
#include "hold.h"

static noinline void account_faults(struct perfmon_instance *inst)
{
	struct perfmon_faults now = perfmon_task_faults(inst->faulter);
	unsigned long minor = now.minor - inst->faults_seen.minor;
	unsigned long major = now.major - inst->faults_seen.major;

	inst->faults_seen = now;
	perfmon_count_by_core(inst, BIT_ULL(PERFMON_PMD_FAULTS), minor + major);
	perfmon_count_by_core(inst, BIT_ULL(PERFMON_PMD_MINOR_FAULTS), minor);
	perfmon_count_by_core(inst, BIT_ULL(PERFMON_PMD_MAJOR_FAULTS), major);
}

static __always_inline void account(struct perfmon_instance *inst)
{
	u64 now = perfmon_now();
	s64 passed = now - inst->since;
	struct perfmon_live_set *live = inst->live;
	unsigned int num;

	inst->since = now;
	if (unlikely(inst->faulter))
		account_faults(inst);
	if (unlikely(passed <= 0))
		return;
	if (inst->holds) {
		if (!(inst->holds & ~PERFMON_HOLDS_UNCOUNTED))
			inst->stats.uncounted_ns += passed;
		if (inst->holds == PERFMON_HOLD_DISPLACED)
			live->stalled |= live->set->used & live->set->config->counters;
		return;
	}

	live->active_ns += passed;
	inst->stats.active_ns += passed;
	perfmon_for_each_reg(num, live->binding.clocked)
		perfmon_pmd_add(inst, &live->pmds[num], num, passed);
}

/* Book the time since the last call. */
void perfmon_account(struct perfmon_instance *inst)
{
	account(inst);
}

/* For the last @ns of the active set's time, @pmds had no hardware counter. */
void perfmon_account_stall(struct perfmon_instance *inst, u64 pmds, u64 ns)
{
	struct perfmon_live_set *live = inst->live;
	unsigned int num;

	live->stalled |= pmds;
	inst->stats.uncounted_ns += ns;
	perfmon_for_each_reg(num, pmds)
		live->pmds[num].stalled_ns += ns;
}

/* The engine stops first and starts last, to count as little of this function as it can. */
void perfmon_change_holds(struct perfmon_instance *inst, u32 holds)
{
	u32 old = inst->holds;
	bool ran = !(old & inst->engine_holds), runs = !(holds & inst->engine_holds);

	perfmon_assert_gate(inst);

	if (ran && !runs)
		inst->engine->stop(inst);
	if (!(old & ~PERFMON_HOLDS_UNCOUNTED) || !(holds & ~PERFMON_HOLDS_UNCOUNTED))
		account(inst);
	WRITE_ONCE(inst->holds, holds);
	if (inst->timed)
		perfmon_timer_update(inst);
	if (runs && !ran) {
		inst->live->ran = true;
		inst->engine->start(inst);
	}
}
