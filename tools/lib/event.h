/* SPDX-License-Identifier: MIT */
/*
 * What the library and the command both need to know about an event and its
 * count. Not part of the library's interface; the command links attr.c too.
 */
#ifndef LIBPERFMON_EVENT_H
#define LIBPERFMON_EVENT_H

#include <libperfmon.h>
#include <stdbool.h>

struct perf_event_attr;

static inline enum perfmon_generic_type event_type(const struct perfmon_event *event)
{
	return event->control & PERFMON_GENERIC_TYPE_MASK;
}

static inline bool event_needs_pmu(const struct perfmon_event *event)
{
	return event_type(event) != PERFMON_GENERIC_SOFTWARE &&
	       event_type(event) != PERFMON_GENERIC_BREAKPOINT;
}

/* The type of the one kind of core on which the event counts, or 0 for every kind */
static inline unsigned int event_core_kind(const struct perfmon_event *event)
{
	return event->control / PERFMON_GENERIC_PMU(1ULL);
}

/* An estimate of the count, had the event had a counter all the time */
static inline uint64_t count_scaled(const struct perfmon_count *count)
{
	if (!count->active_ns || count->active_ns >= count->total_ns)
		return count->value;
	return (long double)count->value * count->total_ns / count->active_ns;
}

#pragma GCC visibility push(hidden)

void perfmon_event_to_attr(const struct perfmon_event *event, struct perf_event_attr *attr);
bool perfmon_event_from_attr(struct perfmon_event *event, const struct perf_event_attr *attr);

#pragma GCC visibility pop

#endif
