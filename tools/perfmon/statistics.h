/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_STATISTICS_H
#define PERFMON_STATISTICS_H

#include "util.h"

#define MAX_RUNS	100000

/* One value from each run */
struct series {
	double *values;
	size_t count;
};

struct ratio {
	double value, low, high;
};

void series_add(struct series *series, double value);
double series_mean(const struct series *series);
double series_spread(const struct series *series);
double series_margin(const struct series *series, double confidence);
struct ratio series_ratio(const struct series *first, const struct series *second, double confidence);

#endif
