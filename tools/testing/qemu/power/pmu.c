// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A PMU for QEMU's PPC970, POWER5+ and POWER7 to POWER10, in place of its own power8-pmu.c.
 * Documentation/emulated-pmu.md tells what it does.
 *
 * It needs -icount, and counts from the number of instructions that this CPU has run.
 * The counters catch up whenever a register is touched or the privilege level changes.
 * A CPU's run is cut so that it ends as the first of them turns negative.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "hw/ppc/ppc.h"
#include "system/cpu-timers.h"

#include "cpu-models.h"
#include "helper_regs.h"
#include "pmu-run.h"
#include "power8-pmu.h"

#define MMCR0_FCS		PPC_BIT(33)
#define MMCR0_FCH		PPC_BIT(63)
/* Each counter has nine bits of MMCR2. */
#define MMCR2_FCS(n)		PPC_BIT(9 * ((n) - 1))
#define MMCR2_FCP(n)		PPC_BIT(9 * ((n) - 1) + 1)
#define MMCR2_FCH(n)		PPC_BIT(9 * ((n) - 1) + 6)

#define PMC(env, n)		((env)->spr[SPR_POWER_PMC1 + (n) - 1])

enum family { PPC970, POWER5P, POWER7_AND_LATER };
enum event { NOTHING, CYCLES, INSTRUCTIONS };

static enum family family_of(CPUPPCState *env)
{
	if (env->excp_model != POWERPC_EXCP_970)
		return POWER7_AND_LATER;
	return env->spr[SPR_PVR] >> 16 == CPU_POWERPC_POWER5P_v21 >> 16 ? POWER5P : PPC970;
}

static unsigned int nr_counters(CPUPPCState *env)
{
	return family_of(env) == PPC970 ? 8 : 6;
}

/* Counters 5 and 6 of POWER5+ never freeze, and never interrupt. */
static bool runs_freely(CPUPPCState *env, unsigned int n)
{
	return family_of(env) == POWER5P && n >= 5;
}

static enum event ppc970_event(CPUPPCState *env, unsigned int n)
{
	unsigned int selector = n <= 2 ? extract64(env->spr[SPR_POWER_MMCR0], 15 - 7 * n, 5) :
					 extract64(env->spr[SPR_POWER_MMCR1], 42 - 5 * n, 5);

	if (selector == 0xf || (n == 1 && selector == 0x5))
		return CYCLES;
	return selector == 0x9 ? INSTRUCTIONS : NOTHING;
}

static enum event selected_event(CPUPPCState *env, unsigned int n)
{
	unsigned int selector;

	if (family_of(env) == PPC970)
		return ppc970_event(env, n);
	if (n >= 5)
		return n == 5 ? INSTRUCTIONS : CYCLES;

	selector = extract64(env->spr[SPR_POWER_MMCR1], 32 - 8 * n, 8);
	if (family_of(env) == POWER5P) {
		if (selector == 0x1e || (n == 1 && selector == 0x0a))
			return CYCLES;
		return n <= 2 && selector == 0x12 ? INSTRUCTIONS : NOTHING;
	}
	if (selector == 0x1e || (n == 1 && selector == 0xf0) || (n == 2 && selector == 0xf4))
		return CYCLES;
	return selector == 0x02 || (n == 4 && selector == 0xfa) ? INSTRUCTIONS : NOTHING;
}

static bool is_frozen(CPUPPCState *env, unsigned int n)
{
	target_ulong mmcr0 = env->spr[SPR_POWER_MMCR0], mmcr2 = env->spr[SPR_POWER_MMCR2];

	if (runs_freely(env, n))
		return false;
	/* The 970 has a selector where the others have these two bits. */
	if (mmcr0 & MMCR0_FC || (family_of(env) != PPC970 && mmcr0 & (n <= 4 ? MMCR0_FC14 : MMCR0_FC56)))
		return true;
	if (env->pmu_level & R_MSR_PR_MASK)
		return mmcr0 & MMCR0_FCP || (n <= 6 && mmcr2 & MMCR2_FCP(n));
	if (env->pmu_level & MSR_HVB)
		return mmcr0 & MMCR0_FCH || (n <= 6 && mmcr2 & MMCR2_FCH(n));
	return mmcr0 & MMCR0_FCS || (n <= 6 && mmcr2 & MMCR2_FCS(n));
}

/* What each instruction now adds to counter @n. A cycle is a nanosecond. */
static uint64_t rate(CPUPPCState *env, unsigned int n)
{
	enum event event = is_frozen(env, n) ? NOTHING : selected_event(env, n);

	return event == CYCLES ? icount_to_ns(1) : event == INSTRUCTIONS;
}

