/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_ERROR_H
#define PERFMON_ERROR_H

#include <linux/compiler.h>
#include <linux/perfmon.h>

/*
 * Fill in @err and return the negative errno that goes with @reason. Whoever
 * walks a vector adds the element afterwards, with perfmon_blame().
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

int perfmon_check_flags(u64 flags, u64 known, struct perfmon_error *err);
int perfmon_check_exclusive(u64 flags, u64 pair, struct perfmon_error *err);
int perfmon_check_zero(const void *reserved, size_t size, struct perfmon_error *err);

#define perfmon_check_reserved(member, err) perfmon_check_zero(&(member), sizeof(member), err)

#endif
