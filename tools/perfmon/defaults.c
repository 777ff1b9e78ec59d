// SPDX-License-Identifier: GPL-2.0
/* The events that stat and compare count unless told otherwise */
#include <errno.h>

#include "counts.h"

static const char **lacking;
static size_t nr_lacking;

/* Why the engine that will run refuses @event; PERFMON_E_NO_MODEL if there is no need to ask */
static uint32_t refusal_of(const char *event)
{
	bool is_direct = perf_lacks_the_pmu() && target.options.engine != PERFMON_ENGINE_PERF;
	struct perfmon_options options = PERFMON_OPTIONS(.engine = is_direct ? PERFMON_ENGINE_DIRECT :
										PERFMON_ENGINE_PERF);
	struct perfmon *pm;
	uint32_t reason;

	if (target.options.engine == PERFMON_ENGINE_DIRECT && !is_direct)
		return PERFMON_E_NO_MODEL;
	pm = perfmon_open(event, &options);
	reason = pm ? PERFMON_E_NONE : errno == ENOTSUP && is_direct ? PERFMON_E_NO_EVENT :
							      perfmon_last_error()->reason;
	perfmon_close(pm);
	return reason;
}

/* Any other refusal is no reason to drop the event: the real run reports it. */
static void add_unless_lacking(const char *event, uint32_t reason)
{
	if (reason == PERFMON_E_NO_EVENT || reason == PERFMON_E_BAD_EVENT || reason == PERFMON_E_PMU_BUSY)
		append(lacking, nr_lacking, event);
	else
		target_add_events(event);
}

void add_default_events(void)
{
	static const char *const hardware[] = { "instructions", "branches", "branch-misses" };
	uint32_t reason = refusal_of("cycles");

	target_add_events("task-clock,context-switches,cpu-migrations,page-faults");
	/* The direct engine will run, and every model of it has these two. */
	if (target.options.engine != PERFMON_ENGINE_PERF &&
	    (reason == PERFMON_E_NO_MODEL || reason == PERFMON_E_PMU_BUSY)) {
		target_add_events("cycles,instructions");
		return;
	}
	add_unless_lacking("cycles", reason);
	for (size_t i = 0; i < ARRAY_SIZE(hardware); i++)
		add_unless_lacking(hardware[i], refusal_of(hardware[i]));
}

/* As perf's -d, -dd and -ddd */
void add_detailed_events(unsigned int level)
{
	static const char *const events[][7] = {
		{ "L1-dcache-loads", "L1-dcache-load-misses", "LLC-loads", "LLC-load-misses" },
		{ "L1-icache-loads", "L1-icache-load-misses", "dTLB-loads", "dTLB-load-misses", "iTLB-loads",
		  "iTLB-load-misses" },
		{ "L1-dcache-prefetches", "L1-dcache-prefetch-misses" },
	};

	for (size_t i = 0; i < level && i < ARRAY_SIZE(events); i++) {
		for (const char *const *event = events[i]; *event; event++) {
			uint32_t reason = refusal_of(*event);

			add_unless_lacking(*event, reason == PERFMON_E_NO_MODEL ? PERFMON_E_NO_EVENT : reason);
		}
	}
}

void print_lacking_events(FILE *out)
{
	for (size_t i = 0; i < nr_lacking; i++)
		fprintf(out, "%s%s", i ? ", " : "\nNot available here: ", lacking[i]);
	if (nr_lacking)
		fputs(". 'perfmon doctor' says why.\n", out);
}