static bool may_alert(CPUPPCState *env, unsigned int n)
{
	return !runs_freely(env, n) && env->spr[SPR_POWER_MMCR0] & (n == 1 ? MMCR0_PMC1CE : MMCR0_PMCjCE);
}

static void catch_up(CPUPPCState *env)
{
	uint64_t instructions;

	/* This books what the running CPU has done so far. */
	icount_get_raw();
	instructions = env_cpu(env)->executed - env->pmu_base_time;
	env->pmu_base_time += instructions;
	for (unsigned int n = 1; instructions && n <= nr_counters(env); n++)
		PMC(env, n) = (uint32_t)(PMC(env, n) + instructions * rate(env, n));
}

static void alert_if_negative(CPUPPCState *env)
{
	target_ulong *mmcr0 = &env->spr[SPR_POWER_MMCR0];

	for (unsigned int n = 1; n <= nr_counters(env); n++) {
		if (PMC(env, n) < PMC_COUNTER_NEGATIVE_VAL || !may_alert(env, n))
			continue;
		if (*mmcr0 & MMCR0_FCECE)
			*mmcr0 |= MMCR0_FC;
		if (*mmcr0 & MMCR0_PMAE)
			*mmcr0 = (*mmcr0 & ~MMCR0_PMAE) | MMCR0_PMAO;
	}
	if (!(*mmcr0 & MMCR0_PMAO) != !(env->pending_interrupts & PPC_INTERRUPT_PERFM))
		ppc_set_irq(env_archcpu(env), PPC_INTERRUPT_PERFM, !!(*mmcr0 & MMCR0_PMAO));
}

/* How many instructions may run before a counter turns negative */
int64_t pmu_allowance(CPUState *cpu)
{
	CPUPPCState *env = cpu_env(cpu);
	int64_t soonest = INT64_MAX;

	for (unsigned int n = 1; n <= nr_counters(env); n++)
		if (may_alert(env, n) && rate(env, n) && PMC(env, n) < PMC_COUNTER_NEGATIVE_VAL)
			soonest = MIN(soonest, DIV_ROUND_UP(PMC_COUNTER_NEGATIVE_VAL - PMC(env, n), rate(env, n)));
	return soonest;
}

void pmu_run_ended(CPUState *cpu)
{
	catch_up(cpu_env(cpu));
	alert_if_negative(cpu_env(cpu));
}

/* After catch_up() and a change, which may be in the middle of a run */
static void look_ahead(CPUPPCState *env)
{
	CPUState *cpu = env_cpu(env);

	alert_if_negative(env);
	cpu->icount_budget = MIN(cpu->icount_budget, pmu_allowance(cpu));
	cpu->neg.icount_decr.u16.low = MIN(cpu->icount_budget, UINT16_MAX);
	cpu->icount_extra = cpu->icount_budget - cpu->neg.icount_decr.u16.low;
}

/* The MSR has been written. */
void pmu_msr_updated(CPUPPCState *env)
{
	target_ulong level = env->msr & (R_MSR_PR_MASK | MSR_HVB);

	if (level == env->pmu_level)
		return;
	catch_up(env);
	env->pmu_level = level;
	look_ahead(env);
}

/* Also after a reset, and when a snapshot has been loaded */
void pmu_mmcr01a_updated(CPUPPCState *env)
{
	hreg_update_pmu_hflags(env);
}

static void store(CPUPPCState *env, unsigned int spr, target_ulong value)
{
	catch_up(env);
	env->spr[spr] = value;
	look_ahead(env);
	hreg_update_pmu_hflags(env);
}

void helper_store_mmcr0(CPUPPCState *env, target_ulong value)
{
	store(env, SPR_POWER_MMCR0, value);
}

void helper_store_mmcr1(CPUPPCState *env, uint64_t value)
{
	store(env, SPR_POWER_MMCR1, value);
}

void helper_store_mmcrA(CPUPPCState *env, uint64_t value)
{
	env->spr[SPR_POWER_MMCRA] = value;
}

/* hooks.patch sends MMCR2 here too. */
void helper_store_pmc(CPUPPCState *env, uint32_t spr, uint64_t value)
{
	store(env, spr, spr == SPR_POWER_MMCR2 ? value : (uint32_t)value);
}

target_ulong helper_read_pmc(CPUPPCState *env, uint32_t spr)
{
	catch_up(env);
	return env->spr[spr];
}

/* Translated code calls these two only while pmc_ins_cnt is set, which it never is. */
void helper_handle_pmc5_overflow(CPUPPCState *env)
{
	g_assert_not_reached();
}

void helper_insns_inc(CPUPPCState *env, uint32_t instructions)
{
	g_assert_not_reached();
}

void cpu_ppc_pmu_init(CPUPPCState *env)
{
}
