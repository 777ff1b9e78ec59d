// SPDX-License-Identifier: GPL-2.0
/* The library's read with no system call, as a program would use it */
#include <libperfmon.h>
#include <stdio.h>

#include "bench.h"

#define READS	1024

static uint64_t values[NR_EVENTS];

static double read_batch(void *pm)
{
	__u64 begin = now();
	int i, flags = 0;

	for (i = 0; i < READS; i++)
		flags |= perfmon_read(pm, values, NR_EVENTS);
	require(!flags);
	return (double)(now() - begin) / READS;
}

double cost_of_self_read(void)
{
	struct perfmon_options options = PERFMON_OPTIONS(.flags = PERFMON_OPEN_START,
							 .engine = PERFMON_ENGINE_DIRECT);
	struct perfmon *pm = perfmon_open("r1001e,r20002,r3001e,r40002", &options);
	uint64_t by_ioctl[NR_EVENTS];
	double cost;
	int i;

	if (!pm)
		fprintf(stderr, "%s\n", perfmon_errmsg());
	require(pm);
	cost = median_of(read_batch, pm);

	must(perfmon_read_ioctl(pm, by_ioctl, NR_EVENTS));
	for (i = 0; i < NR_EVENTS; i++)
		require(values[i] > READS && values[i] < by_ioctl[i] &&
			by_ioctl[i] - values[i] < values[i] / 10);
	perfmon_close(pm);
	return cost;
}
