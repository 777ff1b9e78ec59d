// SPDX-License-Identifier: MIT
/* Checking the options, and filling in what they and the events' names leave open */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

#define SAMPLING_FLAGS	(PERFMON_OPEN_SAMPLE | PERFMON_OPEN_RANDOM | PERFMON_OPEN_ADDRESS | \
			 PERFMON_OPEN_LOSSLESS | PERFMON_OPEN_MAPPINGS | PERFMON_OPEN_TASKS | \
			 PERFMON_OPEN_CALLERS | PERFMON_OPEN_FRAME_POINTERS)
#define PROCESS_FLAGS	(PERFMON_OPEN_PROCESS | PERFMON_OPEN_CHILDREN | PERFMON_OPEN_PRESENT_ONLY | \
			 PERFMON_OPEN_MEMBERS)
#define KNOWN_FLAGS	(PERFMON_OPEN_CPU | PERFMON_OPEN_CGROUP | PERFMON_OPEN_START | \
			 PERFMON_OPEN_ON_EXEC | PERFMON_OPEN_MULTIPLEX | PERFMON_OPEN_ANY_BUFFER | \
			 SAMPLING_FLAGS | PROCESS_FLAGS)
#define FIRST_OPTIONS_SIZE	40
#define MAX_OPTIONS_SIZE	4096

#define NS_PER_SECOND		1000000000
#define DEFAULT_STACK_SIZE	16384
#define DEFAULT_TURN_NS		4000000
/* Primes, so that samples do not always hit the same place in a loop */
#define FREQUENT_PERIOD		1000003
#define RARE_PERIOD		10007

static int copy_options(struct perfmon_options *options, const struct perfmon_options *given)
{
	*options = (struct perfmon_options){};
	if (given) {
		if (given->size < FIRST_OPTIONS_SIZE || given->size > MAX_OPTIONS_SIZE)
			return perfmon_fail(EINVAL, "options.size is %u; use PERFMON_OPTIONS()",
					    given->size);
		for (size_t i = sizeof(*options); i < given->size; i++)
			if (((const char *)given)[i])
				return perfmon_fail(E2BIG, "an option is newer than this library");
		memcpy(options, given, MIN(given->size, sizeof(*options)));
	}

	if (options->flags & ~KNOWN_FLAGS)
		return perfmon_fail(EINVAL, "options.flags has the unknown bits %#x",
				    options->flags & ~KNOWN_FLAGS);
	return 0;
}

static int choose_scope(struct perfmon *pm, uint32_t flags)
{
	if (!!(flags & PERFMON_OPEN_CPU) + !!(flags & PERFMON_OPEN_CGROUP) + !!(flags & PROCESS_FLAGS) > 1)
		return perfmon_fail(EINVAL, "the target is one of a CPU, a cgroup and a process");
	if (flags & PERFMON_OPEN_CHILDREN && flags & PERFMON_OPEN_PRESENT_ONLY)
		return perfmon_fail(EINVAL, "children cannot be followed if new threads are not");
	if (flags & PERFMON_OPEN_CPU)
		pm->scope = SCOPE_CPU;
	else if (flags & PERFMON_OPEN_CGROUP)
		pm->scope = SCOPE_CGROUP;
	else
		pm->scope = flags & PROCESS_FLAGS ? SCOPE_PROCESS : SCOPE_THREAD;
	return 0;
}

/* Such a scope has no thread of its own, and needs privilege. */
static bool watches_strangers(const struct perfmon *pm)
{
	return pm->scope == SCOPE_CPU || pm->scope == SCOPE_CGROUP;
}

static bool copies_stack(const struct perfmon_options *options)
{
	return options->flags & PERFMON_OPEN_CALLERS && !(options->flags & PERFMON_OPEN_FRAME_POINTERS);
}

static int check_options(const struct perfmon *pm, const struct perfmon_options *options)
{
	const char *scope = pm->scope == SCOPE_CPU ? "CPU" : "cgroup";

	if (options->engine > PERFMON_ENGINE_PERF)
		return perfmon_fail(EINVAL, "there is no engine %u", options->engine);
	if (options->period > INT64_MAX)
		return perfmon_fail(EINVAL, "the period must be below 2^63");
	if (options->frequency > PERFMON_MAX_FREQUENCY)
		return perfmon_fail(EINVAL, "the frequency may be at most %d", PERFMON_MAX_FREQUENCY);
	if (options->frequency && (options->period || options->flags & PERFMON_OPEN_RANDOM))
		return perfmon_fail(EINVAL, "a frequency chooses the periods, so they cannot be %s",
				    options->period ? "given too" : "random");
	if (options->stack_size && !copies_stack(options))
		return perfmon_fail(EINVAL, "stack_size is for PERFMON_OPEN_CALLERS, by unwind tables");
	if (options->stack_size > PERFMON_MAX_STACK_SIZE)
		return perfmon_fail(EINVAL, "stack_size may be at most %d", PERFMON_MAX_STACK_SIZE);
	if ((options->range_start || options->range_end) &&
	    (options->range_end <= options->range_start || !(options->flags & PERFMON_OPEN_ADDRESS)))
		return perfmon_fail(EINVAL, "a range is for PERFMON_OPEN_ADDRESS, and must end after it starts");
	if (watches_strangers(pm) && options->flags & PERFMON_OPEN_LOSSLESS)
		return perfmon_fail(EINVAL, "lossless sampling makes a thread wait; a %s cannot", scope);
	if (watches_strangers(pm) && options->flags & PERFMON_OPEN_ON_EXEC)
		return perfmon_fail(EINVAL, "only a thread can start at its exec, not a %s", scope);
	return 0;
}

