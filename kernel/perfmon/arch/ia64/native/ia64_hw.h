/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the driver does to an Itanium processor and to its kernel. The
 * simulator has a header of the same name; the code above is the same on both.
 */
#ifndef PERFMON_IA64_HW_H
#define PERFMON_IA64_HW_H

#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/sched.h>
#include <linux/topology.h>
#include <asm/intrinsics.h>
#include <asm/irq_regs.h>
#include <asm/kregs.h>
#include <asm/processor.h>
#include <asm/ptrace.h>

#if __has_include("asm/pmu_hooks.h")
#include <asm/pmu_hooks.h>
#define ia64_hw_kernel_patched()	true
#define ia64_hw_set_hooks(hooks)	rcu_assign_pointer(ia64_pmu_hooks, hooks)
#else
/* Enough to build a module that says, when loaded, what this kernel lacks */
#include "arch/ia64/hooks_abi.h"
#define ia64_hw_kernel_patched()	false
#define ia64_hw_set_hooks(hooks)	((void)(hooks))
#endif

static inline int ia64_hw_request_irq(irq_handler_t handler)
{
	return request_irq(IA64_PERFMON_VECTOR, handler, IRQF_NO_THREAD, KBUILD_MODNAME, NULL);
}

static inline void ia64_hw_free_irq(void)
{
	free_irq(IA64_PERFMON_VECTOR, NULL);
}

/* ia64 has no interrupt for irq_work, which would wait for the next tick. */
static inline void ia64_hw_run_irq_work(void)
{
	irq_work_run();
}

static inline unsigned int ia64_hw_cpu_family(void)
{
	return ia64_get_cpuid(3) >> 24 & 0xff;
}

static inline bool ia64_hw_threads_on(void)
{
	return cpumask_weight(topology_sibling_cpumask(raw_smp_processor_id())) > 1;
}

/* Register writes take effect only after this. */
static inline void ia64_hw_serialize(void)
{
	ia64_srlz_i();
}

static inline u64 ia64_hw_get_pmc(unsigned int n)
{
	return ia64_get_pmc((u64)n);
}

static inline void ia64_hw_set_pmc(unsigned int n, u64 value)
{
	ia64_set_pmc((u64)n, value);
}

static inline u64 ia64_hw_get_pmd(unsigned int n)
{
	return ia64_get_pmd((u64)n);
}

static inline void ia64_hw_set_pmd(unsigned int n, u64 value)
{
	ia64_set_pmd((u64)n, value);
}

static inline void ia64_hw_set_ibr(unsigned int n, u64 value)
{
	ia64_set_ibr((u64)n, value);
}

static inline void ia64_hw_set_dbr(unsigned int n, u64 value)
{
	ia64_set_dbr(n, value);
}

static inline void ia64_hw_set_pmv(u64 value)
{
	ia64_setreg(_IA64_REG_CR_PMV, value);
}

static inline u64 ia64_hw_get_dcr(void)
{
	return ia64_getreg(_IA64_REG_CR_DCR);
}

static inline void ia64_hw_set_dcr(u64 value)
{
	ia64_setreg(_IA64_REG_CR_DCR, value);
}

/* Set psr.up and psr.pp, for the running kernel code, to those in @bits. */
static inline void ia64_hw_set_kernel_psr(u64 bits)
{
	struct pt_regs *interrupted = get_irq_regs();

	ia64_rsm(IA64_PSR_UP | IA64_PSR_PP);
	if (bits & IA64_PSR_PP)
		ia64_ssm(IA64_PSR_PP);
	if (bits & IA64_PSR_UP)
		ia64_ssm(IA64_PSR_UP);
	/* A return to kernel code carries psr.pp over, but not psr.up. */
	if (interrupted && interrupted != task_pt_regs(current))
		ia64_psr(interrupted)->up = !!(bits & IA64_PSR_UP);
}

/* The PSR with which @task will return to user level */
static inline u64 ia64_hw_get_user_psr(struct task_struct *task)
{
	return task_pt_regs(task)->cr_ipsr;
}

static inline void ia64_hw_set_user_psr(struct task_struct *task, u64 psr)
{
	task_pt_regs(task)->cr_ipsr = psr;
}

static inline bool ia64_hw_ptrace_has_debug_regs(struct task_struct *task)
{
	return READ_ONCE(task->thread.flags) & IA64_THREAD_DBG_VALID;
}

/* The debug registers are always there; the simulator has to borrow some. */
static inline int ia64_hw_get_debug_regs(void)
{
	return 0;
}

static inline void ia64_hw_put_debug_regs(void)
{
}

#endif
