// SPDX-License-Identifier: MIT
/*
 * Events on the PMU of POWER8 and later. An event code is perf_event's and
 * libpfm4's. Codes that need more than a selector, a unit and the combine bits
 * (marked, threshold, L2 and L3 events) are left to the perf engine.
 */
#include <linux/perf_event.h>
#include <strings.h>

#include "internal.h"

enum { MMCR0, MMCR1, MMCRA, MMCR2 };

#define MMCR0_FCS		0x40000000	/* freeze in supervisor state */
#define MMCR0_FCP		0x20000000	/* in problem state */
#define MMCR0_FC56		0x00000010	/* counters 5 and 6 */
#define MMCR0_FCH		0x00000001	/* in hypervisor state */
#define MMCR2_FCS(pmd)		BIT(72 - 9 * (pmd))
#define MMCR2_FCP(pmd)		BIT(71 - 9 * (pmd))
#define MMCR2_FCH(pmd)		BIT(66 - 9 * (pmd))

#define CODE_SELECTOR(code)	((code) & 0xff)
#define CODE_UNIT(code)		((code) >> 12 & 0xf)
#define CODE_COUNTER(code)	((code) >> 16 & 0xf)	/* 0: any of 1 to 4 */
#define CODE_PLAIN		0xff0ffULL		/* those three fields */

#define CYCLES			0x1e
#define INSTRUCTIONS		0x02
#define RUN_INSTRUCTIONS	0x500fa			/* all that counter 5 counts */
#define RUN_CYCLES		0x600f4			/* and counter 6 */
#define PROGRAMMABLE		(BIT(1) | BIT(2) | BIT(3) | BIT(4))

struct power_model {
	struct model model;
	unsigned int combine_bits;	/* they end at bit 11 of a code */
	unsigned int combine_top;	/* and at this bit of MMCR1, for counter 1 */
	uint32_t codes[PERF_COUNT_HW_BRANCH_MISSES + 1];
};

static const struct power_model *power_of(const struct model *model)
{
	return (const struct power_model *)model;
}

/* 0 if the event has none */
static uint64_t code_of(const struct power_model *power, const struct perfmon_event *event)
{
	if (event->config1 || event->control & PERFMON_GENERIC_PRECISE(3))
		return 0;
	if (event_type(event) == PERFMON_GENERIC_HARDWARE && event->config < ARRAY_SIZE(power->codes))
		return power->codes[event->config];
	return event_type(event) == PERFMON_GENERIC_RAW ? event->config : 0;
}

static uint64_t free_counters(const struct model *model, const struct perfmon_event *event)
{
	uint64_t code = code_of(power_of(model), event);

	if (code == INSTRUCTIONS || code == RUN_INSTRUCTIONS)
		return BIT(5);
	return code == CYCLES || code == RUN_CYCLES ? BIT(6) : 0;
}

static uint64_t counters(const struct model *model, const struct perfmon_event *event)
{
	const struct power_model *power = power_of(model);
	uint64_t combine = BIT(12) - BIT(12 - power->combine_bits);
	uint64_t code = code_of(power, event);

	if (!code || code & ~(CODE_PLAIN | combine) || (CODE_UNIT(code) >= 6 && CODE_UNIT(code) <= 9))
		return 0;
	return free_counters(model, event) |
	       (PROGRAMMABLE & (CODE_COUNTER(code) ? BIT(CODE_COUNTER(code)) : PROGRAMMABLE));
}

static uint64_t mmcr1_bits(const struct power_model *power, uint64_t code, unsigned int pmd)
{
	uint64_t combine = (code & 0xfff) >> (12 - power->combine_bits);

	return CODE_UNIT(code) << (64 - 4 * pmd) | CODE_SELECTOR(code) << (32 - 8 * pmd) |
	       combine << (power->combine_top + 1 - power->combine_bits * pmd);
}

static unsigned int program(const struct model *model, const struct perfmon_event *const *by_pmd,
			    struct perfmon_pmc *pmcs)
{
	const struct power_model *power = power_of(model);
	uint64_t mmcr0 = MMCR0_FCS | MMCR0_FCP | MMCR0_FCH | MMCR0_FC56, mmcr1 = 0, mmcr2 = 0;

	/* On bare metal the kernel runs in hypervisor state. */
	for (unsigned int pmd = 1; pmd <= 6; pmd++) {
		if (!by_pmd[pmd])
			continue;
		if (by_pmd[pmd]->levels & PERFMON_LEVEL_USER)
			mmcr0 &= ~MMCR0_FCP;
		if (by_pmd[pmd]->levels & PERFMON_LEVEL_KERNEL)
			mmcr0 &= ~(MMCR0_FCS | MMCR0_FCH);
		if (BIT(pmd) & PROGRAMMABLE)
			mmcr1 |= mmcr1_bits(power, code_of(power, by_pmd[pmd]), pmd);
		else
			mmcr0 &= ~MMCR0_FC56;
	}
	/* MMCR0 admits the levels of all the events, and MMCR2 narrows that for each. */
	for (unsigned int pmd = 1; pmd <= 6; pmd++) {
		if (!by_pmd[pmd])
			continue;
		if (!(mmcr0 & MMCR0_FCP) && !(by_pmd[pmd]->levels & PERFMON_LEVEL_USER))
			mmcr2 |= MMCR2_FCP(pmd);
		if (!(mmcr0 & MMCR0_FCS) && !(by_pmd[pmd]->levels & PERFMON_LEVEL_KERNEL))
			mmcr2 |= MMCR2_FCS(pmd) | MMCR2_FCH(pmd);
	}
	pmcs[0] = (struct perfmon_pmc){ .num = MMCR0, .value = mmcr0 };
	pmcs[1] = (struct perfmon_pmc){ .num = MMCR1, .value = mmcr1 };
	pmcs[2] = (struct perfmon_pmc){ .num = MMCR2, .value = mmcr2 };
	return 3;
}

#define MODEL(name)	{ name, counters, free_counters, NULL, program }

/* The codes are for cycles, instructions, cache references and misses, branches and misses. */
static const struct power_model models[] = {
	{ MODEL("power8"), 1, 35, { CYCLES, INSTRUCTIONS, 0x100ee, 0x3e054, 0x10068, 0x400f6 } },
	{ MODEL("power9"), 2, 39, { CYCLES, INSTRUCTIONS, 0x100fc, 0x2c04e, 0x4d05e, 0x400f6 } },
	{ MODEL("power10"), 2, 39, { CYCLES, INSTRUCTIONS, 0x100fc, 0x3e054, 0x4d05e, 0x400f6 } },
};

const struct model *perfmon_power_model(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (!strcasecmp(name, models[i].model.name))
			return &models[i].model;
	return NULL;
}

/* For the perf engine: whether two codes are tied to the same counter */
bool perfmon_power_clash(const struct perfmon_event *a, const struct perfmon_event *b)
{
#ifdef __powerpc64__
	return event_type(a) == PERFMON_GENERIC_RAW && event_type(b) == PERFMON_GENERIC_RAW &&
	       CODE_COUNTER(a->config) && CODE_COUNTER(a->config) == CODE_COUNTER(b->config);
#else
	(void)a;
	(void)b;
	return false;
#endif
}
