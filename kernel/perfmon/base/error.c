// SPDX-License-Identifier: GPL-2.0
/*
 * Refusals: every one has a reason, and every reason has one errno.
 */
#include <linux/errno.h>

#include "error.h"

static int errno_of(enum perfmon_reason reason)
{
	switch (reason) {
	case PERFMON_E_FAULT:
		return -EFAULT;
	case PERFMON_E_NO_MEMORY:
	case PERFMON_E_MEMLOCK:
	case PERFMON_E_BUFFER_TOTAL:
		return -ENOMEM;
	case PERFMON_E_INTERRUPTED:
		return -EINTR;
	case PERFMON_E_TOO_LONG:
	case PERFMON_E_BUFFER_LARGE:
		return -E2BIG;
	case PERFMON_E_CREATED:
		return -EEXIST;
	case PERFMON_E_NO_MODEL:
		return -ENODEV;
	case PERFMON_E_TOO_MANY_SETS:
	case PERFMON_E_TOO_MANY_EVENTS:
	case PERFMON_E_USER_EVENTS:
		return -ENOSPC;
	case PERFMON_E_LOADED:
	case PERFMON_E_NOT_MASKED:
	case PERFMON_E_THREAD_BUSY:
	case PERFMON_E_CPU_BUSY:
	case PERFMON_E_PMU_BUSY:
	case PERFMON_E_DEBUG_BUSY:
	case PERFMON_E_NO_COUNTER:
		return -EBUSY;
	case PERFMON_E_NO_THREAD:
		return -ESRCH;
	case PERFMON_E_KERNEL_THREAD:
	case PERFMON_E_THREAD_ACCESS:
	case PERFMON_E_BLOCK_ACCESS:
	case PERFMON_E_CPU_ACCESS:
	case PERFMON_E_KERNEL_ACCESS:
	case PERFMON_E_LOCKDOWN:
		return -EPERM;
	case PERFMON_E_NO_CGROUP:
		return -EBADF;
	case PERFMON_E_NO_FILE:
	case PERFMON_E_NO_EVENT:
	case PERFMON_E_FOREIGN_EVENT:
		return -ENOENT;
	case PERFMON_E_NO_CALLERS:
	case PERFMON_E_NO_INTERRUPT:
	case PERFMON_E_KERNEL_SUPPORT:
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

int perfmon_refuse(struct perfmon_error *err, enum perfmon_reason reason,
		   enum perfmon_field field, u64 value)
{
	if (!err)
		return errno_of(reason);
	*err = (struct perfmon_error) {
		.reason = reason,
		.field = field,
		.index = PERFMON_NO_INDEX,
		.reg = PERFMON_NO_REG,
		.value = value,
	};
	return errno_of(reason);
}
