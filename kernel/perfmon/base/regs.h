/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A group of registers is a 64-bit mask, with bit n for register n.
 */
#ifndef PERFMON_BASE_REGS_H
#define PERFMON_BASE_REGS_H

#include <linux/bitops.h>
#include <linux/perfmon.h>

/* Visit each register number in a mask, lowest first. */
#define perfmon_for_each_reg(num, mask)						\
	for (u64 __left = (mask); __left && ((num) = __ffs64(__left), true);	\
	     __left &= __left - 1)

static inline bool perfmon_has_reg(u64 mask, unsigned int num)
{
	return num < PERFMON_MAX_REGS && (mask >> num & 1);
}

static inline void perfmon_assign_reg(u64 *mask, unsigned int num, bool on)
{
	*mask = (*mask & ~BIT_ULL(num)) | (u64)on << num;
}

#endif
