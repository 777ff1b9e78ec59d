/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the direct driver needs of x86's kernel: MSRs, the APIC, and the right to use RDPMC.
 */
#ifndef PERFMON_KCOMPAT_X86_H
#define PERFMON_KCOMPAT_X86_H

#include <linux/mm_types.h>
#include <asm/apic.h>
#include <asm/msr.h>

#ifndef HAVE_NATIVE_RDMSRQ
#define native_wrmsrq	native_wrmsrl
#define native_rdmsrq	__rdmsr
#endif

/* apic_read() and apic_write() have become static calls that modules cannot make. */
static inline u32 perfmon_lvtpc_read(void)
{
	return apic->read(APIC_LVTPC);
}

static inline void perfmon_lvtpc_write(u32 value)
{
	apic->write(APIC_LVTPC, value);
}

/* Returns -ENODEV if the kernel's own driver has found no PMU that works. */
int perfmon_x86_find_pmu(void);

/*
 * The kernel sets CR4.PCE by a count in each address space, which it raises while a perf
 * event is mapped there. The caller of the first of these holds mmap_lock for writing.
 */
void perfmon_rdpmc_allow(struct mm_struct *mm);
void perfmon_rdpmc_forbid(struct mm_struct *mm);

static inline bool perfmon_rdpmc_is_allowed(const struct mm_struct *mm)
{
	return atomic_read(&mm->context.perf_rdpmc_allowed);
}

/* fork() copies that count, although the child gets none of the mappings that raised it. */
static inline void perfmon_rdpmc_disinherit(struct mm_struct *child)
{
	atomic_set(&child->context.perf_rdpmc_allowed, 0);
}

/* On this CPU, now. An administrator can overrule the count either way, in sysfs. */
static inline bool perfmon_rdpmc_is_on(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

#endif
