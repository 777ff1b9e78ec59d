// SPDX-License-Identifier: GPL-2.0
/* What a count says beside another: instructions per cycle, miss rates, CPUs used */
#include <linux/perf_event.h>
#include <string.h>

#include "counts.h"

#define CACHE_MISS	((uint64_t)PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static bool is_event(const struct perfmon_event *event, uint64_t config, const char *const *names)
{
	if (event_type(event) == PERFMON_GENERIC_HARDWARE)
		return event->config == config;
	while (*names && strcasecmp(*names, event->name))
		names++;
	return *names;
}

static bool is_cycles(const struct perfmon_event *event)
{
	static const char *const names[] = {
		"PM_RUN_CYC", "UNHALTED_CORE_CYCLES", "CPU_CLK_UNHALTED", "CYCLES_NOT_IN_HALT", NULL
	};

	return is_event(event, PERF_COUNT_HW_CPU_CYCLES, names);
}

static bool is_instructions(const struct perfmon_event *event)
{
	static const char *const names[] = {
		"PM_RUN_INST_CMPL", "INSTRUCTION_RETIRED", "INSTRUCTIONS_RETIRED",
		"RETIRED_INSTRUCTIONS", NULL
	};

	return is_event(event, PERF_COUNT_HW_INSTRUCTIONS, names);
}

/* Whether @part counts some of what @whole does. Returns what those are, or NULL. */
static const char *is_missed_part_of(const struct perfmon_event *part, const struct perfmon_event *whole)
{
	if (event_type(part) != event_type(whole))
		return NULL;
	if (event_type(part) == PERFMON_GENERIC_CACHE && part->config & CACHE_MISS &&
	    whole->config == (part->config & ~CACHE_MISS))
		return "% of accesses";
	if (event_type(part) != PERFMON_GENERIC_HARDWARE)
		return NULL;
	if (part->config == PERF_COUNT_HW_BRANCH_MISSES && whole->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
		return "% of branches";
	if (part->config == PERF_COUNT_HW_CACHE_MISSES && whole->config == PERF_COUNT_HW_CACHE_REFERENCES)
		return "% of references";
	return NULL;
}

/* @counted_ns is the time for which the counting was on. */
struct metric metric_of(const struct perfmon_count *counts, unsigned int index, uint64_t counted_ns)
{
	const struct perfmon_event *event = perfmon_event(session.first, index);
	double count = counts[index].scaled;

	/* A whole CPU's clock also runs while it is idle. */
	if (event->flags & PERFMON_EVENT_TIME && counted_ns && !target.cpus.count)
		return (struct metric){ count / counted_ns, "CPUs used" };

	for (unsigned int i = 0; counts[index].active_ns && i < perfmon_nr_events(session.first); i++) {
		const struct perfmon_event *other = perfmon_event(session.first, i);

		if (other->levels != event->levels || event_core_kind(other) != event_core_kind(event) ||
		    !counts[i].value || counts[i].flags & PERFMON_COUNT_CLOCK)
			continue;
		if (is_instructions(event) && is_cycles(other))
			return (struct metric){ count / counts[i].scaled, PER_CYCLE };
		if (is_missed_part_of(event, other))
			return (struct metric){ 100 * count / counts[i].scaled, is_missed_part_of(event, other) };
	}
	return (struct metric){ -1, "" };
}
