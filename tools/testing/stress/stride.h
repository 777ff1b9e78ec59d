/* SPDX-License-Identifier: GPL-2.0 */
#ifndef STRESS_STRIDE_H
#define STRESS_STRIDE_H

#include <stdlib.h>

/* Of a long series of cases, every nth is run. "make check" has no time for all. */
static inline unsigned int stride(void)
{
	return atoi(getenv("PERFMON_STRESS_STRIDE") ?: "") ?: 1;
}

#endif
