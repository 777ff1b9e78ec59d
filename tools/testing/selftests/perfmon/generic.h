/* SPDX-License-Identifier: GPL-2.0 */
/* Programming the generic model */
#ifndef SELFTEST_GENERIC_H
#define SELFTEST_GENERIC_H

#include "lib/device.h"

#define USER		PERFMON_GENERIC_USER
#define HARDWARE	(PERFMON_GENERIC_HARDWARE | USER)
#define RAW		(PERFMON_GENERIC_RAW | USER)

static inline int describe(int fd, __u16 set, int counter, __u64 control, __u64 config)
{
	struct perfmon_pmc pmcs[] = {
		{ PERFMON_GENERIC_CONFIG(counter), set, .value = config },
		{ PERFMON_GENERIC_CONTROL(counter), set, .value = control },
	};

	return pm_call(fd, PERFMON_IOC_WRITE_PMCS, pmcs, 2);
}

#endif
