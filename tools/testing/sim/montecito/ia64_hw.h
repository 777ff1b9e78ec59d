/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for kernel/perfmon/arch/ia64/native/ia64_hw.h, which explains each call */
#ifndef PERFMON_IA64_HW_H
#define PERFMON_IA64_HW_H

#include <linux/bits.h>
#include <linux/interrupt.h>

#include "../../../../kernel/perfmon/arch/ia64/hooks_abi.h"

#define IA64_PSR_UP	BIT_ULL(2)
#define IA64_PSR_SP	BIT_ULL(20)
#define IA64_PSR_PP	BIT_ULL(21)
#define IA64_DCR_PP	BIT_ULL(0)

bool ia64_hw_kernel_patched(void);
void ia64_hw_set_hooks(const struct ia64_pmu_hooks *hooks);
int ia64_hw_request_irq(irq_handler_t handler);
void ia64_hw_free_irq(void);
static inline void ia64_hw_run_irq_work(void) { }

unsigned int ia64_hw_cpu_family(void);
bool ia64_hw_threads_on(void);
static inline void ia64_hw_serialize(void) { }
u64 ia64_hw_get_pmc(unsigned int n);
void ia64_hw_set_pmc(unsigned int n, u64 value);
u64 ia64_hw_get_pmd(unsigned int n);
void ia64_hw_set_pmd(unsigned int n, u64 value);
void ia64_hw_set_ibr(unsigned int n, u64 value);
void ia64_hw_set_dbr(unsigned int n, u64 value);
void ia64_hw_set_pmv(u64 value);
u64 ia64_hw_get_dcr(void);
void ia64_hw_set_dcr(u64 value);

void ia64_hw_set_kernel_psr(u64 bits);
u64 ia64_hw_get_user_psr(struct task_struct *task);
void ia64_hw_set_user_psr(struct task_struct *task, u64 psr);

bool ia64_hw_ptrace_has_debug_regs(struct task_struct *task);
int ia64_hw_get_debug_regs(void);
void ia64_hw_put_debug_regs(void);

#endif
