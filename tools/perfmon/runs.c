// SPDX-License-Identifier: GPL-2.0
/* Counting a command again and again */
#include <stdlib.h>

#include "runs.h"

int runs_add(struct runs *runs)
{
	int status = session_run(&(struct session_ops){});
	unsigned int nr_events = perfmon_nr_events(session.first);
	struct perfmon_count *counts;
	struct monitor *monitor;

	/* A run that a signal has cut short would spoil the others. */
	if (session_was_interrupted() && runs->elapsed.count)
		return status;
	counts = counts_alloc();
	for_each_monitor(monitor) {
		counts_add_monitor(counts, monitor);
		runs->gaps |= monitor_gaps(monitor);
	}
	counts_rescale(counts);

	runs->sums = runs->sums ?: counts_alloc();
	runs->events = runs->events ?: must(calloc(nr_events, sizeof(*runs->events)));
	counts_add(runs->sums, counts);
	for (unsigned int i = 0; i < nr_events; i++)
		if (count_had_counter(&counts[i]) || !counts[i].total_ns)
			series_add(&runs->events[i], counts[i].scaled);
	series_add(&runs->elapsed, session.finished - session.started);
	series_add(&runs->counted, region_counted_ns());
	series_add(&runs->user, session.user_ns);
	series_add(&runs->system, session.system_ns);
	free(counts);
	return status;
}

const struct perfmon_count *runs_mean_counts(struct runs *runs)
{
	size_t count = runs->elapsed.count;

	for (unsigned int i = 0; i < perfmon_nr_events(session.first); i++) {
		runs->sums[i].value = (runs->sums[i].value + count / 2) / count;
		runs->sums[i].scaled = series_mean(&runs->events[i]) + 0.5;
		runs->sums[i].active_ns /= count;
		runs->sums[i].total_ns /= count;
	}
	return runs->sums;
}
