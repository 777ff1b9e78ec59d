/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_BASE_ERROR_H
#define PERFMON_BASE_ERROR_H

#include <linux/compiler.h>
#include <linux/perfmon.h>
#include <linux/string.h>

/*
 * Fill in @err and return the negative errno that goes with @reason. Whoever
 * walks a vector adds the element afterwards, with perfmon_blame(). @err is NULL
 * for a command that was given no argument.
 */
int __cold perfmon_refuse(struct perfmon_error *err, enum perfmon_reason reason,
			  enum perfmon_field field, u64 value);

static inline int perfmon_fail(struct perfmon_error *err, enum perfmon_reason reason)
{
	return perfmon_refuse(err, reason, PERFMON_F_NONE, 0);
}

static inline void perfmon_blame(struct perfmon_error *err, u32 index, u16 reg, u16 set)
{
	err->index = index;
	err->reg = reg;
	err->set = set;
}

static inline int perfmon_check_flags(u64 flags, u64 known, struct perfmon_error *err)
{
	if (flags & ~known)
		return perfmon_refuse(err, PERFMON_E_UNKNOWN_FLAG, PERFMON_F_FLAGS, flags & ~known);
	return 0;
}

static inline int perfmon_check_exclusive(u64 flags, u64 pair, struct perfmon_error *err)
{
	if ((flags & pair) == pair)
		return perfmon_refuse(err, PERFMON_E_FLAG_CONFLICT, PERFMON_F_FLAGS, pair);
	return 0;
}

static inline int perfmon_check_zero(const void *reserved, size_t size, struct perfmon_error *err)
{
	if (memchr_inv(reserved, 0, size))
		return perfmon_refuse(err, PERFMON_E_RESERVED, PERFMON_F_RESERVED, 0);
	return 0;
}

#define perfmon_check_reserved(member, err) perfmon_check_zero(&(member), sizeof(member), err)

#endif
