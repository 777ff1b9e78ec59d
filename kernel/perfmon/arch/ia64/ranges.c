// SPDX-License-Identifier: GPL-2.0
/*
 * Address ranges. They are described in the debug registers, which ptrace uses
 * for breakpoints: on any one thread, whoever comes first keeps them. A tree or a
 * cgroup refuses them to nobody, and stalls on a member whose debugger has them.
 */
#include <linux/sched/signal.h>

#include "ia64.h"

/* From Itanium 2 on there are four channels, each with an IBR and a DBR pair. */
#define CODE_IGNORED(channel)	BIT_ULL(1 + 3 * (channel))
#define CODE_ALL_IGNORED	0x492ULL
#define DATA_ENABLED		GENMASK_ULL(48, 45)
#define DATA_UNCONSTRAINED	0x18181818ULL

/* Of struct perfmon_ia64_state */
static LIST_HEAD(claims);
static DEFINE_RAW_SPINLOCK(claims_lock);

bool perfmon_ia64_channels_use_ranges(const u64 *pmcs)
{
	const struct perfmon_ia64_channels *regs = perfmon_ia64_pmu->channels;

	return ~pmcs[regs->code] & CODE_ALL_IGNORED ||
	       (pmcs[regs->data] & DATA_ENABLED && ~pmcs[regs->data] & DATA_UNCONSTRAINED);
}

/* The processor forbids a code range on channel 0 or 1 with no channel enabled. */
int perfmon_ia64_check_channels(const u64 *pmcs, unsigned int num, struct perfmon_error *err)
{
	const struct perfmon_ia64_channels *regs = perfmon_ia64_pmu->channels;

	if (!regs || pmcs[regs->data] & DATA_ENABLED || pmcs[regs->opcode] & regs->ignore_code ||
	    !(~pmcs[regs->code] & (CODE_IGNORED(0) | CODE_IGNORED(1))))
		return 0;
	return perfmon_refuse(err, PERFMON_E_PMC_CONFLICT, PERFMON_F_VALUE,
			      num == regs->data ? regs->code : regs->data);
}

bool perfmon_ia64_needs_debug_regs(const u64 *pmcs)
{
	return perfmon_ia64_pmu->uses_ranges(pmcs) ||
	       memchr_inv(&pmcs[FIRST_IBR], 0, (NR_PMCS - FIRST_IBR) * sizeof(*pmcs));
}

unsigned int perfmon_ia64_debugged_threads(void)
{
	struct task_struct *process, *thread;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process_thread(process, thread)
		count += ia64_hw_ptrace_has_debug_regs(thread);
	rcu_read_unlock();
	return count;
}

/* NULL for an instance on a CPU. It does not change while the claim is listed. */
static struct task_struct *claimed_thread(struct perfmon_ia64_state *state)
{
	return perfmon_engine_state_owner(state)->task;
}

static bool keeps_debuggers_out(struct perfmon_ia64_state *state)
{
	return !perfmon_engine_state_owner(state)->whole;
}

static void drop_claim(struct perfmon_ia64_state *state)
{
	raw_spin_lock(&claims_lock);
	list_del_init(&state->debug_claim);
	raw_spin_unlock(&claims_lock);
}

int perfmon_ia64_claim_debug_regs(struct perfmon_instance *inst, struct perfmon_error *err)
{
	struct perfmon_ia64_state *state = perfmon_ia64_state(inst);
	bool taken;
	int ret;

	if (!list_empty(&state->debug_claim))
		return 0;
	raw_spin_lock(&claims_lock);
	list_add(&state->debug_claim, &claims);
	raw_spin_unlock(&claims_lock);

	/* ptrace also marks first and looks second, so one of us sees the other. */
	taken = keeps_debuggers_out(state) && (inst->task ? ia64_hw_ptrace_has_debug_regs(inst->task) :
							    perfmon_ia64_debugged_threads());
	ret = taken ? -EBUSY : ia64_hw_get_debug_regs();
	if (!ret)
		return 0;

	drop_claim(state);
	if (ret == -ENOMEM)
		return perfmon_fail(err, PERFMON_E_NO_MEMORY);
	return perfmon_fail(err, taken ? PERFMON_E_DEBUG_BUSY : PERFMON_E_NO_COUNTER);
}

void perfmon_ia64_release_debug_regs(struct perfmon_instance *inst)
{
	struct perfmon_ia64_state *state = perfmon_ia64_state(inst);

	if (!list_empty(&state->debug_claim)) {
		drop_claim(state);
		ia64_hw_put_debug_regs();
	}
}

void perfmon_ia64_may_debug(struct task_struct *task, bool *allowed)
{
	struct perfmon_ia64_state *state;

	raw_spin_lock(&claims_lock);
	list_for_each_entry(state, &claims, debug_claim)
		if (keeps_debuggers_out(state) && (!claimed_thread(state) || claimed_thread(state) == task))
			*allowed = false;
	raw_spin_unlock(&claims_lock);
}

unsigned int perfmon_ia64_cpu_claims(void)
{
	struct perfmon_ia64_state *state;
	unsigned int count = 0;

	raw_spin_lock(&claims_lock);
	list_for_each_entry(state, &claims, debug_claim)
		count += keeps_debuggers_out(state) && !claimed_thread(state);
	raw_spin_unlock(&claims_lock);
	return count;
}