static uint64_t default_period(const struct perfmon_event *event)
{
	if (event->flags & PERFMON_EVENT_TIME)
		return FREQUENT_PERIOD;
	switch (event_type(event)) {
	case PERFMON_GENERIC_SOFTWARE:
	case PERFMON_GENERIC_BREAKPOINT:
		return 1;
	case PERFMON_GENERIC_HARDWARE:
		if (event->config == PERF_COUNT_HW_CACHE_MISSES ||
		    event->config == PERF_COUNT_HW_BRANCH_MISSES)
			return RARE_PERIOD;
		return FREQUENT_PERIOD;
	default:
		return strcasestr(event->name, "miss") ? RARE_PERIOD : FREQUENT_PERIOD;
	}
}

/* A frequency starts from a short period, which the module lengthens within a few samples. */
static uint64_t first_period(const struct perfmon_event *event, const struct perfmon_options *options)
{
	if (!options->frequency)
		return options->period ?: default_period(event);
	if (event->flags & PERFMON_EVENT_TIME)
		return NS_PER_SECOND / options->frequency;
	return howmany(default_period(event), 32);
}

static bool gives_address(const struct perfmon_event *event)
{
	if (event_type(event) == PERFMON_GENERIC_SOFTWARE)
		return event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		       event->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		       event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ||
		       event->config == PERF_COUNT_SW_ALIGNMENT_FAULTS;
	if (event_type(event) == PERFMON_GENERIC_HARDWARE &&
	    (event->config == PERF_COUNT_HW_CPU_CYCLES ||
	     event->config == PERF_COUNT_HW_INSTRUCTIONS))
		return false;
	return true;
}

/* Give each event its levels and its period, where the name and the options do not. */
static int complete_events(struct perfmon *pm, const struct perfmon_options *options)
{
	for (unsigned int i = 0; i < pm->head.nr_events; i++) {
		struct perfmon_event *event = &pm->events[i].public;
		bool both = watches_strangers(pm) && event_type(event) != PERFMON_GENERIC_BREAKPOINT;

		event->levels = pm->events[i].asked_levels ?: both ? BOTH_LEVELS : PERFMON_LEVEL_USER;
		event->control &= ~(uint64_t)(PERFMON_GENERIC_USER | PERFMON_GENERIC_KERNEL);
		if (event->levels & PERFMON_LEVEL_USER)
			event->control |= PERFMON_GENERIC_USER;
		if (event->levels & PERFMON_LEVEL_KERNEL)
			event->control |= PERFMON_GENERIC_KERNEL;

		event->period = 0;
		if (options->flags & PERFMON_OPEN_SAMPLE)
			event->period = first_period(event, options);
		if (options->flags & PERFMON_OPEN_ADDRESS && !gives_address(event))
			return perfmon_fail(EINVAL, "event '%s' has no data address; %s", event->name,
					    "page faults, breakpoints and precise memory events do");
	}
	return 0;
}

/* @pm has its events. @given may be NULL. */
int perfmon_take_options(struct perfmon *pm, struct perfmon_options *options,
			 const struct perfmon_options *given)
{
	if (copy_options(options, given) || choose_scope(pm, options->flags) || check_options(pm, options))
		return -1;
	if (options->period || options->frequency || options->flags & SAMPLING_FLAGS)
		options->flags |= PERFMON_OPEN_SAMPLE;
	if (copies_stack(options))
		options->stack_size = roundup(options->stack_size ?: DEFAULT_STACK_SIZE, 8);
	if (options->flags & PERFMON_OPEN_FRAME_POINTERS)
		options->flags |= PERFMON_OPEN_CALLERS;
	if (options->flags & PERFMON_OPEN_CALLERS)
		options->flags |= PERFMON_OPEN_MAPPINGS;
	pm->has_callers = options->flags & PERFMON_OPEN_CALLERS;
	options->turn_ns = options->turn_ns ?: DEFAULT_TURN_NS;
	pm->target = pm->scope == SCOPE_CGROUP ? 0 : options->target;
	pm->adapts = options->frequency;
	return complete_events(pm, options);
}
