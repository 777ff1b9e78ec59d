// SPDX-License-Identifier: GPL-2.0
/*
 * Instances coming to a CPU and leaving it, mostly at a context switch.
 */
#include <linux/cgroup.h>

#include "engine/direct.h"
#include "engine/perf.h"
#include "instance/hold.h"
#include "instance/ledger.h"
#include "resident.h"

DEFINE_PER_CPU(struct perfmon_cpu, perfmon_cpus);

static noinline void count_for_task(struct perfmon_instance *inst, struct perfmon_claim *claim,
				    struct task_struct *task)
{
	perfmon_follow_faults(inst, task);
	perfmon_count_by_core(inst, BIT_ULL(PERFMON_PMD_MIGRATIONS), atomic_xchg(&claim->migrations, 0));
}

/* @inst is resident, and from now on counts @task. With @more it stays held all the same. */
static __always_inline void begin_visit(struct perfmon_instance *inst, struct perfmon_claim *claim,
					struct task_struct *task, u32 more)
{
	u32 holds = inst->holds & ~(PERFMON_HOLD_AWAY | PERFMON_HOLD_DISPLACED | PERFMON_HOLD_WAITING);

	if (unlikely(inst->whole)) {
		inst->claim = claim;
		inst->task = task;
		inst->tally = claim->tally;
		holds = perfmon_holds_like_whole(inst, holds);
	}
	perfmon_change_holds(inst, holds | claim->holds | more);
	if (inst->observed && inst->engine->arrive)
		inst->engine->arrive(inst);
	if (unlikely(inst->model->task_pmds))
		count_for_task(inst, claim, task);
	if (unlikely(perfmon_holds_threads_back(inst)) && !claim->holds)
		perfmon_claim_queue_work(inst);
}

/* A wrap that is found now is the last of this member, and must not go to the next. */
static void end_members_visit(struct perfmon_instance *part)
{
	if (part->wrapped)
		perfmon_serve(part);
	if (part->tally)
		perfmon_ledger_settle(part);
	part->claim = NULL;
	part->task = NULL;
	part->tally = NULL;
}

/* For a part, end_members_visit() follows. */
static __always_inline void end_visit(struct perfmon_instance *inst, bool switching)
{
	perfmon_observe(inst);
	if (switching)
		perfmon_count_by_core(inst, inst->live->binding.switched, 1);
	inst->claim->holds = inst->holds & PERFMON_HOLD_WAITING;
	perfmon_hold(inst, PERFMON_HOLD_AWAY);
	inst->faulter = NULL;
}

/* If others need the PMU too, it stays away until perfmon_take_turns() has decided. */
static __always_inline u32 wait_for_turn(struct perfmon_cpu *cpu, const struct perfmon_instance *inst)
{
	if (likely(cpu->nr_exclusive < 2) || !inst->engine->exclusive)
		return 0;
	cpu->contended = true;
	return PERFMON_HOLD_AWAY;
}

static __always_inline void add(struct perfmon_cpu *cpu, struct perfmon_instance **list,
				struct perfmon_instance *inst, struct perfmon_claim *claim,
				struct task_struct *task)
{
	inst->next_resident = *list;
	*list = inst;
	WRITE_ONCE(inst->cpu, smp_processor_id());
	cpu->nr_exclusive += inst->engine->exclusive;
	begin_visit(inst, claim, task, wait_for_turn(cpu, inst));
}

/* *@link is @inst. */
static __always_inline void remove(struct perfmon_cpu *cpu, struct perfmon_instance **link,
				   struct perfmon_instance *inst)
{
	if (unlikely(inst->engine->depart))
		inst->engine->depart(inst);
	*link = inst->next_resident;
	cpu->nr_exclusive -= inst->engine->exclusive;
	WRITE_ONCE(inst->cpu, -1);
}

static struct perfmon_instance **list_for(struct perfmon_cpu *cpu, const struct perfmon_instance *inst)
{
	return perfmon_is_system_wide(inst) ? &cpu->system_wide : &cpu->visitors;
}

void perfmon_resident_add(struct perfmon_instance *inst, struct perfmon_claim *claim,
			  struct task_struct *task)
{
	struct perfmon_cpu *cpu = this_cpu_ptr(&perfmon_cpus);

	add(cpu, list_for(cpu, inst), inst, claim, task);
}

void perfmon_resident_dismiss(struct perfmon_instance *inst)
{
	struct perfmon_cpu *cpu = this_cpu_ptr(&perfmon_cpus);
	struct perfmon_instance **link = list_for(cpu, inst);

	perfmon_assert_gate(inst);

	while (*link != inst)
		link = &(*link)->next_resident;
	end_visit(inst, false);
	if (inst->whole)
		end_members_visit(inst);
	remove(cpu, link, inst);
}

void perfmon_resident_vacate(struct perfmon_instance *inst)
{
	if (inst->cpu >= 0) {
		perfmon_resident_dismiss(inst);
		perfmon_settle_turns(this_cpu_ptr(&perfmon_cpus));
	}
	/* Another context may have the thread or the CPU from now on. */
	if (inst->claim)
		WRITE_ONCE(inst->claim->valid, false);
	inst->claim = NULL;
}

