// SPDX-License-Identifier: MIT
/*
 * Cycles and instructions on Itanium, whose codes and first four counters are
 * the same throughout the family. Other events have rules that differ with the
 * model, and are programmed at the register level.
 */
#include <linux/perf_event.h>
#include <strings.h>

#include "internal.h"

#define PMC_KERNEL		0x1
#define PMC_USER		0x8
#define PMC_CYCLES		0x1200
#define PMC_INSTRUCTIONS	0x0800

#define FIRST_COUNTER		4
#define LAST_COUNTER		7

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	(void)model;
	if (event_type(event) != PERFMON_GENERIC_HARDWARE ||
	    event->control & PERFMON_GENERIC_PRECISE(3))
		return 0;
	if (event->config == PERF_COUNT_HW_CPU_CYCLES)
		return BIT(4) | BIT(5) | BIT(6) | BIT(7);
	/* The first Itanium has only these two for it. */
	return event->config == PERF_COUNT_HW_INSTRUCTIONS ? BIT(4) | BIT(5) : 0;
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	return counters(model, event) & (BIT(6) | BIT(7));
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	unsigned int count = 0;

	(void)model;
	for (unsigned int pmd = FIRST_COUNTER; pmd <= LAST_COUNTER; pmd++) {
		const struct perfmon_event *event = by_pmd[pmd];
		uint64_t value;

		if (!event)
			continue;
		value = event->config == PERF_COUNT_HW_CPU_CYCLES ? PMC_CYCLES : PMC_INSTRUCTIONS;
		if (event->levels & PERFMON_LEVEL_USER)
			value |= PMC_USER;
		if (event->levels & PERFMON_LEVEL_KERNEL)
			value |= PMC_KERNEL;
		pmcs[count++] = (struct perfmon_pmc){ .num = pmd, .value = value };
	}
	return count;
}

#define MODEL(name)	{ name, counters, spare_counters, NULL, NULL, program }

static const struct model models[] = { MODEL("itanium"), MODEL("itanium2"), MODEL("montecito") };

const struct model *perfmon_itanium_model(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcasecmp(name, models[i].name))
			return &models[i];
	return NULL;
}
