// SPDX-License-Identifier: GPL-2.0
/*
 * A monitor runs while the PMU is not frozen and a bit in the PSR is set: psr.up
 * for a thread's monitors, and psr.pp for a CPU's. Each thread has a copy of both
 * for user level. The driver starts and stops with the freeze bit, and leaves the
 * PSR bit set, unless that bit is the user's to control.
 */
#include <linux/delay.h>
#include <asm/irq_regs.h>

#include "ia64.h"
#include "instance/hold.h"

#define PMV_MASKED	BIT_ULL(16)
#define PMC_CYCLES	0x1200
#define PMC_LEVEL_KERNEL BIT_ULL(0)

/* A counter that is loaded with one event left does not overflow. */
static bool misses_last_event __ro_after_init;

DEFINE_PER_CPU(struct perfmon_ia64_stats, perfmon_ia64_stats);

static bool is_running(const struct perfmon_instance *inst)
{
	return __this_cpu_read(perfmon_direct_running) == inst;
}

static bool user_controls(struct perfmon_instance *inst)
{
	return perfmon_ia64_state(inst)->user_control;
}

static void change_user_psr(struct task_struct *task, u64 clear, u64 set)
{
	ia64_hw_set_user_psr(task, (ia64_hw_get_user_psr(task) & ~clear) | set);
}

static void enable_in_psr(struct perfmon_instance *inst)
{
	u64 bit = IA64_PSR_UP;

	if (!inst->task) {
		bit = IA64_PSR_PP;
		/* Every interruption loads psr.pp from here. */
		ia64_hw_set_dcr(ia64_hw_get_dcr() | IA64_DCR_PP);
		change_user_psr(current, 0, bit);
	} else if (user_controls(inst)) {
		bit &= ia64_hw_get_user_psr(inst->task);
		change_user_psr(inst->task, IA64_PSR_SP, 0);
	} else {
		change_user_psr(inst->task, 0, bit);
	}
	ia64_hw_set_kernel_psr(bit);
	ia64_hw_serialize();
}

static void write_debug_regs(const u64 *pmcs)
{
	unsigned int i;

	for (i = 0; i < NR_DEBUG_REGS; i++) {
		ia64_hw_set_ibr(i, pmcs[FIRST_IBR + i]);
		ia64_hw_set_dbr(i, pmcs[FIRST_DBR + i]);
	}
}

static u64 ordinary_pmcs(const struct perfmon_model *model)
{
	return model->all_pmcs & GENMASK_ULL(FIRST_IBR - 1, FIRST_COUNTER);
}

static u64 hardware_pmds(const struct perfmon_live_set *live)
{
	return live->set->used & ~PERFMON_TASK_PMDS;
}

/* If this delays the interrupt by one event, the overflow is found all the same. */
static u64 counter_start(struct perfmon_instance *inst, unsigned int num, u64 mask)
{
	u64 start = perfmon_direct_load(inst, inst->live->pmds, num, mask);

	if (misses_last_event && mask && start == mask)
		perfmon_direct_seen(inst)[num] = --start;
	return start;
}

/* The members of a tree or a cgroup keep their right to the debug registers. */
static bool yields_to_debugger(const struct perfmon_instance *inst)
{
	return inst->whole && inst->task && ia64_hw_ptrace_has_debug_regs(inst->task);
}

/* This is also resume(), which may come straight after a start. */
static void itanium_start(struct perfmon_instance *inst)
{
	const struct perfmon_model *model = inst->model->plain;
	struct perfmon_live_set *live = inst->live;
	u64 mask = perfmon_direct_mask(inst, model->counter_width);
	const u64 *pmcs = live->set->config->pmcs;
	u64 used = hardware_pmds(live);
	unsigned int num;

	if (is_running(inst))
		return;
	if (perfmon_ia64_pmu->uses_ranges(pmcs)) {
		if (yields_to_debugger(inst)) {
			live->stalled |= used & model->counter_pmds;
			return;
		}
		write_debug_regs(pmcs);
	}
	perfmon_direct_enter(inst);
	/* All of them, since a filter left by another context would apply to this one */
	perfmon_for_each_reg(num, ordinary_pmcs(model))
		ia64_hw_set_pmc(num, pmcs[num] |
				(perfmon_has_reg(model->counter_pmds, num) ? PMC_INTERRUPT : 0));
	perfmon_for_each_reg(num, used & model->counter_pmds)
		ia64_hw_set_pmd(num, counter_start(inst, num, mask));
	perfmon_for_each_reg(num, used & ~model->counter_pmds)
		ia64_hw_set_pmd(num, live->pmds[num].value);
	ia64_hw_serialize();

	ia64_hw_set_pmc(0, 0);
	enable_in_psr(inst);
}

