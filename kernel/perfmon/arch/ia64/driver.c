// SPDX-License-Identifier: GPL-2.0
/*
 * A monitor runs while the PMU is not frozen and its gate is open. The gate is
 * psr.up for a thread's monitors and psr.pp for a CPU's, and each thread has a
 * copy of both for user level. The driver starts and stops with the freeze
 * bit, and only keeps the gate open, unless the gate is the user's to control.
 */
#include <asm/irq_regs.h>

#include "ia64.h"

#define PMV_MASKED	BIT_ULL(16)

DEFINE_PER_CPU(struct perfmon_ia64_stats, perfmon_ia64_stats);
atomic_t perfmon_ia64_thread_sessions, perfmon_ia64_cpu_sessions;

/* Whose set is in the registers */
static DEFINE_PER_CPU(struct perfmon_context *, running);

static void change_user_psr(struct task_struct *task, u64 clear, u64 set)
{
	ia64_hw_set_user_psr(task, (ia64_hw_get_user_psr(task) & ~clear) | set);
}

static void open_gate(struct perfmon_context *ctx)
{
	u64 gate = IA64_PSR_UP;

	if (!ctx->task) {
		gate = IA64_PSR_PP;
		/* Every interruption loads psr.pp from here. */
		ia64_hw_set_dcr(ia64_hw_get_dcr() | IA64_DCR_PP);
		change_user_psr(current, 0, gate);
	} else if (ctx->user_control) {
		gate &= ia64_hw_get_user_psr(ctx->task);
		change_user_psr(ctx->task, IA64_PSR_SP, 0);
	} else {
		change_user_psr(ctx->task, 0, gate);
	}
	ia64_hw_set_kernel_gates(gate);
	ia64_hw_serialize();
}

static void write_debug_regs(const u64 *pmcs)
{
	unsigned int i;

	for (i = 0; i < PERFMON_DEBUG_REGS; i++) {
		ia64_hw_set_ibr(i, pmcs[FIRST_IBR + i]);
		ia64_hw_set_dbr(i, pmcs[FIRST_DBR + i]);
	}
}

static u64 ordinary_pmcs(const struct perfmon_model *model)
{
	return model->all_pmcs & GENMASK_ULL(FIRST_IBR - 1, FIRST_COUNTER);
}

static void itanium_start(struct perfmon_context *ctx)
{
	const struct perfmon_model *model = ctx->model;
	const struct perfmon_set *set = ctx->set;
	const u64 *pmcs = set->config->pmcs;
	unsigned int num;

	if (perfmon_ia64_pmu->uses_ranges(pmcs))
		write_debug_regs(pmcs);
	/* All of them, since a filter left by another context would apply to this one */
	perfmon_for_each_reg(num, ordinary_pmcs(model))
		ia64_hw_set_pmc(num, pmcs[num] |
				(perfmon_has_reg(model->counter_pmds, num) ? PMC_INTERRUPT : 0));
	perfmon_for_each_reg(num, set->used & model->counter_pmds)
		ia64_hw_set_pmd(num, perfmon_direct_load(ctx, num));
	perfmon_for_each_reg(num, set->used & ~model->counter_pmds)
		ia64_hw_set_pmd(num, set->pmds[num].value);
	ia64_hw_serialize();

	__this_cpu_write(running, ctx);
	ia64_hw_set_pmc(0, 0);
	open_gate(ctx);
}

static void itanium_sync(struct perfmon_context *ctx)
{
	const struct perfmon_model *model = ctx->model;
	u64 wrap = BIT_ULL(model->counter_width);
	struct perfmon_set *set = ctx->set;
	unsigned int num;

	perfmon_for_each_reg(num, set->used & model->counter_pmds) {
		u64 count = ia64_hw_get_pmd(num), carry = 0;

		/* The wrap may have come after that read. If so, the PMU is now frozen. */
		if (ia64_hw_get_pmc(0) & BIT_ULL(num)) {
			count = ia64_hw_get_pmd(num);
			carry = wrap;
		}
		perfmon_direct_fold(ctx, num, carry | (count & (wrap - 1)));
	}
	perfmon_for_each_reg(num, set->used & ~model->counter_pmds)
		set->pmds[num].value = ia64_hw_get_pmd(num);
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

static void itanium_stop(struct perfmon_context *ctx)
{
	/* Freezing overwrites the overflow status, so stop by the gates and read it first. */
	ia64_hw_set_kernel_gates(0);
	ia64_hw_serialize();
	itanium_sync(ctx);
	freeze_and_clear(ctx->set->used);
	__this_cpu_write(running, NULL);
}

static void itanium_set_started(struct perfmon_context *ctx, bool started)
{
	change_user_psr(ctx->task, IA64_PSR_UP, started ? IA64_PSR_UP : 0);
	if (__this_cpu_read(running) == ctx)
		open_gate(ctx);
}

static bool itanium_started(struct perfmon_context *ctx)
{
	return ia64_hw_get_user_psr(ctx->task) & IA64_PSR_UP;
}

static void itanium_attached(struct perfmon_context *ctx, bool attached)
{
	atomic_add(attached ? 1 : -1,
		   ctx->task ? &perfmon_ia64_thread_sessions : &perfmon_ia64_cpu_sessions);
	if (!ctx->task)
		return;
	if (!attached)
		change_user_psr(ctx->task, IA64_PSR_UP, IA64_PSR_SP);
	else if (ctx->user_control)
		change_user_psr(ctx->task, IA64_PSR_UP | IA64_PSR_SP, 0);
	else	/* now, or a signal handler that starts the context would undo it on return */
		change_user_psr(ctx->task, 0, IA64_PSR_UP);
}

/* exec has set psr.sp again. */
void perfmon_ia64_after_exec(void)
{
	struct perfmon_context *ctx;
	unsigned long flags;

	local_irq_save(flags);
	ctx = __this_cpu_read(running);
	if (ctx && ctx->user_control)
		open_gate(ctx);
	local_irq_restore(flags);
}

/* psr.pp can stay set afterwards: only a system-wide context has monitors under it. */
void perfmon_ia64_after_switch(struct task_struct *next)
{
	struct perfmon_context *ctx = __this_cpu_read(running);

	if (ctx && !ctx->task)
		change_user_psr(next, 0, IA64_PSR_PP);
}

static int itanium_bind(struct perfmon_context *ctx, const struct perfmon_config *config,
		     struct perfmon_error *err)
{
	if (!perfmon_ia64_needs_debug_regs(config->pmcs))
		return 0;
	return perfmon_ia64_claim_debug_regs(ctx, err);
}

const struct perfmon_driver perfmon_ia64_driver = {
	.bind		= itanium_bind,
	.unbind		= perfmon_ia64_release_debug_regs,
	.start		= itanium_start,
	.stop		= itanium_stop,
	.sync		= itanium_sync,
	.set_started	= itanium_set_started,
	.started	= itanium_started,
	.attached	= itanium_attached,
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
