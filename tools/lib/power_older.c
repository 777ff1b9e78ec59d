// SPDX-License-Identifier: MIT
/*
 * Cycles and instructions on PPC970 and on POWER5 to 7. Other events share buses, by rules
 * that differ with each chip and that the kernel's drivers know, so they take the perf engine.
 */
#include <linux/perf_event.h>
#include <strings.h>

#include "internal.h"

enum { MMCR0, MMCR1 };

#define MMCR0_FCS		0x40000000	/* freeze in supervisor state */
#define MMCR0_FCP		0x20000000	/* in problem state */
#define MMCR0_FCH		0x00000001	/* in hypervisor state */
#define PPC970_OFF		0x08
#define LAST_COUNTER		8

struct older_model {
	struct model model;
	uint8_t cycles, instructions;		/* selectors */
	uint8_t instruction_counters;
	bool is_970;
};

static const struct older_model *older_of(const struct model *model)
{
	return (const struct older_model *)model;
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	if (event_type(event) != PERFMON_GENERIC_HARDWARE || event->control & PERFMON_GENERIC_PRECISE(3))
		return 0;
	if (event->config == PERF_COUNT_HW_CPU_CYCLES)
		return BIT(1) | BIT(2) | BIT(3) | BIT(4);
	return event->config == PERF_COUNT_HW_INSTRUCTIONS ? older_of(model)->instruction_counters : 0;
}

static uint64_t spare_counters(const struct model *model, const struct perfmon_event *event)
{
	return counters(model, event) & (BIT(3) | BIT(4));
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	const struct older_model *older = older_of(model);
	uint64_t mmcr0 = MMCR0_FCS | MMCR0_FCP | MMCR0_FCH, mmcr1 = 0;

	for (unsigned int pmd = 1; pmd <= LAST_COUNTER; pmd++) {
		const struct perfmon_event *event = by_pmd[pmd];
		uint64_t selector = older->is_970 ? PPC970_OFF : 0;

		if (event) {
			selector = event->config == PERF_COUNT_HW_CPU_CYCLES ? older->cycles : older->instructions;
			mmcr0 &= ~(event->levels & PERFMON_LEVEL_USER ? MMCR0_FCP : 0);
			mmcr0 &= ~(event->levels & PERFMON_LEVEL_KERNEL ? MMCR0_FCS | MMCR0_FCH : 0);
		}
		if (older->is_970 && pmd <= 2)
			mmcr0 |= selector << (15 - 7 * pmd);
		else if (older->is_970)
			mmcr1 |= selector << (42 - 5 * pmd);
		else if (event)
			mmcr1 |= selector << (32 - 8 * pmd);
	}
	pmcs[0] = (struct perfmon_pmc){ .num = MMCR0, .value = mmcr0 };
	pmcs[1] = (struct perfmon_pmc){ .num = MMCR1, .value = mmcr1 };
	return 2;
}

#define MODEL(text) {								\
	.name = text, .counters = counters, .spare_counters = spare_counters,	\
	.program = program, .has_one_level = true,				\
}

static const struct older_model models[] = {
	{ MODEL("ppc970"), 0x0f, 0x09, 0x1e, true },
	{ MODEL("power5"), 0x1e, 0x12, 0x06, false },
	{ MODEL("power5+"), 0x1e, 0x12, 0x06, false },
	{ MODEL("power6"), 0x1e, 0x02, 0x1e, false },
	{ MODEL("power7"), 0x1e, 0x02, 0x1e, false },
};

const struct model *perfmon_older_power_model(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcasecmp(name, models[i].model.name))
			return &models[i].model;
	return NULL;
}
