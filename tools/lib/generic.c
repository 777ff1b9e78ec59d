// SPDX-License-Identifier: MIT
/* Events on the generic model, which takes them as they are */
#include <stdio.h>

#include "internal.h"

#define ALL_COUNTERS		(BIT(PERFMON_GENERIC_COUNTERS) - 1)
/* Asking libpfm4 is slow, and every PMU has this many even with the watchdog on. */
#define SURE_COUNTERS		2
#define USUAL_COUNTERS		4

static bool needs_pmu(const struct perfmon_event *event)
{
	return event_type(event) != PERFMON_GENERIC_SOFTWARE &&
	       event_type(event) != PERFMON_GENERIC_BREAKPOINT;
}

static bool watchdog_is_on(void)
{
	FILE *file = fopen("/proc/sys/kernel/nmi_watchdog", "re");
	bool on = file && fgetc(file) == '1';

	if (file)
		fclose(file);
	return on;
}

/* How many hardware events can be sure of a counter at the same time */
static unsigned int pmu_capacity(void)
{
	static unsigned int known;
	unsigned int capacity = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (capacity)
		return capacity;
	capacity = perfmon_hardware_counters() ?: USUAL_COUNTERS;
	/* With four or fewer, the watchdog has a fixed counter or none. */
	if (capacity > USUAL_COUNTERS && watchdog_is_on())
		capacity--;
	__atomic_store_n(&known, capacity, __ATOMIC_RELAXED);
	return capacity;
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	(void)event;
	return ALL_COUNTERS;
}

static uint64_t free_counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	return event_type(event) == PERFMON_GENERIC_SOFTWARE ? ALL_COUNTERS : 0;
}

static bool fits(const struct perfmon_event *event, const struct perfmon_event *const *others)
{
	unsigned int taken = 0;

	if (!needs_pmu(event))
		return true;
	for (int pmd = 0; pmd < MAX_PMDS; pmd++) {
		if (!others[pmd] || !needs_pmu(others[pmd]))
			continue;
		if (perfmon_power_clash(event, others[pmd]))
			return false;
		taken++;
	}
	return taken < SURE_COUNTERS || taken < pmu_capacity();
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;

	(void)model;
	for (int pmd = 0; pmd < MAX_PMDS; pmd++) {
		const struct perfmon_event *event = by_pmd[pmd];

		if (!event)
			continue;
		pmcs[count].num = PERFMON_GENERIC_CONTROL(pmd);
		pmcs[count++].value = event->control;
		pmcs[count].num = PERFMON_GENERIC_CONFIG(pmd);
		pmcs[count++].value = event->config;
		pmcs[count].num = PERFMON_GENERIC_CONFIG1(pmd);
		pmcs[count++].value = event->config1;
	}
	return count;
}

const struct model perfmon_generic_model = {
	.name = "generic",
	.counters = counters,
	.free_counters = free_counters,
	.fits = fits,
	.program = program,
};
