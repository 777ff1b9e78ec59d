/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_KCOMPAT_SAMPLE_H
#define PERFMON_KCOMPAT_SAMPLE_H

#include <linux/perf_event.h>

/* A sample's data address, or 0. Older kernels always fill the field in; newer ones say if. */
static inline u64 perfmon_sample_address(const struct perf_sample_data *data)
{
#ifdef HAVE_PERF_SAMPLE_FLAGS
	if (!(data->sample_flags & PERF_SAMPLE_ADDR))
		return 0;
#endif
	return data->addr;
}

#endif