static void itanium_sync(struct perfmon_instance *inst)
{
	const struct perfmon_model *model = inst->model->plain;
	u64 wrap = BIT_ULL(model->counter_width);
	struct perfmon_live_set *live = inst->live;
	u64 used = hardware_pmds(live);
	unsigned int num;

	if (!is_running(inst))
		return;
	perfmon_for_each_reg(num, used & model->counter_pmds) {
		u64 count = ia64_hw_get_pmd(num), carry = 0;

		/* The wrap may have come after that read. If so, the PMU is now frozen. */
		if (ia64_hw_get_pmc(0) & BIT_ULL(num)) {
			count = ia64_hw_get_pmd(num);
			carry = wrap;
		}
		perfmon_direct_fold(inst, live->pmds, num, carry | (count & (wrap - 1)));
	}
	perfmon_for_each_reg(num, used & ~model->counter_pmds)
		live->pmds[num].value = ia64_hw_get_pmd(num);
}

static void freeze_and_clear(u64 pmds)
{
	unsigned int num;

	ia64_hw_set_pmc(0, PMC0_FREEZE);
	ia64_hw_set_dcr(ia64_hw_get_dcr() & ~IA64_DCR_PP);
	/* A thread whose psr.sp is clear can read them. */
	perfmon_for_each_reg(num, pmds)
		ia64_hw_set_pmd(num, 0);
	ia64_hw_serialize();
}

/* This is also pause(), which a stop may follow. */
static void itanium_stop(struct perfmon_instance *inst)
{
	if (!is_running(inst))
		return;

	/* Freezing overwrites the overflow status, so stop by the PSR and read it first. */
	ia64_hw_set_kernel_psr(0);
	ia64_hw_serialize();
	itanium_sync(inst);
	perfmon_direct_leave(inst);
	freeze_and_clear(hardware_pmds(inst->live));
}

static void itanium_set_started(struct perfmon_instance *inst, bool started)
{
	if (!user_controls(inst))
		return;
	change_user_psr(inst->task, IA64_PSR_UP, started ? IA64_PSR_UP : 0);
	if (is_running(inst))
		enable_in_psr(inst);
}

/* The thread may have started or stopped itself since we last looked. */
static void itanium_observe(struct perfmon_instance *inst)
{
	if (ia64_hw_get_user_psr(inst->task) & IA64_PSR_UP)
		perfmon_unhold(inst, PERFMON_HOLD_STOPPED);
	else
		perfmon_hold(inst, PERFMON_HOLD_STOPPED);
}

static void itanium_set_loaded(struct perfmon_instance *inst, bool loaded)
{
	inst->observed = loaded && user_controls(inst);
	if (!inst->task)
		return;
	if (!loaded)
		change_user_psr(inst->task, IA64_PSR_UP, IA64_PSR_SP);
	else if (user_controls(inst))
		change_user_psr(inst->task, IA64_PSR_UP | IA64_PSR_SP, 0);
	else	/* now, or a signal handler that starts the context would undo it on return */
		change_user_psr(inst->task, 0, IA64_PSR_UP);
}

/* exec has set psr.sp again. */
void perfmon_ia64_after_exec(void)
{
	struct perfmon_instance *inst;
	unsigned long flags;

	local_irq_save(flags);
	inst = __this_cpu_read(perfmon_direct_running);
	if (inst && user_controls(inst))
		enable_in_psr(inst);
	local_irq_restore(flags);
}

/* psr.pp can stay set afterwards: only a system-wide context has monitors under it. */
static void itanium_before_switch(struct perfmon_instance *inst, struct task_struct *next)
{
	if (!inst->task)
		change_user_psr(next, 0, IA64_PSR_PP);
}