struct perfmon_instance *perfmon_enter_resident(struct perfmon_claim *claim)
{
	struct perfmon_instance *inst = perfmon_claim_instance(claim);

	if (!inst || !perfmon_gate_try(inst, smp_processor_id()))
		return NULL;
	if (inst->claim == claim) {
		perfmon_observe(inst);
		return inst;
	}
	perfmon_serve_and_leave(inst);
	return NULL;
}

/*
 * Kernel threads that are bound to their CPU cannot be put into a cgroup, and we leave
 * them out of the root too. One is the last to run on a CPU that goes offline, where
 * no hook reports the switch away from it.
 */
static bool is_in_cgroup(struct task_struct *task, const struct perfmon_claim *claim)
{
	bool bound = (task->flags & PF_KTHREAD) && (task->flags & PF_NO_SETAFFINITY);

	return perfmon_claim_is_valid(claim) && !is_idle_task(task) && !bound &&
	       task_under_cgroup_hierarchy(task, claim->cgroup);
}

struct perfmon_claim *perfmon_visitor_claim_on(struct perfmon_instance *inst,
					       struct task_struct *task)
{
	if (inst->flags & PERFMON_CTX_CGROUP)
		return is_in_cgroup(task, inst->claim) ? inst->claim : NULL;
	return perfmon_claim_find(inst->scope, task);
}

/* If @next is a member too, the part stays resident, and its events in the PMU. */
static noinline bool pass_on(struct perfmon_cpu *cpu, struct perfmon_instance *part,
			     struct task_struct *next)
{
	struct perfmon_claim *claim = perfmon_visitor_claim_on(part, next);

	end_members_visit(part);
	if (claim)
		begin_visit(part, claim, next, wait_for_turn(cpu, part));
	return claim;
}

static __always_inline void see_off(struct perfmon_cpu *cpu, struct task_struct *next)
{
	struct perfmon_instance **link = &cpu->visitors, *inst;

	while ((inst = *link)) {
		perfmon_gate_enter(inst, smp_processor_id());
		end_visit(inst, true);
		if (unlikely(inst->whole) && pass_on(cpu, inst, next))
			link = &inst->next_resident;
		else
			remove(cpu, link, inst);
		perfmon_serve_and_leave(inst);
	}
}

/* @task is current, or is about to be. */
static noinline void welcome(struct perfmon_cpu *cpu, struct perfmon_claim *claim,
			     struct task_struct *task)
{
	struct perfmon_instance *inst = perfmon_claim_instance(claim);

	if (unlikely(!inst)) {
		atomic_long_inc(&claim->scope->missed);
		return;
	}
	/* It may be here already. If the claim is a stale one, it may be resident elsewhere. */
	while (!perfmon_gate_try(inst, -1)) {
		if (!perfmon_claim_is_valid(claim) || READ_ONCE(inst->cpu) == smp_processor_id())
			return;
		cpu_relax();
	}
	if (likely(inst->attached && perfmon_claim_is_valid(claim)))
		add(cpu, &cpu->visitors, inst, claim, task);
	perfmon_serve_and_leave(inst);
}

/* A CPU's instance hears of a context switch only for its task PMDs. */
static void pass_switch(struct perfmon_claim *claim, struct task_struct *next)
{
	struct perfmon_instance *inst = perfmon_enter_resident(claim);

	if (!inst)
		return;
	perfmon_account(inst);
	perfmon_count_by_core(inst, BIT_ULL(PERFMON_PMD_SWITCHES), 1);
	count_for_task(inst, claim, next);
	perfmon_serve_and_leave(inst);
}

static noinline void tell_watchers(struct perfmon_cpu *cpu, struct task_struct *next)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim_in(claim, &cpu->watchers) {
		if (claim->cgroup && is_in_cgroup(next, claim))
			welcome(cpu, claim, next);
		else if (!claim->cgroup && claim->inst->model->task_pmds && next != current)
			pass_switch(claim, next);
	}
}

static __always_inline void welcome_all(struct perfmon_cpu *cpu, struct task_struct *next)
{
	struct perfmon_claim *claim;

	perfmon_for_each_claim(claim, next)
		welcome(cpu, claim, next);
	if (unlikely(!hlist_empty(&cpu->watchers)))
		tell_watchers(cpu, next);
	perfmon_settle_turns(cpu);
}

void perfmon_residents_switch(struct task_struct *next)
{
	struct perfmon_cpu *cpu = this_cpu_ptr(&perfmon_cpus);

	see_off(cpu, next);
	welcome_all(cpu, next);
	if (cpu->nr_exclusive)
		perfmon_direct_before_switch(next);
	else
		perfmon_perf_before_switch(next);
}

void perfmon_residents_update(void *unused)
{
	struct perfmon_cpu *cpu = this_cpu_ptr(&perfmon_cpus);
	struct perfmon_instance *inst, *after;

	/* Only a cgroup loses a thread without saying so. */
	for (inst = cpu->visitors; inst; inst = after) {
		after = inst->next_resident;
		if (!(inst->flags & PERFMON_CTX_CGROUP) || is_in_cgroup(current, inst->claim))
			continue;
		perfmon_gate_enter(inst, smp_processor_id());
		perfmon_resident_dismiss(inst);
		perfmon_serve_and_leave(inst);
	}
	welcome_all(cpu, current);
}
