/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PERFMON_RUNS_H
#define PERFMON_RUNS_H

#include "counts.h"

/* What some runs of one command have counted. Times are in nanoseconds. */
struct runs {
	struct series *events;		/* scaled; a run in which an event was not counted is left out */
	struct series elapsed, counted, user, system;
	struct perfmon_count *sums;
	unsigned int gaps;		/* GAP_*, that concern all events */
};

/* Run the target once more. Returns as session_run() does, and leaves the session open. */
int runs_add(struct runs *runs);
/* This ends the adding. */
const struct perfmon_count *runs_mean_counts(struct runs *runs);

#endif