static int itanium_reserve(struct perfmon_instance *inst, struct perfmon_error *err)
{
	struct perfmon_ia64_state *state = perfmon_ia64_state(inst);

	INIT_LIST_HEAD(&state->debug_claim);
	state->user_control = inst->task &&
			      ((inst->flags & PERFMON_CTX_USER_CONTROL) ||
			       (inst->self_monitoring && inst->rules->self_starts_from_user));
	/* The set must be in the PMU while it is stopped, as we do not hear of the start. */
	if (state->user_control)
		inst->engine_holds &= ~PERFMON_HOLD_STOPPED;
	return 0;
}

static int itanium_bind(struct perfmon_instance *inst, const struct perfmon_config *config,
			struct perfmon_binding *binding, bool active, struct perfmon_error *err)
{
	if (!perfmon_ia64_needs_debug_regs(config->pmcs))
		return 0;
	return perfmon_ia64_claim_debug_regs(inst, err);
}

const struct perfmon_engine perfmon_ia64_engine = {
	PERFMON_DIRECT_ENGINE,
	.reserve	= itanium_reserve,
	.release	= perfmon_ia64_release_debug_regs,
	.bind		= itanium_bind,
	.start		= itanium_start,
	.stop		= itanium_stop,
	.sync		= itanium_sync,
	.pause		= itanium_stop,
	.resume		= itanium_start,
	.observe	= itanium_observe,
	.before_switch	= itanium_before_switch,
	.set_started	= itanium_set_started,
	.set_loaded	= itanium_set_loaded,
};

irqreturn_t perfmon_ia64_interrupt(int irq, void *data)
{
	struct pt_regs *regs = get_irq_regs();

	/* A stop with interrupts off has seen to it. A CPU on its way down gives no regs. */
	if (!(ia64_hw_get_pmc(0) & ~PMC0_FREEZE) || !regs) {
		__this_cpu_inc(perfmon_ia64_stats.spurious);
		return IRQ_HANDLED;
	}
	__this_cpu_inc(perfmon_ia64_stats.interrupts);
	perfmon_direct_interrupt(regs, instruction_pointer(regs));
	ia64_hw_run_irq_work();
	return IRQ_HANDLED;
}

static bool __init overflows_after_one_cycle(const struct perfmon_model *model)
{
	bool overflowed;

	ia64_hw_set_pmd(FIRST_COUNTER, BIT_ULL(model->counter_width) - 1);
	ia64_hw_serialize();
	ia64_hw_set_pmc(0, 0);
	ia64_hw_serialize();
	udelay(1);
	overflowed = ia64_hw_get_pmc(0) & BIT_ULL(FIRST_COUNTER);
	ia64_hw_set_pmc(0, PMC0_FREEZE);
	return overflowed;
}

/*
 * The perf driver of the linux-ia64 tree found that such a counter interrupts once and then
 * never again. Old programs sample with a period of 1, and always starting a step further
 * back would cost them every second sample. So see what this processor does.
 */
void __init perfmon_ia64_test_last_event(void)
{
	const struct perfmon_model *model = &perfmon_ia64_pmu->model;
	u64 off = model->pmcs[FIRST_COUNTER].initial;
	unsigned int round;

	local_irq_disable();
	ia64_hw_set_pmv(PMV_MASKED);
	freeze_and_clear(model->all_pmds);
	ia64_hw_set_pmc(FIRST_COUNTER, off | PMC_CYCLES | PMC_INTERRUPT | PMC_LEVEL_KERNEL);
	ia64_hw_set_kernel_psr(IA64_PSR_UP);
	for (round = 0; round < 16; round++)
		misses_last_event |= !overflows_after_one_cycle(model);
	ia64_hw_set_kernel_psr(0);
	ia64_hw_set_pmc(FIRST_COUNTER, off);
	local_irq_enable();

	if (misses_last_event)
		pr_notice("perfmon: a counter needs two events to overflow here, so a period of 1 loses half its samples\n");
}

int perfmon_ia64_cpu_online(unsigned int cpu)
{
	freeze_and_clear(perfmon_ia64_pmu->model.all_pmds);
	ia64_hw_set_pmv(IA64_PERFMON_VECTOR);
	ia64_hw_serialize();
	return 0;
}

int perfmon_ia64_cpu_offline(unsigned int cpu)
{
	ia64_hw_set_pmv(PMV_MASKED);
	ia64_hw_serialize();
	return 0;
}
