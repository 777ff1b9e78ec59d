/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What POWER's drivers share. The numbering is libpfm 3's: IBM's MMCRs are our PMCs, and
 * IBM's PMC n is our PMD n.
 *
 * A counter has 32 bits and interrupts when the top one sets, which makes it a
 * 31-bit counter with a carry.
 */
#ifndef PERFMON_POWERPC_POWER_H
#define PERFMON_POWERPC_POWER_H

#include <asm/reg.h>

#include "engine/direct.h"
#include "reserve.h"

enum { PMC_MMCR0, PMC_MMCR1, PMC_MMCRA, PMC_MMCR2 };

#define COUNTER_WIDTH	31
#define SELECTED_PMDS	GENMASK_ULL(4, 1)
#define FIXED_PMDS	GENMASK_ULL(6, 5)	/* instructions and cycles */

#define MMCR0_FREEZE_ABOVE_USER	(MMCR0_FCS | MMCR0_FCHV)
#define MMCR0_LEVELS		(MMCR0_FREEZE_ABOVE_USER | MMCR0_FCP)
#define MMCR0_FORCED		(MMCR0_PMXE | MMCR0_FCECE | MMCR0_PMC1CE | MMCR0_PMCjCE)
#define MMCR0_INITIAL		(MMCR0_FC | MMCR0_FORCED | MMCR0_FREEZE_ABOVE_USER)

#define MMCR1_SELECTOR(n)	(0xffULL << (32 - 8 * (n)))
#define MMCR1_UNIT(n)		(0xfULL << (64 - 4 * (n)))	/* from POWER7 on */

#define COUNTER(n) { .name = "PMC" #n, .address = SPRN_PMC##n, .flags = PERFMON_PMD_IS_COUNTER }

/* Where Linux is the hypervisor, the kernel's level is that one. */
static __always_inline u64 power_kernel_as_hypervisor(u64 mmcr0)
{
	return (mmcr0 & ~MMCR0_FCHV) | (mmcr0 & MMCR0_FCS ? MMCR0_FCHV : 0);
}

bool perfmon_power_counts_kernel(unsigned int num, u64 value);

/* Each returns NULL unless this machine has such a PMU. */
struct perfmon_model *perfmon_power8_model(void);
struct perfmon_model *perfmon_older_power_model(void);
#ifdef PERFMON_HAS_CELL
struct perfmon_model *perfmon_cell_model(void);
#else
static inline struct perfmon_model *perfmon_cell_model(void)
{
	return NULL;
}
#endif

#endif
