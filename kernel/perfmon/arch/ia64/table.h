/* SPDX-License-Identifier: GPL-2.0 */
/* Shorthand for the tables of registers */
#ifndef PERFMON_IA64_TABLE_H
#define PERFMON_IA64_TABLE_H

#include "ia64.h"

#define FILTER_PMC(n, first, mask) \
	[n] = { .name = "PMC" #n, .address = n, .initial = first, .writable = mask }

/* @pm is the bit that puts the monitor under psr.pp instead of psr.up. */
#define MONITOR_PMC(n, first, mask, pm, data)						\
	[n] = { .name = "PMC" #n, .address = n, .initial = first, .writable = mask,	\
		.system_wide = BIT_ULL(pm), .pmds = data }

#define COUNTER_PMC(n, first, mask)	MONITOR_PMC(n, first, mask, 6, BIT_ULL(n))

/*
 * An even debug register holds an address, an odd one its mask and levels. The
 * bits above those would arm a breakpoint.
 */
#define DEBUG_REG(kind, n) \
	{ .name = #kind #n, .address = n, .writable = GENMASK_ULL((n) % 2 ? 59 : 63, 0) }

#define DEBUG_REGS(kind)								\
	[FIRST_##kind] =								\
	DEBUG_REG(kind, 0), DEBUG_REG(kind, 1), DEBUG_REG(kind, 2), DEBUG_REG(kind, 3),	\
	DEBUG_REG(kind, 4), DEBUG_REG(kind, 5), DEBUG_REG(kind, 6), DEBUG_REG(kind, 7)

/* PMC0 to 3, the freeze bit and the overflow status, are the driver's alone. */
#define COMMON_PMCS									\
	[0] = { .name = "PMC0", .initial = PMC0_FREEZE },				\
	FILTER_PMC(1, 0, 0), FILTER_PMC(2, 0, 0), FILTER_PMC(3, 0, 0),			\
	DEBUG_REGS(IBR), DEBUG_REGS(DBR)

#define PMD(n, kind, others) \
	[n] = { .name = "PMD" #n, .address = n, .flags = kind, .group = others }

#define COUNTER_PMD(n)		PMD(n, PERFMON_PMD_IS_COUNTER, 0)
#define ADDRESS_PMD(n, others)	PMD(n, PERFMON_PMD_IS_ADDRESS, others)
#define DATA_PMD(n, others)	PMD(n, PERFMON_PMD_IS_ADDRESS | PERFMON_PMD_IS_DATA, others)
#define CAPTURE_PMD(n, others)	PMD(n, 0, others)

#endif
